from pathlib import Path
from typing import Literal

from rl_training.trials.cluster import Cluster
from rl_training.trials.folder import TrialFolder
from ur10_rl.options import options_for, options_of
from ur10_rl.parser import run_command
from ur10_rl.training_options import ASIDE, Options
from ur10_studies import tuning

COMMON = ("algo", "preset", "steps")
Where = options_for(Cluster)


def tune(
    task: str,
    /,
    settings: Options,
    where: Where,  # type: ignore[valid-type]
    space: Path | None = None,
    budget: Literal["smoke", "quick", "full"] = "quick",
    trials: int | None = None,
    seeds: int = 3,
    out: Path | None = None,
) -> None:
    """Search for better training settings, and check the winner on fresh seeds. The same command resumes.

    The search starts from the published preset, unless you choose another. Options fix settings for all trials.

    Args:
        task: What to learn.
        space: A YAML file of the settings to search, each with its choices or interval; by default Pereira's.
        budget: smoke takes seconds, quick minutes, and full is the original search.
        trials: How many; by default 3, 12 or 25, as the budget has it.
        seeds: How many fresh seeds check the winner.
        out: The search's folder; by default runs/tune-TASK-ALGO-BUDGET.
    """
    fixed = {"task": task, "algo": "td3"} | settings
    folder = TrialFolder(out or Path("runs", f"tune-{Path(task).stem}-{fixed['algo']}-{budget}"))
    tuning.tune(fixed, space, budget, trials, seeds, folder, Cluster.parse(where))


def main(args: list[str]) -> None:
    run_command(tune, args, COMMON, lambda: {option.name: "" for option in options_of(tune) if option.owner}, ASIDE)
