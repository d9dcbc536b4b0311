#!/usr/bin/env python3
import numpy as np
import rospy
import rostest
from geometry_msgs.msg import PointStamped
from std_msgs.msg import Bool

from rl_base.ros.frames import stamped_point
from rl_base.ros.testing import record, wait_until
from ur10_reach_env.ros.testing import ArmTest

TARGET = np.array([0.7, 0, 0.3])
WAYPOINTS = np.array([(0.7, -0.3, 0.55), (0.85, 0.2, 0.45), TARGET])


class Waypoints(ArmTest):
    @classmethod
    def setUpClass(cls):
        rospy.wait_for_service("arm/home", 90)
        super().setUpClass()
        cls.reached, cls.targets = (
            record("arm/target_reached", Bool),
            rospy.Publisher("target", PointStamped, queue_size=1),
        )
        wait_until(lambda: cls.targets.get_num_connections() == 2 and cls.reached)  # The agent and the marker.

    def send(self, point):
        self.targets.publish(stamped_point(point, rospy.Time(), "base_link"))

    def test_a_refused_sample_in_a_stream_does_not_start_it_anew(self):
        self.let_pass(1.6)
        told = len(self.reached)
        while not (self.reached[told:] and self.reached[-1].data):
            self.send(TARGET)
            self.let_pass(0.2)
        start = self.now()
        for point in (TARGET, TARGET + 1, *[TARGET] * 6):
            self.send(point)
            self.let_pass(0.2)
        path = self.kinematics.tool_position(self.since(start, "position")[1])
        self.assertLess(np.linalg.norm(path - TARGET, axis=1).max(), 0.01)

    def test_it_passes_them_in_order_before_it_has_arrived_and_again_after_a_pause(self):
        self.let_pass(1.6)
        for _ in range(2):
            start, told = self.now(), len(self.reached)
            self.send(TARGET)
            wait_until(lambda told=told: self.reached[told:] and self.reached[-1].data, 90)
            self.assertLess(np.linalg.norm(self.tool - TARGET), 0.01)
            self.let_pass(1.5)
            self.assert_rests()
            path = self.kinematics.tool_position(self.since(start, "position")[1])
            first, second, last = (np.flatnonzero(np.linalg.norm(path - each, axis=1) < 0.025) for each in WAYPOINTS)
            self.assertTrue(first[-1] < second[0] < last[-1])


if __name__ == "__main__":
    rospy.init_node("waypoints")
    rostest.rosrun("rl_agent_node", "waypoints", Waypoints)
