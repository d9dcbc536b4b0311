#!/usr/bin/env python3
import os
import subprocess
import tempfile
import unittest
from pathlib import Path

import rospy
import rostest
from sensor_msgs.msg import JointState
from std_msgs.msg import Float64
from visualization_msgs.msg import Marker

from rl_base.ros.testing import record, wait_until
from ur10_reach_env import load_policy


class TrainLaunch(unittest.TestCase):
    def launch(self, *arguments):
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory()))
        (self.folder / "brief.yaml").write_text(
            "final_episodes: 10\neval_episodes: 20\nevaluations: 3\nmax_steps: 40\n"
        )
        process = subprocess.Popen(
            ["roslaunch", "ur10_reach_env", "train.launch", "config:=brief.yaml", *arguments],
            cwd=self.folder,
            env=os.environ | {"PWD": str(self.folder), "QT_QPA_PLATFORM": "none"},
            stderr=subprocess.PIPE,
            text=True,
        )
        self.addCleanup(process.terminate)
        return process

    def test_it_trains_shows_its_progress_and_exits(self):
        process = self.launch(
            "task:=catch", "steps:=120000", "seed:=3", "action_cycle_rate:=25", "out:=my run", "rviz:=true"
        )
        progress, success = record("training/progress", Float64), record("training/success_rate", Float64)
        joints, markers = record("training/joint_states", JointState), record("markers", Marker)
        self.assertIn("has_succeeded", process.communicate(timeout=240)[1])
        self.assertEqual(progress[-1].data, 1)
        self.assertGreater(success[-1].data, 0.8)
        wait_until(lambda: markers and len({message.position for message in joints}) > 1)
        self.assertEqual(load_policy(self.folder / "my run").settings.action_cycle_rate, 25)
        self.assertTrue((self.folder / "my run/report.html").exists())

    def test_a_bad_argument_ends_it_with_the_cause(self):
        _, errors = self.launch("task:=cach").communicate(timeout=60)
        self.assertIn("did you mean 'catch'", errors)
        self.assertNotIn("Traceback", errors)


if __name__ == "__main__":
    rospy.init_node("train_launch")
    rostest.rosrun("ur10_reach_env", "train_launch", TrainLaunch)
