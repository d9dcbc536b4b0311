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
from ur10_reach_env.evaluation import OUTCOMES
from ur10_rl.studies.definition import Claim

RATES = {f"{name}_rate" for name in OUTCOMES}
RULE = (
    f"Each comparison in a claim gets Welch's {CONFIDENCE:.0%} interval for the difference of the means over seeds. "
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
    values = np.array([row[metric] for row in rows], dtype=float)
    variance = values.var(ddof=1) / len(rows) if len(rows) > 1 else np.nan
    if metric in RATES:
        # Seeds can agree by chance, as at 0% and 100%. A share is still no surer than its episodes make it.
        episodes = sum(row["episodes"] for row in rows)
        share = (values.mean() * episodes + 0.5) / (episodes + 1)
        variance = np.maximum(variance, share * (1 - share) / episodes)
    return Mean(float(values.mean()), float(variance), len(rows))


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

    comparisons = []
    for higher, lower in product(claim.higher, claim.lower):
        first, second = side(higher), side(lower)
        comparisons.append(Comparison(higher, lower, difference(first, second) if first and second else None))
    return comparisons


def verdict(comparisons: Sequence[Comparison]) -> str:
    return verdict_on(each.difference for each in comparisons)
