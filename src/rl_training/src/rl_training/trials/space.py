"""A search space, and the next point to try in it."""

from collections.abc import Mapping, Sequence
from statistics import fmean
from typing import Any, Self

from pydantic import model_validator

from rl_base.settings import Settings
from rl_training.trials.folder import Json, Outcome

RANDOM_TRIALS = 5
"""Before TPE has anything to model."""
SCORED_EVALUATIONS = 3
ATTEMPTS = 20


class Interval(Settings):
    low: float
    high: float
    log: bool = False
    """Each order of magnitude is equally likely."""

    @model_validator(mode="after")
    def _ascends(self) -> Self:
        if self.low >= self.high or (self.log and self.low <= 0):
            raise ValueError("low must be less than high, and with log above 0")
        return self


Space = Mapping[str, list[Any] | Interval]
"""For each setting its choices, or an interval. That holds whole numbers if the setting's known value is one."""


def trial_names(count: int) -> list[str]:
    """The first is the trial of the known settings."""
    return [f"trial-{number:03}" for number in range(count)]


def score(outcome: Outcome) -> float:
    """Over a trial's last evaluations, as a single one is noisy."""
    return fmean(row["score"] for row in outcome.rows[-SCORED_EVALUATIONS:])


def propose(
    space: Space, known: Json, scored: Sequence[tuple[Json, float]], seed: int, running: Sequence[Json] = ()
) -> Json:
    """TPE's next point, given the points so far and their scores. It keeps no state, so a search can stop anywhere.

    Among choices TPE likes to repeat its best point, which would only repeat that result. So it is asked again, and
    then chance is.
    """
    import optuna
    from optuna.distributions import BaseDistribution, CategoricalDistribution, FloatDistribution, IntDistribution

    def distribution(name: str, values: list[Any] | Interval) -> BaseDistribution:
        if isinstance(values, list):
            return CategoricalDistribution(range(len(values)))  # By index, as a choice may itself be a list.
        if isinstance(known[name], int):
            return IntDistribution(int(values.low), int(values.high), values.log)
        return FloatDistribution(values.low, values.high, values.log)

    optuna.logging.set_verbosity(optuna.logging.ERROR)
    distributions = {name: distribution(name, values) for name, values in space.items()}
    sampler = optuna.samplers.TPESampler(seed=seed, n_startup_trials=RANDOM_TRIALS)
    study = optuna.create_study(direction="maximize", sampler=sampler)
    for point, score in scored:
        try:
            params = {name: v.index(point[name]) if isinstance(v, list) else point[name] for name, v in space.items()}
            study.add_trial(optuna.trial.create_trial(params=params, distributions=distributions, value=score))
        except ValueError:
            continue  # The known settings need not lie in the space.
    taken = [*running, *(point for point, _ in scored)]
    for attempt in range(2 * ATTEMPTS):
        if attempt == ATTEMPTS:
            study.sampler = optuna.samplers.RandomSampler(seed)
        params = study.ask(distributions).params
        point = {name: v[params[name]] if isinstance(v, list) else params[name] for name, v in space.items()}
        if point not in taken:
            break
    return point
