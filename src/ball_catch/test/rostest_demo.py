#!/usr/bin/env python3
import json
import unittest

import numpy as np
import rospy
import rostest
from std_msgs.msg import String
from visualization_msgs.msg import MarkerArray

from ball_trajectory.scenarios import load_scenario
from rl_base.ros.testing import record, wait_until


def by_name(arrays):
    return {marker.ns: marker for array in list(arrays) for marker in array.markers}


class Demo(unittest.TestCase):
    def test_the_arm_catches_on_gazebo_and_the_scene_shows_it(self):
        results = record("catch/result", String)
        lasting, moving = record("catch/scene", MarkerArray), record("catch/ball", MarkerArray)
        wait_until(lambda: by_name(lasting[-1:]) and "3 of" in by_name(lasting[-1:])["score"].text, 240)
        wait_until(lambda: len(results) >= 3)

        said = [json.loads(each.data) for each in results[:3]]
        intercepts = load_scenario("published").throws(3).intercept
        assert [each["outcome"] for each in said] == ["caught"] * 3
        np.testing.assert_allclose([each["intercept"] for each in said], intercepts, atol=1e-4)
        from_home = np.linalg.norm(intercepts - (0.57, 0, 0), axis=1)
        np.testing.assert_allclose([each["tool_travel"] for each in said], from_home, atol=0.15)

        landing = by_name(lasting)["landings"].points[0]
        np.testing.assert_allclose((landing.x, landing.y), intercepts[0, :2], atol=1e-4)
        assert by_name(moving).keys() == {"ball", "trail", "intercept"}


if __name__ == "__main__":
    rospy.init_node("test")
    rostest.rosrun("ball_catch", "demo", Demo)
