"""Trains as `ur10-rl train` does, with its settings as private parameters, and publishes the progress."""

import sys
from pathlib import Path
from typing import Any

import rospy
from std_msgs.msg import Float64, String

from rl_base.ros.ending import with_last_word
from rl_base.ros.node import given_parameters, run_node
from rl_training.progress import Progress
from ur10_reach_env.envs.settings import EnvSettings
from ur10_reach_env.ros.master import wait_for_parameter
from ur10_reach_env.server.settings import scene_of
from ur10_reach_env.training.config import with_config
from ur10_reach_env.training.workflow import env_of, train_and_judge


def train() -> str:
    settings = given_parameters()
    out, resume, config, server = (settings.pop(name, None) for name in ("out", "resume", "config", "robot_server"))
    done, success, policy = (
        rospy.Publisher(f"training/{name}", kind, queue_size=1, latch=True)
        for name, kind in (("progress", Float64), ("success_rate", Float64), ("policy", String))
    )
    latest = None

    def publish(progress: Progress) -> None:
        nonlocal latest
        done.publish(min(progress.steps / progress.total_steps, 1))
        if progress.policy != latest:
            latest = progress.policy
            success.publish(progress.success_rate)
            policy.publish(str(latest.resolve()))

    settings = {"task": "reach"} | with_config(Path(config) if config else None, settings, training=True)
    folder = Path(out) if out else None
    if server:
        settings |= _order_arm(server, env_of(settings, folder, bool(resume)))
    try:
        train_and_judge(settings, folder, bool(resume), publish)
    except KeyboardInterrupt as interrupt:
        interrupt.__notes__ = ["To go on, launch again with the same arguments and resume:=true"]
        raise
    sys.stdout.flush()
    return "The training has succeeded. Its results and its folder stand above."


def _order_arm(server: str, env: EnvSettings) -> dict[str, Any]:
    """Tells the robot server node what the task needs, and gives the settings that lead to it."""
    rospy.set_param("~scene", scene_of(env))
    return {"sim": "remote", "address": wait_for_parameter(f"{server}/address"), "gui": False}


def main() -> None:
    # Without rospy's handler, Ctrl-C interrupts the training, which then saves a checkpoint.
    run_node("train", lambda: with_last_word(train), disable_signals=True)
