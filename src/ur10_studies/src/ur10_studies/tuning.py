"""A search from end to end: trials, the winner's check on fresh seeds, and its file of settings."""

from collections.abc import Callable
from functools import partial
from importlib.metadata import version
from pathlib import Path

import yaml

from rl_base.files import atomic_write
from rl_training.progress import Progress
from rl_training.run import FORMAT
from rl_training.trials.cluster import Cluster
from rl_training.trials.folder import Json, TrialFolder, rows_of
from rl_training.trials.space import Interval, trial_names
from ur10_reach_env.training import train
from ur10_studies.budgets import known_values, training_seconds, within
from ur10_studies.declared import DeclaredStudy
from ur10_studies.definition import Definition
from ur10_studies.search_report import CHECK, report_search, winner
from ur10_studies.search_space import read_space
from ur10_studies.trial import NO_CHECKPOINTS, scratch_run
from ur10_studies.verdicts import compare, verdict
from ur10_studies.workflow import checked_seeds, duration, resumable, run_study, say, state

MAX_TRIALS = 1000
TRIALS = {"smoke": 3, "quick": 12, "full": 25}
TRIAL_STEPS = {"smoke": 300_000, "quick": 1_000_000, "full": 300_000}
"""Before the budget cuts them."""
EVALUATIONS = {"evaluations": 20, "eval_episodes": 20}
GRACE = 7
CHECK_EPISODES = 500


def tune(
    settings: Json,
    space_file: Path | None,
    budget: str,
    trials: int | None,
    seeds: int,
    folder: TrialFolder,
    cluster: Cluster,
) -> None:
    """`settings` are those of `ur10-rl train`, over the published preset. What `folder` has finished is kept."""
    trials = TRIALS[budget] if trials is None else trials
    if not 2 <= trials <= MAX_TRIALS:
        raise ValueError(f"trials must be between 2 and {MAX_TRIALS}, not {trials}")
    settings = {"preset": "published"} | settings
    values, space = known_values(budget, settings), read_space(space_file, settings)
    known = {name: values[name] for name in space}
    brief = EVALUATIONS | settings | {"steps": min(values["steps"], TRIAL_STEPS[budget])}
    check = DeclaredStudy(_check(settings, {}))
    check_seconds = 2 * sum(map(check.seconds, check.trials(budget, checked_seeds(seeds)).values()))

    stored = {name: dict(each) if isinstance(each, Interval) else each for name, each in space.items()}
    identity = {"study": "tune", "budget": budget, "release": version("ur10-rl"), "settings": settings, "space": stored}
    plan = identity | {"trials": trials, "steps": within(budget, brief)["steps"]}
    with folder.claimed(identity), resumable():
        folder.write_plan(plan)
        if left := len(set(trial_names(trials)) - folder.finished().keys()):
            with cluster.connected():
                from rl_training.trials.search import Search

                cores = cluster.cores()
                seconds = (left * training_seconds(within(budget, brief)) + check_seconds) / max(cores, 1)
                say(f"{left} of {trials} trials to run: about {duration(seconds)} with the check, {cores} at a time")
                search = Search(folder, space, known, trials, GRACE)
                search.run(partial(_objective, budget, brief), cores, lambda name, end: say(f"{name}: {state(end)}"))
        report_search(folder)
        if not (best := winner(folder)):
            raise ChildProcessError("every trial failed; the same command tries them again")
        point = folder.finished()[best].parameters
        finding = _run_check(_check(settings, {} if point == known else {best: point}), budget, seeds, folder, cluster)
        _write_settings(folder.path / "best.yaml", within(budget, settings | point), finding)


def _objective(budget: str, settings: Json, point: Json, report: Callable[[Json], None]) -> None:
    reported: set[Path] = set()
    with scratch_run() as run:

        def listen(progress: Progress) -> None:
            if progress.steps and progress.policy not in reported:
                row = run.read_progress()[-1]
                report({"steps": int(row["steps"]), "score": row["mean_return"], "success_rate": row["success_rate"]})
            reported.add(progress.policy)

        train(run.folder, listener=listen, **NO_CHECKPOINTS | within(budget, settings | point))


def _check(settings: Json, rivals: dict[str, Json]) -> Definition:
    """A study of whole trainings, on the seeds after the search's."""
    return Definition.parse(
        {
            "question": "Does the search's winner beat the known settings, on seeds that the search never saw?",
            "settings": {key: value for key, value in settings.items() if key != "seed"},
            "first_seed": settings.get("seed", 0) + 1,
            "episodes": CHECK_EPISODES,
            "agents": {"known": {}} | rivals,
            "claims": [
                {"says": f"{name} {better} than the known settings", "metric": metric, "higher": name, "lower": "known"}
                for name in rivals
                for metric, better in (("all_return", "has a higher return"), ("success_rate", "succeeds more often"))
            ],
        }
    )


def _run_check(definition: Definition, budget: str, seeds: int, search: TrialFolder, cluster: Cluster) -> list[str]:
    folder = TrialFolder(search.path / CHECK)
    run_study({"study": CHECK, "definition": definition.model_dump(mode="json")}, budget, seeds, folder, cluster)
    cases = DeclaredStudy(definition).cases(rows_of(folder.planned()))
    findings = [f"On fresh seeds, '{claim.says}': {verdict(compare(claim, cases))}." for claim in definition.claims]
    return findings or ["No trial beat the known settings."]


def _write_settings(path: Path, settings: Json, findings: list[str]) -> None:
    text = "".join(f"# {line}\n" for line in findings) + yaml.safe_dump({"format": FORMAT} | settings, sort_keys=False)
    with atomic_write(path) as file:
        file.write(text.encode())
    print(*findings, f"To train with the winner: ur10-rl train {settings['task']} --config {path}", sep="\n")
