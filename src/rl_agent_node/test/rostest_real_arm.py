#!/usr/bin/env python3
"""The node is started apart from the simulator here, so it takes that for a real arm."""

import signal
import subprocess
from pathlib import Path

import numpy as np
import rospy
import rostest
from geometry_msgs.msg import PointStamped
from std_srvs.srv import Trigger

from rl_base.ros.frames import stamped_point
from rl_base.ros.testing import wait_until
from ur10_reach_env.robots.model import load_robot
from ur10_reach_env.ros.testing import ArmTest, switch

UR10 = load_robot("ur10")
PERIOD = 1 / 30
SETTINGS = {"policy": "catch", "max_tool_speed": 5, "max_joint_acceleration": 14, "mounting_height": 1}


class RealArm(ArmTest):
    def setUp(self):
        parameters = [f"_{name}:={value}" for name, value in SETTINGS.items()]
        self.node = self.enterContext(subprocess.Popen(["rosrun", "rl_agent_node", "rl_agent_node", *parameters]))
        self.addCleanup(self.node.kill)
        self.targets = rospy.Publisher("target", PointStamped, queue_size=1, tcp_nodelay=True)
        self.addCleanup(self.targets.unregister)
        wait_until(self.targets.get_num_connections, 90)
        rospy.wait_for_service("arm/home", 90)

    def aim(self, point):
        self.targets.publish(stamped_point(np.array(point, dtype=float), rospy.Time()))

    def check(self, cause):
        """The cause strikes at full speed, early in a sweep across the catching area."""
        wait_until(lambda: switch("arm/enable", True)[0])
        near, far = np.array([[0.1, -0.8, 0], [0.1, 0.8, 0]]) * [1, -1 if self.tool[1] > 0 else 1, 1]
        self.aim(near)
        wait_until(lambda: np.linalg.norm(self.tool - near) < 0.02 and self.base_speed < 0.1)
        self.aim(far)
        self.assert_stops(cause, 0.9 * UR10.speed[0], PERIOD)
        self.assertGreater(np.linalg.norm(self.tool - far), 0.1)

    def test_a_killed_node_leaves_a_standing_arm(self):
        self.check(self.node.kill)

    def test_shutdown_stops_the_arm(self):
        self.check(lambda: self.node.send_signal(signal.SIGINT))
        self.assertEqual(self.node.wait(60), 0)

    def test_an_unreachable_target_stops_the_arm(self):
        self.check(lambda: self.aim((3, 0, 0)))
        self.assert_reported("out of reach")

    def test_it_starts_disabled_and_without_torch(self):
        self.aim((0.9, 0, 0))
        self.assert_reported("disabled")
        self.assertFalse(rospy.ServiceProxy("arm/home", Trigger)().success)
        self.assert_rests(0.5)
        libraries = Path(f"/proc/{self.node.pid}/maps").read_text()
        self.assertIn("mujoco", libraries)
        self.assertNotIn("torch", libraries)


if __name__ == "__main__":
    rospy.init_node("real_arm_test")
    rostest.rosrun("rl_agent_node", "real_arm", RealArm)
