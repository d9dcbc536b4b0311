"""Plays a training's latest policy in real time on an arm of its own, for RViz."""

from contextlib import closing
from pathlib import Path
from typing import cast

import rospy
from sensor_msgs.msg import JointState
from std_msgs.msg import String
from visualization_msgs.msg import Marker

from rl_base.ros.node import given_parameters, run_node
from ur10_reach_env.envs.environments import UR10Env
from ur10_reach_env.envs.episodes import Episodes
from ur10_reach_env.envs.policy import load_policy
from ur10_reach_env.envs.rendering import free_solids
from ur10_reach_env.ros import topics
from ur10_reach_env.ros.messages import TARGET_COLOUR, body_marker, joint_state, marker, publish_cell, solid_markers
from ur10_reach_env.scene.markers import fingers

EPISODE_SECONDS = 6


class Preview:
    def __init__(self) -> None:
        self._joints = rospy.Publisher(topics.PREVIEW_JOINT_STATES, JointState, queue_size=1)
        self._markers = rospy.Publisher("markers", Marker, queue_size=64, latch=True)
        self._task = given_parameters().get("task")
        self._update(rospy.wait_for_message("training/policy", String))
        rospy.Subscriber("training/policy", String, self._update)

    def _update(self, path: String) -> None:
        self._policy = load_policy(Path(path.data), self._task)

    def play(self) -> None:
        settings = self._policy.settings
        rate = rospy.Rate(settings.action_cycle_rate)
        steps = round(EPISODE_SECONDS * settings.action_cycle_rate)
        brief = {"max_steps": steps, "threshold": min(settings.threshold, 0.01)}
        with closing(self._policy.make_env(**({} if self._policy.trained.scene.touches else brief))) as env:
            episodes, ended = cast(UR10Env, env.unwrapped).episodes, True
            publish_cell(episodes.task.scene)
            while not rospy.is_shutdown():
                if ended:
                    observation, info = env.reset()
                observation, _, terminated, truncated, info = env.step(self._policy(observation))
                ended = terminated or truncated
                self._joints.publish(joint_state(info["joint_positions"], info["joint_velocities"]))
                self._show(episodes)
                rate.sleep()

    def _show(self, episodes: Episodes) -> None:
        task, now, goal = episodes.task, episodes.now, episodes.now.goal
        for name, place in task.shown(goal).items():
            self._markers.publish(body_marker(task.scene.markers[name], place[0]))
        if now.arm.touch:
            for each in solid_markers(
                free_solids(now, 0) + fingers(task.scene, now.tool_pose[0], now.gripper_width[0])
            ):
                self._markers.publish(each)
        if not goal.body:
            self._markers.publish(marker("target", Marker.SPHERE, goal.position[0], 0.1 * task.size, TARGET_COLOUR))


def main() -> None:
    run_node("preview", lambda: Preview().play())
