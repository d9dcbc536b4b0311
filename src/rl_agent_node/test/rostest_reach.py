#!/usr/bin/env python3
import signal
from contextlib import suppress

import numpy as np
import psutil
import rospy
import rostest
from geometry_msgs.msg import PointStamped
from std_srvs.srv import Trigger
from visualization_msgs.msg import InteractiveMarkerFeedback

from gazebo_lockstep.supervisor import free_port
from rl_base.ros.frames import stamped_point
from rl_base.ros.testing import wait_until
from ur10_reach_env.ros.testing import ArmTest, switch
from ur10_reach_env.tasks.registry import TASKS


def listening():
    """The name and address for each TCP port of what rostest has started. gzserver has a network of its own."""
    found = []
    for process in psutil.Process().parent().children(recursive=True):
        with suppress(psutil.NoSuchProcess):
            ports = [each for each in process.net_connections("tcp") if each.status == psutil.CONN_LISTEN]
            found += [(process.name(), port.laddr.ip) for port in ports if process.name() != "gzserver"]
    return found


class Reach(ArmTest):
    @classmethod
    def setUpClass(cls):
        rospy.wait_for_service("arm/home", 90)
        super().setUpClass()
        cls.targets = rospy.Publisher("target", PointStamped, queue_size=1)
        wait_until(lambda: cls.targets.get_num_connections() == 2)  # The agent and the marker.

    def aim(self, point, frame="base_link"):
        self.targets.publish(stamped_point(np.array(point, dtype=float), rospy.Time(), frame))

    def assert_comes_to_rest_at(self, point):
        wait_until(lambda: np.linalg.norm(self.tool - point) < 0.01, 120)
        self.let_pass(1.5)
        self.assert_rests(1)
        self.assertLess(np.linalg.norm(self.tool - point), 0.01)

    def test_it_goes_from_target_to_target_in_any_frame_and_home(self):
        self.aim((0.5, 0.2, 0.9))
        self.assert_comes_to_rest_at((0.5, 0.2, 0.9))
        self.aim((-0.7, 0.1, 0.7), "base")
        self.assert_comes_to_rest_at((0.7, -0.1, 0.7))
        self.assertTrue(rospy.ServiceProxy("arm/home", Trigger)().success)
        self.assert_rests()
        np.testing.assert_allclose(self.joints, TASKS["reach"].start, atol=2e-3)

    def test_it_follows_the_dragged_marker(self):
        rviz = rospy.Publisher("target_marker/feedback", InteractiveMarkerFeedback, queue_size=1)
        wait_until(rviz.get_num_connections)
        drag = InteractiveMarkerFeedback(marker_name="target", event_type=InteractiveMarkerFeedback.POSE_UPDATE)
        point = stamped_point(np.array([0.4, 0.1, 1.0]), rospy.Time())
        drag.header, drag.pose.position = point.header, point.point
        rviz.publish(drag)
        self.assert_comes_to_rest_at((0.4, 0.1, 1.0))

    def test_a_bad_target_is_reported_and_moves_nothing(self):
        for point, frame, reason in (
            ((np.nan, 0, 0.5), "base_link", "not finite"),
            ((0.5, 0, -0.5), "base_link", "floor"),
            ((0.5, 0, 0.5), "camera", "no transform"),
        ):
            self.aim(point, frame)
            self.assert_reported(reason)
            self.assert_rests()

    def test_all_that_is_launched_listens_on_loopback_only(self):
        core = self.enterContext(psutil.Popen(["roscore", "-p", str(free_port())]))  # rostest starts no rosout.
        self.addCleanup(core.send_signal, signal.SIGINT)
        wait_until(lambda: len([name for name, _ in listening() if name == "rosout"]) >= 2)
        self.assertIn("robot_state_publisher", dict(listening()))
        self.assertEqual({address for _, address in listening()}, {"127.0.0.1"}, listening())

    def test_enabling_again_does_not_resume_the_stopped_motion(self):
        self.aim((0, -0.8, 0.8))
        self.assert_stops(lambda: switch("arm/enable", False), 0.3, 0.08)
        self.assertFalse(rospy.ServiceProxy("arm/home", Trigger)().success)
        self.assertTrue(switch("arm/enable", True)[0])
        self.assert_rests(0.5)


if __name__ == "__main__":
    rospy.init_node("reach_test")
    rostest.rosrun("rl_agent_node", "reach", Reach)
