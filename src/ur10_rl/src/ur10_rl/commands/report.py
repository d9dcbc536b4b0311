from pathlib import Path

from rl_training.run import Run
from rl_training.trials.folder import TrialFolder
from ur10_reach_env.envs.settings import ArmSettings
from ur10_reach_env.training.workflow import judge
from ur10_rl.parser import run_command
from ur10_studies.search_report import report_search
from ur10_studies.workflow import report_study


def report(folder: Path, /, task: str | None = None) -> None:
    """Write the report of a run, a study or a search, also of an unfinished one. A run's policy is evaluated anew.

    Args:
        folder: Its folder.
        task: For a run of your own task: its file or class.
    """
    trials = TrialFolder(folder)
    if not trials.plan.exists():
        judge(Run(folder), ArmSettings(), task)
    elif "space" in trials.read_plan():
        report_search(trials)
    else:
        report_study(trials)


def main(args: list[str]) -> None:
    run_command(report, args)
