#!/usr/bin/env python3
import json
import unittest

import numpy as np
import rospy
import rostest
from geometry_msgs.msg import PointStamped
from std_msgs.msg import String
from visualization_msgs.msg import MarkerArray

from rl_base.ros.testing import record, wait_until
from rl_base.transforms import position_of
from ur10_reach_env import load_policy


class Cup(unittest.TestCase):
    def test_the_arm_keeps_a_lively_ball_on_gazebo_carries_it_back_and_tips_it_out(self):
        results, ball = record("catch/result", String), record("ball/physical", PointStamped)
        drawn = record("catch/ball", MarkerArray)
        wait_until(lambda: results, 240)
        result, judged = json.loads(results[0].data), len(ball)
        assert result["outcome"] == "kept"
        assert result["impact_speed"] < 0.65 * np.linalg.norm(result["contact_velocity"])

        wait_until(lambda: ball[-1].point.z < -0.9, 60)
        task, way = load_policy("cup").task, np.array([position_of(each) for each in ball[judged:]])
        home = task.plant.tip_position(task.start_pose[None])
        assert np.linalg.norm(way - home, axis=1).min() < 0.11 < np.linalg.norm(way[0] - home)
        sizes = {round(each.scale.x, 3) for array in list(drawn) for each in array.markers if each.ns == "ball"}
        assert sizes == {0.066}


if __name__ == "__main__":
    rospy.init_node("test")
    rostest.rosrun("ball_catch", "cup", Cup)
