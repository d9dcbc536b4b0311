"""A search on Ray Tune, with TPE and median stopping. Import it once Ray is connected.

The folder's trials are its whole state. Tune's own snapshots are pickles that lag behind, so a search resumed from them
would repeat finished trials.
"""

import io
import math
import os
import tempfile
import time
from collections.abc import Callable
from contextlib import redirect_stdout
from dataclasses import dataclass
from typing import Any
from unittest.mock import patch

from ray import tune
from ray.tune.schedulers import MedianStoppingRule
from ray.tune.search import Searcher

from rl_training.trials.folder import Json, Outcome, TrialFolder
from rl_training.trials.runner import RETRIES, core_watch, describe
from rl_training.trials.space import Space, propose, score, trial_names

TUNE_ENVIRONMENT = {"TUNE_DISABLE_AUTO_CALLBACK_LOGGERS": "1", "TUNE_DISABLE_SIGINT_HANDLER": "1"}

Objective = Callable[[Json, Callable[[Json], None]], None]
"""Trains at a point, and reports a row with a `score` after each evaluation."""
Listener = Callable[[str, Outcome], None]


@dataclass(frozen=True)
class Search:
    folder: TrialFolder
    space: Space
    known: Json
    """The first point."""
    trials: int
    grace: int
    """No trial is stopped before this evaluation."""

    def run(self, objective: Objective, cores: int, listener: Listener) -> None:
        """The trials that have not finished, on the connected cluster."""
        stopping = MedianStoppingRule("evaluation", grace_period=self.grace, min_time_slice=math.inf)  # type: ignore[arg-type]
        for name, outcome in self.folder.finished().items():
            for row in outcome.rows:
                stopping.on_trial_complete(None, name, row)  # type: ignore[arg-type]
        proposals = _Proposals(self, listener)
        config = tune.TuneConfig(
            metric="score",
            mode="max",
            search_alg=proposals,
            scheduler=stopping,
            num_samples=len(proposals.left),
            max_concurrent_trials=max(cores, 1),
            reuse_actors=True,
        )
        with (
            tempfile.TemporaryDirectory() as scratch,
            patch.dict(os.environ, TUNE_ENVIRONMENT),
            redirect_stdout(io.StringIO()),  # Even when silent, Tune advertises its scratch folder.
        ):
            retries = tune.FailureConfig(RETRIES)
            run = tune.RunConfig(storage_path=scratch, verbose=0, failure_config=retries, callbacks=[_CoreWatch()])
            trainable = tune.with_parameters(_attempt, objective=objective)
            tune.Tuner(trainable, tune_config=config, run_config=run).fit()


def _attempt(config: Json, objective: Objective) -> None:
    """Any report may be the last that Tune takes, so each carries the whole outcome."""
    began = time.process_time()
    rows: list[Json] = []

    def report(row: Json, error: str | None = None) -> None:
        rows.append({"evaluation": len(rows) + 1, **row})
        outcome = Outcome(config["point"], [] if error else list(rows), time.process_time() - began, error)
        tune.report(rows[-1] | {"outcome": outcome})

    try:
        objective(config["point"], report)
    except Exception as error:  # Or Tune would retry it like a lost node.
        report({"score": math.nan}, describe(error))


class _Proposals(Searcher):
    def __init__(self, search: Search, listener: Listener) -> None:
        super().__init__("score", "max")
        self._search, self._listener = search, listener
        finished = search.folder.finished()
        self.left = [(number, name) for number, name in enumerate(trial_names(search.trials)) if name not in finished]
        self._running: dict[str, tuple[str, Json]] = {}

    def suggest(self, trial_id: str) -> Json:
        search, (number, name) = self._search, self.left.pop(0)
        scored = [(outcome.parameters, score(outcome)) for outcome in search.folder.finished().values()]
        running = [point for _, point in self._running.values()]
        point = propose(search.space, search.known, scored, number, running) if number else search.known
        self._running[trial_id] = name, point
        return {"point": point}

    def on_trial_complete(self, trial_id: str, result: Json | None = None, error: bool = False) -> None:
        name, point = self._running.pop(trial_id)
        outcome = result["outcome"] if result else Outcome(point, error="its process or node was lost")
        self._search.folder.write(name, outcome)
        self._listener(name, outcome)

    def save(self, checkpoint_path: str) -> None:
        """The folder has it all."""


class _CoreWatch(tune.Callback):
    def __init__(self) -> None:
        self._check = core_watch()

    def on_step_begin(self, *args: Any, **kwargs: Any) -> None:
        self._check()
