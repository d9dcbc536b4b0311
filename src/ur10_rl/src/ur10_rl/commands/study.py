from pathlib import Path
from typing import Literal

from rl_training.trials.cluster import Cluster
from rl_training.trials.folder import TrialFolder
from ur10_rl.options import options_for
from ur10_rl.parser import run_command
from ur10_studies.catalogue import find
from ur10_studies.workflow import run_study

Where = options_for(Cluster)


def study(
    name: str,
    /,
    where: Where,  # type: ignore[valid-type]
    budget: Literal["smoke", "quick", "full"] = "quick",
    seeds: int | None = None,
    out: Path | None = None,
    keep_policies: bool = False,
) -> None:
    """Run an experiment over several seeds and write its report. The same command resumes it.

    Args:
        name: Your own study file, or state-frame, state-correlation, replay-buffer, ppo-horizon, cycle-rate, rewards,
            catch-grid, cartpole-gap or classics.
        budget: smoke takes seconds, quick minutes, and full is the original experiment.
        seeds: How many; by default the study says.
        out: The study's folder; by default runs/NAME-BUDGET.
        keep_policies: Save each trial's policy as policies/TRIAL.npz in that folder.
    """
    found = find(name)
    folder = TrialFolder(out or Path("runs", f"{found['study']}-{budget}"))
    run_study(found, budget, seeds, folder, Cluster.parse(where), keep_policies)


def main(args: list[str]) -> None:
    run_command(study, args)
