"""Trains as `ur10-rl train` does, with its settings as private parameters, and publishes the progress."""

import sys
from pathlib import Path

import rospy
from std_msgs.msg import Float64, String

from rl_training.progress import Progress
from rl_training.run import read_config
from ur10_reach_env.ros.node import given_parameters, run_node
from ur10_reach_env.workflow import train_and_judge


def train() -> None:
    settings = given_parameters()
    out, resume, config = (settings.pop(name, None) for name in ("out", "resume", "config"))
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

    settings = {"task": "reach"} | (read_config(Path(config)) if config else {}) | settings
    train_and_judge(settings, Path(out) if out else None, bool(resume), publish)
    sys.stdout.flush()


def main() -> None:
    # Without rospy's handler, Ctrl-C interrupts the training, which then saves a checkpoint.
    run_node("train", train, disable_signals=True)
