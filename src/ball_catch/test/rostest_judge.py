#!/usr/bin/env python3
"""The test is the arm, so it knows what the judge has to say."""

import json
import unittest
from pathlib import Path

import numpy as np
import rospy
import rostest
from geometry_msgs.msg import PointStamped
from rosgraph_msgs.msg import Clock
from scipy.optimize import least_squares
from sensor_msgs.msg import JointState
from std_msgs.msg import String
from std_srvs.srv import Trigger

from ball_trajectory.scenarios import load_scenario
from rl_base.ros.testing import record, wait_until
from ur10_reach_env.robots.model import load_robot
from ur10_reach_env.ros.messages import joint_state
from ur10_reach_env.tasks.registry import TASKS

UR10 = load_robot("ur10")
START = np.array(TASKS["catch"].start)
FOLDED = np.array([0, -1, 3.05, 0, 0, 0])


def pose_at(point):
    def miss(joints):
        return UR10.kinematics.tool_position(np.array([[*joints, *START[3:]]]))[0] - point

    return np.array([*least_squares(miss, START[:3]).x, *START[3:]])


class Judge(unittest.TestCase):
    def go_home(self, _):
        self.requests += 1
        if not self.enabled:
            return False, "the arm is disabled"
        if self.poses:
            self.pose = self.poses.pop(0)
        return True, ""

    def run_until(self, condition):
        def tick():
            self.now += rospy.Duration(0.004)
            self.joints.publish(JointState(name=["finger"], position=[0.1]))
            self.joints.publish(joint_state(self.pose, np.zeros(6), self.now))
            self.clock.publish(self.now)
            return condition()

        wait_until(tick, 120)

    def test_it_waits_for_the_arm_and_tells_a_catch_from_a_miss_and_a_collision(self):
        intercepts = load_scenario("published").throws(3, seed=7, first=1).intercept
        self.poses = [START, pose_at(intercepts[0]), pose_at(intercepts[1] + (0, 0, -0.4)), FOLDED]
        self.pose, self.now, self.enabled, self.requests = START, rospy.Time(1000), False, 0
        self.clock = rospy.Publisher("/clock", Clock, queue_size=1000)
        self.joints = rospy.Publisher("joint_states", JointState, queue_size=1000)
        self.predictor = rospy.Publisher("ball/status", String, queue_size=1)
        rospy.Service("arm/home", Trigger, self.go_home)
        results, balls = record("catch/result", String), record("ball/truth", PointStamped)

        self.run_until(lambda: self.requests >= 3)
        assert not balls
        self.enabled = True
        self.run_until(lambda: len(balls) > 20)
        self.now = rospy.Time(10)  # The clock jumps back, which voids the first throw.
        self.run_until(lambda: len(results) == 3)

        said = [json.loads(each.data) for each in results]
        assert [each["outcome"] for each in said] == ["caught", "missed", "collision"]
        assert said[0]["closest_approach"] < 1e-3
        assert abs(said[1]["intercept_error"] - 0.4) < 1e-3
        np.testing.assert_allclose([each["intercept"] for each in said], intercepts, atol=1e-4)
        file = Path(rospy.get_param("judge/result"))
        summary = json.loads(file.read_bytes())
        file.unlink()
        assert (summary["episodes"], summary["catch_rate"], summary["collision_rate"]) == (3, 1 / 3, 1 / 3)
        assert summary["void"] == 1
        np.testing.assert_allclose(summary["catch_ci"], (0.0084, 0.9057), atol=1e-4)


if __name__ == "__main__":
    rospy.init_node("test")
    rostest.rosrun("ball_catch", "judge", Judge)
