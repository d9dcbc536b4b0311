#!/usr/bin/env python3
import json
import unittest

import numpy as np
import rospy
import rostest
from geometry_msgs.msg import PointStamped
from sensor_msgs.msg import JointState
from std_msgs.msg import Bool, String
from std_srvs.srv import SetBool, Trigger

from ball_trajectory.scenarios import load_scenario
from rl_base.ros.testing import record, wait_until


class RealArm(unittest.TestCase):
    def test_it_stands_until_it_is_enabled_and_then_catches_a_tracked_ball(self):
        throw, enable = rospy.ServiceProxy("ball/throw", Trigger), rospy.ServiceProxy("arm/enable", SetBool)
        for service in ("ball/throw", "arm/home"):
            rospy.wait_for_service(service, 120)
        joints, results = record("joint_states", JointState), record("catch/result", String)
        intercepts, ready = record("ball/intercept", PointStamped), record("catch/ready", Bool)

        assert throw().success
        wait_until(lambda: intercepts and rospy.get_time() > intercepts[-1].header.stamp.to_sec() + 1)
        assert np.ptp([each.position for each in list(joints)], axis=0).max() < 1e-6
        assert not ready

        wait_until(lambda: enable(True).success)
        wait_until(lambda: ready)
        assert throw().success
        wait_until(lambda: results)
        result = json.loads(results[0].data)
        assert (result["outcome"], result["episodes"]) == ("caught", 1)
        second = load_scenario("hard").throws(1, seed=2, first=1)
        np.testing.assert_allclose(result["intercept"], second.intercept[0], atol=0.02)


if __name__ == "__main__":
    rospy.init_node("test")
    rostest.rosrun("ball_catch", "real_arm", RealArm)
