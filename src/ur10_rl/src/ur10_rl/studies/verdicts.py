"""Whether the data bear a claim out.

The intervals are Student's. A bootstrap of three seeds never leaves their range, which misses the true mean one time in
four, and so would call too many differences real.
"""

from collections.abc import Mapping, Sequence
from itertools import product
from typing import NamedTuple

import numpy as np
from scipy.special import stdtrit

from rl_training.statistics import CONFIDENCE, Estimate
from rl_training.trials.folder import Json
from ur10_rl.studies.definition import Claim

HOLDS, FAILS, UNDECIDED = "holds", "fails", "cannot be told apart"
RULE = (
    f"Each comparison in a claim gets Welch's {CONFIDENCE:.0%} interval for the difference of the means over seeds. The "
    "claim holds if every interval lies wholly on its side of zero, and fails if one lies wholly on the other. Otherwise "
    "the cases cannot be told apart; so also with a single seed, or where a seed lacks the figure."
)

Cases = Mapping[str, Sequence[Json]]
Sample = Sequence[float] | float
"""A value for each seed, or a number that is known exactly."""


class Comparison(NamedTuple):
    higher: str | float
    lower: str | float
    difference: Estimate | None


def difference(first: Sample, second: Sample = 0) -> Estimate:
    """Of the means. With a single seed the bounds are NaN."""
    value = float(np.mean(first) - np.mean(second))
    samples = [np.asarray(sample) for sample in (first, second) if np.ndim(sample)]
    if any(len(sample) < 2 for sample in samples):
        return Estimate(value, np.nan, np.nan)
    variances = np.array([sample.var(ddof=1) / len(sample) for sample in samples])
    if not variances.any():
        return Estimate(value, value, value)
    shares = variances / variances.sum()
    freedom = 1 / (shares**2 / [len(sample) - 1 for sample in samples]).sum()
    margin = float(stdtrit(freedom, (1 + CONFIDENCE) / 2) * np.sqrt(variances.sum()))
    return Estimate(value, value - margin, value + margin)


def compare(claim: Claim, cases: Cases) -> list[Comparison]:
    def sample(side: str | float) -> Sample | None:
        if not isinstance(side, str):
            return side
        values: list = [row.get(claim.metric) for row in cases[side]]
        return values if values and None not in values else None

    comparisons = []
    for higher, lower in product(claim.higher, claim.lower):
        first, second = sample(higher), sample(lower)
        found = None if first is None or second is None else difference(first, second)
        comparisons.append(Comparison(higher, lower, found))
    return comparisons


def verdict(comparisons: Sequence[Comparison]) -> str:
    signs = {each.difference.sign if each.difference else 0 for each in comparisons}
    return FAILS if -1 in signs else HOLDS if signs == {1} else UNDECIDED
