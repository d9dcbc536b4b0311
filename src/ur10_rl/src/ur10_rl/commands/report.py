from pathlib import Path

from tyro.conf import Positional

from rl_training.run import Run
from ur10_reach_env.settings import ArmSettings
from ur10_reach_env.workflow import judge
from ur10_rl.options import run_command


def report(folder: Positional[Path]) -> None:
    """Evaluate a run's latest policy on MuJoCo and write the run's report, also of an unfinished one.

    Args:
        folder: The run's folder.
    """
    judge(Run(folder), [ArmSettings()])


def main(args: list[str]) -> None:
    run_command(report, args)
