"""Whether the data bear a claim out.

The intervals are Student's. A bootstrap of three seeds never leaves their range, which misses the true mean one time in
four, and so would call too many differences real.
"""

from collections.abc import Mapping, Sequence
from itertools import product
from typing import NamedTuple

import numpy as np
from scipy.special import stdtrit

from rl_training.statistics import CONFIDENCE, Estimate, verdict_on
from rl_training.trials.folder import Json
from ur10_reach_env.judging.evaluation import OUTCOMES
from ur10_studies.definition import Claim

RATES = {f"{name}_rate" for name in OUTCOMES}
RULE = (
    f"Each comparison in a claim gets Welch's {CONFIDENCE:.0%} interval for the difference of the means over seeds; "
    "two tests of one agent are compared seed by seed. "
    "The claim holds if every interval lies wholly on its side of zero, and fails if one lies wholly on the other. "
    "Otherwise the cases cannot be told apart; so also with a single seed, or where a seed lacks the figure."
)

Cases = Mapping[str, Sequence[Json]]


class Mean(NamedTuple):
    """A mean over seeds, or with the defaults a number that is known exactly."""

    value: float
    variance: float = 0
    """The squared standard error; NaN with a single seed."""
    seeds: int = 2


class Comparison(NamedTuple):
    higher: str | float
    lower: str | float
    difference: Estimate | None


def mean(rows: Sequence[Json], metric: str) -> Mean:
    return _mean_of([row[metric] for row in rows], _least_variance(rows, metric))


def _mean_change(first: Sequence[Json], second: Sequence[Json], metric: str) -> Mean:
    changes = [one[metric] - other[metric] for one, other in zip(first, second, strict=True)]
    return _mean_of(changes, _least_variance(first, metric) + _least_variance(second, metric))


def _mean_of(values: Sequence[float], least_variance: float) -> Mean:
    variance = max(np.var(values, ddof=1) / len(values), least_variance) if len(values) > 1 else np.nan
    return Mean(float(np.mean(values)), float(variance), len(values))


def _least_variance(rows: Sequence[Json], metric: str) -> float:
    """Seeds can agree by chance, as at 0% and 100%. A share is still no surer than its episodes make it."""
    if metric not in RATES:
        return 0
    episodes = sum(row["episodes"] for row in rows)
    share = (sum(row[metric] * row["episodes"] for row in rows) + 0.5) / (episodes + 1)
    return share * (1 - share) / episodes


def difference(first: Mean, second: Mean) -> Estimate:
    value, variance = first.value - second.value, first.variance + second.variance
    margin = variance
    if variance > 0:
        freedom = 1 / sum((each.variance / variance) ** 2 / (each.seeds - 1) for each in (first, second))
        margin = float(stdtrit(freedom, (1 + CONFIDENCE) / 2) * variance**0.5)
    return Estimate(value, value - margin, value + margin)


def compare(claim: Claim, cases: Cases) -> list[Comparison]:
    def side(name: str | float) -> Mean | None:
        if not isinstance(name, str):
            return Mean(name)
        complete = cases[name] and all(row.get(claim.metric) is not None for row in cases[name])
        return mean(cases[name], claim.metric) if complete else None

    def lead(higher: str | float, lower: str | float) -> Estimate | None:
        if not ((first := side(higher)) and (second := side(lower))):
            return None
        if isinstance(higher, str) and isinstance(lower, str) and cases[higher][0]["agent"] == cases[lower][0]["agent"]:
            return difference(_mean_change(cases[higher], cases[lower], claim.metric), Mean(0))
        return difference(first, second)

    return [Comparison(*sides, lead(*sides)) for sides in product(claim.higher, claim.lower)]


def verdict(comparisons: Sequence[Comparison]) -> str:
    return verdict_on(each.difference for each in comparisons)
