#!/usr/bin/env python3
import unittest

import numpy as np
import rospy
import rostest
from geometry_msgs.msg import PointStamped, PoseStamped, Quaternion, TransformStamped, Vector3
from std_msgs.msg import Header, String
from std_srvs.srv import Trigger
from tf2_msgs.msg import TFMessage
from trajectory_msgs.msg import MultiDOFJointTrajectory
from visualization_msgs.msg import Marker

from ball_trajectory.ros.state import from_message
from ball_trajectory.scenarios import load_scenario
from rl_base.ros.frames import stamped_point
from rl_base.ros.testing import record, wait_until
from rl_base.transforms import position_of

THROW = load_scenario("hard").throws(1, seed=2)
EPOCH = 1.8e9


class TrajectoryPrediction(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        cls.intercepts, cls.statuses = record("ball/intercept", PointStamped), record("ball/status", String)
        cls.arcs = record("ball/arc", Marker)
        cls.points = rospy.Publisher("ball/position", PointStamped, queue_size=1000)
        cls.poses = rospy.Publisher("ball/pose", PoseStamped, queue_size=1000)
        wait_until(lambda: cls.statuses and cls.points.get_num_connections() and cls.poses.get_num_connections())

    def send(self, start, positions, frame="base_link", as_pose=False):
        for index, (time, position) in enumerate(zip(start + THROW.sample_times, positions, strict=True)):
            message = stamped_point(position, rospy.Time.from_sec(float(time)), frame)
            if as_pose:
                pose = PoseStamped(header=message.header)
                pose.pose.position = message.point
                self.poses.publish(pose)
            else:
                self.points.publish(message)
                if index % 10 == 0:  # More repeats would overflow the queue of a node that stalls.
                    self.points.publish(message)
            rospy.sleep(0.01)

    def of_throw(self, start):
        return [each for each in self.intercepts if 0 < each.header.stamp.to_sec() - start < 2]

    def assert_predicted(self, start):
        wait_until(lambda: len(self.of_throw(start)) > 60)
        misses = [np.linalg.norm(position_of(each) - THROW.intercept) for each in self.of_throw(start)]
        assert max(misses) < 0.3
        assert misses[-1] < 0.02
        last = self.of_throw(start)[-1].header
        assert abs(last.stamp.to_sec() - start - THROW.arrival_time[0]) < 0.005
        assert last.frame_id == "base_link"

    def test_it_survives_nan_repeats_epoch_stamps_and_a_clock_that_jumps_back(self):
        for start in (EPOCH, 100.0):
            self.send(start, THROW.samples[0])
            self.assert_predicted(start)
        wait_until(lambda: self.arcs)
        assert abs(self.arcs[-1].points[-1].z) < 0.001

    def test_a_pose_in_another_frame_is_refused_until_it_can_be_transformed(self):
        x, y, z = THROW.samples[0].T
        in_mocap = np.stack([y, 2 - x, z + 1], axis=-1)
        self.send(200.0, in_mocap, "mocap", as_pose=True)
        wait_until(lambda: "no transform from 'mocap'" in self.statuses[-1].data)
        assert not self.of_throw(200.0)

        mount = TransformStamped(child_frame_id="mocap")
        mount.header.frame_id = "base_link"
        mount.transform.translation.x, mount.transform.translation.z = 2.0, -1.0
        mount.transform.rotation = Quaternion(0, 0, 0.5**0.5, 0.5**0.5)
        static = rospy.Publisher("/tf_static", TFMessage, queue_size=1, latch=True)
        static.publish([mount])
        probe = stamped_point(np.zeros(3), rospy.Time(250), "mocap")
        wait_until(lambda: self.points.publish(probe) or "refused" not in self.statuses[-1].data)
        self.send(300.0, in_mocap, "mocap", as_pose=True)
        self.assert_predicted(300.0)

    def test_a_frame_on_tf_is_transformed_too(self):
        camera = TransformStamped(child_frame_id="camera")
        camera.header.frame_id, camera.transform.translation.z, camera.transform.rotation.w = "base_link", 1.0, 1.0
        moving = rospy.Publisher("/tf", TFMessage, queue_size=100)
        probe = stamped_point(np.zeros(3), rospy.Time(355), "camera")
        wait_until(lambda: self.points.publish(probe) or "'camera'" in self.statuses[-1].data)
        wait_until(lambda: moving.get_num_connections() == 2)  # The wired predictor listens too.
        for stamp in np.arange(351, 355.1, 0.25).tolist():
            camera.header.stamp = rospy.Time.from_sec(stamp)
            moving.publish([camera])
        wait_until(lambda: self.points.publish(probe) or "refused" not in self.statuses[-1].data)
        self.send(352.0, THROW.samples[0] - [0, 0, 1], "camera")
        self.assert_predicted(352.0)

    def test_a_throw_out_of_reach_is_named_and_gives_no_intercept(self):
        earlier = len(self.statuses)
        self.send(400.0, THROW.samples[0] + [2, 0, 0])
        wait_until(lambda: String("out of reach") in self.statuses[earlier:])
        assert not self.of_throw(400.0)

    def test_a_wrong_clock_unit_or_axis_is_named(self):
        for start, positions, cause in (
            (500.0, THROW.samples[0] * 1000, "millimetres"),
            (510.0, THROW.samples[0][:, [0, 2, 1]], "y axis points up"),
            (520.0, THROW.samples[0], "s behind ROS time"),
        ):
            self.send(start, positions)
            wait_until(lambda cause=cause: cause in self.statuses[-1].data)
        assert not self.of_throw(500.0)

    def test_transforms_with_a_lost_ball_give_its_state(self):
        states = record("ball/state", MultiDOFJointTrajectory)
        transforms = rospy.Publisher("ball/transform", TransformStamped, queue_size=1000)
        wait_until(transforms.get_num_connections)
        for time, position in zip(THROW.sample_times[:60], np.nan_to_num(THROW.samples[0]).tolist(), strict=False):
            message = TransformStamped(
                header=Header(stamp=rospy.Time.from_sec(600 + float(time)), frame_id="base_link")
            )
            message.transform.translation = Vector3(*position)
            transforms.publish(message)
            rospy.sleep(0.01)
        wait_until(lambda: states and 600.56 < states[-1].header.stamp.to_sec() < 601)
        latest = states[-1]
        state, uncertainty = from_message(latest)
        landed = state.after(600 + THROW.arrival_time - latest.header.stamp.to_sec())
        assert np.linalg.norm(landed.position - THROW.intercept) < 3 * uncertainty < 0.06

    def test_it_predicts_the_objects_controllers_throws_on_the_wall_clock(self):
        intercepts = record("wired/ball/intercept", PointStamped)
        throw = rospy.ServiceProxy("wired/ball/throw", Trigger)
        throw.wait_for_service(60)
        # The first ball may fly before the two nodes have found each other.
        wait_until(lambda: throw().message == "throw 3")
        expected = load_scenario("published").throws(1, first=2).intercept
        wait_until(lambda: intercepts and np.linalg.norm(position_of(intercepts[-1]) - expected) < 1e-4)


if __name__ == "__main__":
    rospy.init_node("test")
    rostest.rosrun("ball_trajectory", "trajectory_prediction", TrajectoryPrediction)
