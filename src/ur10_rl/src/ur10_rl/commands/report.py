from pathlib import Path

from rl_training.run import Run
from rl_training.trials.folder import TrialFolder
from ur10_rl.pages import checked_page, new_page
from ur10_rl.parser import run_command

COMPARED_EPISODES = 1000


def report(
    policy: list[str],
    /,
    task: str | None = None,
    config: Path | None = None,
    episodes: int | None = None,
    seed: int | None = None,
    out: Path | None = None,
) -> None:
    """Write the report of a run, a study or a search, also of an unfinished one. Or compare several policies.

    Args:
        policy: The folder of a run, a study or a search; a run's policy is evaluated anew. Or several of what
            'ur10-rl evaluate' takes.
        task: For a task of your own: its file or class.
        config: For several: a YAML file of settings, such as a cell.
        episodes: For several: how many each; by default 1000.
        seed: For several: picks the targets; by default 0.
        out: For several: the HTML page; by default a new one in runs/.

    Examples:
        ur10-rl report runs/first
        ur10-rl report runs/first runs/second ik --out comparison.html
    """
    if len(policy) > 1:
        out = checked_page(out or new_page("comparison"))
        _compare(policy, task, config, COMPARED_EPISODES if episodes is None else episodes, seed or 0, out)
    elif {config, episodes, seed, out} != {None}:
        raise ValueError("--config, --episodes, --seed and --out are for a comparison of several policies")
    elif (trials := TrialFolder(Path(policy[0]))).plan.exists():
        from ur10_studies.search_report import report_search
        from ur10_studies.workflow import report_study

        (report_search if "space" in trials.read_plan() else report_study)(trials)
    else:
        from ur10_reach_env.envs.settings import ArmSettings
        from ur10_reach_env.training.workflow import judge

        judge(Run(Path(policy[0])), ArmSettings(), task)


def _compare(names: list[str], task: str | None, config: Path | None, episodes: int, seed: int, out: Path) -> None:
    from ur10_reach_env.judging.comparison import compare, contenders
    from ur10_reach_env.judging.comparison_report import write_report
    from ur10_reach_env.judging.tables import print_comparison
    from ur10_reach_env.training.config import with_config

    entries = contenders(names, seed, **with_config(config, {"task": task} if task else {}))
    result, tables = compare(entries, episodes, seed)
    print_comparison(result)
    write_report(out, entries, result, tables, seed)
    print(f"Report: {out}")


def main(args: list[str]) -> None:
    run_command(report, args)
