from pathlib import Path

from tyro.conf import Positional

from ur10_reach_env.envs import settings as env
from ur10_reach_env.training.config import with_config
from ur10_reach_env.training.recipes import PARTS
from ur10_reach_env.training.workflow import train_and_judge
from ur10_rl.options import given, options_for, run_command

Options = options_for(*env.PARTS, *PARTS, without=["task"])


def train(
    task: Positional[str],
    settings: Options,  # type: ignore[valid-type]
    out: Path | None = None,
    resume: bool = False,
    config: Path | None = None,
) -> None:
    """Train a policy, evaluate it and write its report. What is not given comes from the task and the preset.

    Args:
        task: What to learn: reach, reach-eval, catch, pose, or your own as FILE.py or module:Class.
        out: The run's folder; by default a new one in runs/.
        resume: Go on from the last checkpoint in --out, or in the task's latest run in runs/.
        config: A YAML file of settings, such as a cell or a run's config.yaml. Options override it.
    """
    train_and_judge(with_config(config, given(settings) | {"task": task}, training=True), out, resume)


def main(args: list[str]) -> None:
    run_command(train, args)
