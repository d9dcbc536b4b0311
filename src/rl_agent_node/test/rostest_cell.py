#!/usr/bin/env python3
import numpy as np
import rospy
import rostest
from geometry_msgs.msg import PoseStamped
from std_msgs.msg import Bool
from std_srvs.srv import Trigger
from visualization_msgs.msg import InteractiveMarkerInit, MarkerArray

from rl_base.ros.testing import record, wait_until
from ur10_reach_env.robots.geometry import rotation_of
from ur10_reach_env.ros.deployment import agent_task
from ur10_reach_env.ros.testing import ArmTest, stamped_pose, switch

DOWN, LEANING = (0.707, -0.707, 0, 0), (0.96, -0.2, 0.196, 0)
PLACE = np.array([0.65, 0.2, 0.35])


class Cell(ArmTest):
    @classmethod
    def setUpClass(cls):
        rospy.wait_for_service("arm/home", 120)
        super().setUpClass()
        cls.task, _ = agent_task("pose", {})
        cls.reached = record("arm/target_reached", Bool)
        cls.poses = rospy.Publisher("target_pose", PoseStamped, queue_size=1)
        wait_until(lambda: cls.poses.get_num_connections() == 2)  # The agent and the marker.
        wait_until(lambda: switch("arm/enable", True)[0])

    def go(self, place, quaternion):
        before = len(self.reached)
        self.poses.publish(stamped_pose(place, quaternion))
        wait_until(lambda: self.reached[before:] and self.reached[-1].data)

    def test_the_cell_is_stated_and_drawn_and_the_marker_has_six_axes(self):
        self.assertIn("a UR10e, a tool to [0.0, 0.0, 0.15] of radius 0.04 m, boxes: 1", switch("arm/enable", True)[1])
        drawn = rospy.wait_for_message("cell", MarkerArray, 60)
        self.assertLessEqual({"floor", "box 1", "tool"}, {marker.ns for marker in drawn.markers})
        (handle,) = rospy.wait_for_message("target_marker/update_full", InteractiveMarkerInit, 60).markers
        self.assertEqual(len(handle.controls), 7)

    def test_it_takes_a_pose_then_only_another_orientation_and_goes_home(self):
        for quaternion in (DOWN, LEANING):
            self.go(PLACE, quaternion)
            self.assert_rests()
            pose = self.task.plant.kinematics.tool_pose(self.joints[None])[0]
            np.testing.assert_allclose(pose[:3] @ self.task.plant.tip_point, PLACE, atol=0.003)
            np.testing.assert_allclose(pose[:3, :3], rotation_of(np.array([quaternion]))[0], atol=0.02)
        self.assertTrue(rospy.ServiceProxy("arm/home", Trigger)().success)
        np.testing.assert_allclose(self.joints, self.task.start_pose, atol=2e-3)

    def test_a_bad_orientation_is_reported(self):
        for quaternion, reason in (((0, 0, 0, 0), "unit quaternion"), ((0, 0, 0, 1), "from straight down")):
            self.poses.publish(stamped_pose(PLACE, quaternion))
            self.assert_reported(reason)
        self.assert_rests()

    def test_it_keeps_up_with_a_moving_target_and_rests_where_the_stream_ends(self):
        def place(time):
            return PLACE + np.outer(time - start, [0, -0.15, 0])

        start = rospy.get_time()
        while (now := rospy.Time.now()).to_sec() < start + 3:
            self.poses.publish(stamped_pose(last := place(now.to_sec())[0], DOWN, now))
            rospy.sleep(0.02)
        times, joints = self.since(start + 2, "position")
        behind = np.linalg.norm(self.task.plant.tip_position(joints) - place(times), axis=1)
        self.assertLess(np.median(behind), 0.012)
        self.let_pass(0.3)
        wait_until(lambda: self.reached[-1].data)
        self.assert_rests()
        np.testing.assert_allclose(self.task.plant.tip_position(self.joints[None])[0], last, atol=0.003)


if __name__ == "__main__":
    rospy.init_node("cell_test")
    rostest.rosrun("rl_agent_node", "cell", Cell)
