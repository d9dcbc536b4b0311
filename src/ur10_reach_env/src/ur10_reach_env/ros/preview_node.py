"""Plays a training's latest policy in real time on an arm of its own, for RViz."""

from contextlib import closing
from pathlib import Path

import rospy
from sensor_msgs.msg import JointState
from std_msgs.msg import String
from visualization_msgs.msg import Marker

from rl_base.ros.node import run_node
from ur10_reach_env.envs.policy import load_policy
from ur10_reach_env.ros.messages import TARGET_COLOUR, joint_state, marker

EPISODE_SECONDS = 6


class Preview:
    def __init__(self) -> None:
        self._joints = rospy.Publisher("training/joint_states", JointState, queue_size=1)
        self._markers = rospy.Publisher("markers", Marker, queue_size=1, latch=True)
        self._update(rospy.wait_for_message("training/policy", String))
        rospy.Subscriber("training/policy", String, self._update)

    def _update(self, path: String) -> None:
        self._policy = load_policy(Path(path.data))

    def play(self) -> None:
        settings = self._policy.settings
        rate = rospy.Rate(settings.action_cycle_rate)
        steps = round(EPISODE_SECONDS * settings.action_cycle_rate)
        with closing(self._policy.make_env(max_steps=steps, threshold=0.01)) as env:
            ended = True
            while not rospy.is_shutdown():
                if ended:
                    observation, info = env.reset()
                    self._markers.publish(marker("target", Marker.SPHERE, info["target"], 0.1, TARGET_COLOUR))
                observation, _, terminated, truncated, info = env.step(self._policy(observation))
                ended = terminated or truncated
                self._joints.publish(joint_state(info["joint_positions"], info["joint_velocities"]))
                rate.sleep()


def main() -> None:
    run_node("preview", lambda: Preview().play())
