"""Intervals for what evaluations measure."""

from collections.abc import Callable, Iterable
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

CONFIDENCE = 0.95
RESAMPLES = 5000
HOLDS, FAILS, UNDECIDED = "holds", "fails", "cannot be told apart"


class Estimate(NamedTuple):
    """A value and its interval. `f"{estimate:.1f}"` writes all three."""

    value: float
    low: float
    high: float

    def __format__(self, spec: str) -> str:
        interval = "" if np.isnan(self.low) else f" ({self.low:{spec}} to {self.high:{spec}})"
        return f"{self.value:{spec}}{interval}"

    @property
    def sign(self) -> int:
        """1 or -1 where the whole interval lies on that side of zero, otherwise 0."""
        return int(self.low > 0) - int(self.high < 0)


def verdict_on(differences: Iterable[Estimate | None]) -> str:
    """On the claim that all of them lie above zero. None stands for one that could not be estimated."""
    signs = {difference.sign if difference else 0 for difference in differences}
    return FAILS if -1 in signs else HOLDS if signs == {1} else UNDECIDED


def clopper_pearson(successes: int, trials: int) -> tuple[float, float]:
    """The exact interval of a share."""
    from scipy.special import betaincinv

    tail = (1 - CONFIDENCE) / 2
    low = betaincinv(successes, trials - successes + 1, tail) if successes else 0
    high = betaincinv(successes + 1, trials - successes, 1 - tail) if successes < trials else 1
    return float(low), float(high)


def interquartile_mean(values: ArrayLike, axis: int = 0) -> np.ndarray:
    """The mean without the lowest and the highest quarter (rounded down), so that one odd seed does not decide."""
    from scipy.stats import trim_mean

    return trim_mean(np.asarray(values, dtype=float), 0.25, axis=axis)


def estimate(values: ArrayLike) -> Estimate:
    """The interquartile mean of a value for each seed, with its bootstrap interval."""
    return _bootstrap(interquartile_mean, values)


def difference(first: ArrayLike, second: ArrayLike) -> Estimate:
    """By how much the first interquartile mean exceeds the second. The two sets of runs are resampled separately."""
    return _bootstrap(lambda a, b, axis: interquartile_mean(a, axis) - interquartile_mean(b, axis), first, second)


def _bootstrap(statistic: Callable[..., np.ndarray], *samples: ArrayLike) -> Estimate:
    """The percentile interval, the same on every call. A single run has none: its bounds are NaN."""
    from scipy.stats import bootstrap

    value = float(statistic(*samples, axis=0))
    if min(map(np.size, samples)) < 2:
        return Estimate(value, np.nan, np.nan)
    options = {"confidence_level": CONFIDENCE, "n_resamples": RESAMPLES, "method": "percentile", "vectorized": True}
    low, high = bootstrap(samples, statistic, random_state=0, **options).confidence_interval
    return Estimate(value, float(low), float(high))
