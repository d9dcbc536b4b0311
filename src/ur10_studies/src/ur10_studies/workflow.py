"""A study from end to end: estimate, trials, report."""

import sys
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, nullcontext
from functools import partial
from importlib.metadata import version
from typing import TYPE_CHECKING, Any, cast

from rl_base.tables import TextTable
from rl_training.trials.cluster import Cluster
from rl_training.trials.folder import Json, Outcome, TrialFolder, results_of, rows_of
from rl_training.trials.runner import run_trials, unfinished
from ur10_studies.catalogue import Study, load

if TYPE_CHECKING:
    from rl_training.report import Block
    from ur10_studies.declared import DeclaredStudy

MAX_SEEDS = 100
BUDGETS = {
    "smoke": "It only shows that the study runs: its figures mean nothing.",
    "quick": "The tasks are the original ones, but the trainings are cut down, with other learner settings.",
    "full": "The settings and step counts are the original ones.",
}
UNCUT = "It cuts nothing from this study: the settings and step counts are as given."


def run_study(
    found: Json, budget: str, seeds: int | None, folder: TrialFolder, cluster: Cluster, keep_policies: bool = False
) -> None:
    """`found` comes from `catalogue.find`. What `folder` has finished is not repeated."""
    if keep_policies and "definition" not in found:
        raise ValueError(f"{found['study']} trains no arm, so it has no policies to keep")
    study = load(found)
    seeds = checked_seeds(study.SEEDS if seeds is None else seeds)
    trials = study.trials(budget, seeds)
    uncut = budget == "quick" and trials == study.trials("full", seeds)
    identity = {"study": found["study"], "budget": budget, "release": version("ur10-rl")}
    if uncut and folder.plan.exists() and folder.read_plan().get("budget") == "full":
        identity["budget"] = "full"  # They are the same trials, and the first release stored them under that name.
    with folder.claimed(identity), resumable():
        left = unfinished(folder, trials)
        with cluster.connected() if left else nullcontext():
            folder.write_plan(found | identity | {"budget": budget, "uncut": uncut, "seeds": seeds, "trials": trials})
            if left:
                say(f"{len(left)} of {len(trials)} trials to run: {_estimate(study, left, cluster.cores())}")
                _run_and_tell(study, left, folder, keep_policies)
        failed = report_study(folder)
    if keep_policies:
        kept = len(list(folder.policies.glob("*.npz")))
        earlier = " A trial that had finished without --keep-policies has none." * (len(left) < len(trials) > kept)
        print(f"Policies: {kept} in {folder.policies}.{earlier}")
    if failed:
        raise ChildProcessError(f"{failed} of {len(trials)} trials failed; the same command tries them again")


def checked_seeds(seeds: int) -> int:
    if not 1 <= seeds <= MAX_SEEDS:
        raise ValueError(f"seeds must be between 1 and {MAX_SEEDS}, not {seeds}")
    return seeds


@contextmanager
def resumable() -> Iterator[None]:
    try:
        yield
    except KeyboardInterrupt as interrupt:
        interrupt.add_note("The same command goes on, without repeating the finished trials.")
        raise


def _estimate(study: Study, trials: Mapping[str, Json], cores: int) -> str:
    costs = [study.seconds(parameters) for parameters in trials.values()]
    return f"about {duration(max(*costs, sum(costs) / max(cores, 1)))}, {cores} at a time"


def _run_and_tell(study: Study, trials: Mapping[str, Json], folder: TrialFolder, keep_policies: bool) -> None:
    # The longest first, so that no core idles beside a long one at the end.
    ordered = dict(sorted(trials.items(), key=lambda item: -study.seconds(item[1])))
    trial = partial(cast("DeclaredStudy", study).run_trial, keep_policy=True) if keep_policies else study.run_trial
    for count, (name, outcome) in enumerate(run_trials(folder, trial, ordered), 1):
        say(f"{count}/{len(trials)} {name}: {state(outcome)}")


def report_study(folder: TrialFolder) -> int:
    """Writes the report and the CSV of whatever has finished, and prints the first table. Gives the failures' count."""
    plan, outcomes = folder.read_plan(), folder.planned()
    study, rows = load(plan), rows_of(outcomes)
    trials, failed = plan["trials"], sum(bool(outcome.error) for outcome in outcomes.values())
    budget: dict[str, list[Block]] = {"Budget": [f"{budget_text(plan, len(trials), outcomes)} Seeds: {plan['seeds']}."]}
    found, results = study.sections(rows) if rows else {}, results_of(outcomes)
    is_warning = plan["budget"] == "smoke" or len(outcomes) - failed < len(trials)
    sections = budget | found if is_warning else found | budget
    if "definition" in plan:
        declared = cast("DeclaredStudy", study)
        results = [named for row in results for named in declared.named(row)]
        states = TextTable("", ["trial", "state"], [[name, state(outcomes.get(name))] for name in trials])
        sections |= {"How it was trained": [declared.settings_table(trials)], "Trials": [states]}
    else:
        sections["Trials"] = [_trial_table(trials, outcomes)]
    publish(folder, f"{plan['study']} ({plan['budget']})", sections, results)
    return failed


def budget_text(plan: Json, trials: int, outcomes: Mapping[str, Outcome]) -> str:
    failed = sum(bool(outcome.error) for outcome in outcomes.values())
    budget = plan["budget"]
    meaning = UNCUT if plan.get("uncut") else BUDGETS[budget]
    return (
        f"Budget: {budget}. {meaning} Of {trials} trials, {len(outcomes) - failed} finished and {failed} "
        f"failed, in {duration(sum(outcome.cpu_seconds for outcome in outcomes.values()))} of processor time."
    )


def publish(folder: TrialFolder, title: str, sections: Mapping[str, "Sequence[Block]"], rows: list[Json]) -> None:
    from rl_training.report import write_page

    folder.write_results(rows)
    write_page(folder.report, title, dict(sections))
    next(block for blocks in sections.values() for block in blocks if isinstance(block, TextTable)).print()
    print(f"Results: {folder.results}\nReport: {folder.report}")


def _trial_table(trials: Mapping[str, Json], outcomes: Mapping[str, Outcome]) -> TextTable:
    first, *others = trials.values()
    common = {key: value for key, value in first.items() if all(other.get(key) == value for other in others)}
    rows = [
        [name, state(outcomes.get(name)), listed({key: own[key] for key in own if key not in common})]
        for name, own in trials.items()
    ]
    return TextTable(f"In all: {listed(common)}" if common else "", ["trial", "state", "parameters"], rows)


def listed(values: Mapping[str, Any]) -> str:
    return ", ".join(f"{key} {value}" for key, value in values.items())


def state(outcome: Outcome | None) -> str:
    if outcome is None:
        return "not run"
    return f"failed ({outcome.error})" if outcome.error else f"finished ({duration(outcome.cpu_seconds)})"


def duration(seconds: float) -> str:
    if seconds < 100:
        return f"{seconds:.0f} s"
    return f"{seconds / 60:.0f} min" if seconds < 6000 else f"{seconds / 3600:.1f} h"


def say(text: str) -> None:
    print(text, file=sys.stderr, flush=True)
