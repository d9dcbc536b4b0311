#!/usr/bin/env python3
import json
import os
import subprocess
import tempfile
import unittest
from pathlib import Path

import gymnasium
import rospy
import rostest
from sensor_msgs.msg import JointState
from visualization_msgs.msg import Marker

from rl_base.ros.testing import record, wait_until
from ur10_reach_env.ros.master import wait_for_parameter

BRIEF = "max_steps: 10\nfinal_episodes: 4\neval_episodes: 2\nevaluations: 2\nbase_height: 0.7\n"


class RobotServerNode(unittest.TestCase):
    def test_two_launches_train_at_once_each_on_a_server_that_fits(self):
        folder = self.enterContext(tempfile.TemporaryDirectory())
        Path(folder, "brief.yaml").write_text(BRIEF)
        command = ["roslaunch", "ur10_reach_env", "train.launch", "sim:=gazebo", "steps:=200", "config:=brief.yaml"]
        runs = {"slow": "action_cycle_rate:=10", "catch": "task:=catch"}
        launches = [
            subprocess.Popen([*command, f"out:={out}", argument], cwd=folder, env=os.environ | {"PWD": folder})
            for out, argument in runs.items()
        ]
        for launch in launches:
            self.addCleanup(launch.terminate)
        for launch, out in zip(launches, runs, strict=True):
            launch.wait(300)
            self.assertEqual(json.loads(Path(folder, out, "evaluation.json").read_text())["gazebo"]["episodes"], 4)
            self.assertTrue(Path(folder, out, "report.html").exists())

    def test_rviz_is_shown_the_arm_and_its_target(self):
        address = wait_for_parameter("viewed_server/address")
        joints, markers = record("joint_states", JointState), record("markers", Marker)
        start = (0.5, -2, 1, 0, -1, 0)
        with gymnasium.make("ur10_reach_env:UR10Reach-v0", sim="remote", address=address, start_pose=start) as env:
            env.reset(options={"target": (0.5, 0.25, 0.75)})
        wait_until(lambda: markers and joints and joints[-1].position[joints[-1].name.index("elbow_joint")] == 1)
        self.assertEqual(markers[-1].pose.position.y, 0.25)


if __name__ == "__main__":
    rospy.init_node("train_gazebo")
    rostest.rosrun("ur10_reach_env", "train_gazebo", RobotServerNode)
