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


def spread(values: np.ndarray) -> dict[str, float] | None:
    """Of the finite values, if there are any."""
    values = values[np.isfinite(values)]
    if not len(values):
        return None
    median, p95, most = np.percentile(values, (50, 95, 100)).tolist()
    return {"median": median, "p95": p95, "max": most, "rms": float(np.sqrt(np.square(values).mean()))}


def clopper_pearson(successes: int, trials: int) -> tuple[float, float]:
    """The exact interval of a share."""
    from scipy.special import betaincinv

    tail = (1 - CONFIDENCE) / 2
    low = betaincinv(successes, trials - successes + 1, tail) if successes else 0
    high = betaincinv(successes + 1, trials - successes, 1 - tail) if successes < trials else 1
    return float(low), float(high)


def paired_shares(first: np.ndarray, second: np.ndarray) -> Estimate:
    """By how much the first share of flags exceeds the second, with Bonett and Price's adjusted interval (2012)."""
    from scipy.special import ndtri

    count = len(first) + 2
    gained, lost = ((first & ~second).sum() + 1) / count, ((second & ~first).sum() + 1) / count
    half = ndtri((1 + CONFIDENCE) / 2) * np.sqrt((gained + lost - (gained - lost) ** 2) / count)
    low, high = np.clip([gained - lost - half, gained - lost + half], -1, 1).tolist()
    return Estimate(float(first.mean() - second.mean()), low, high)


def paired_means(first: np.ndarray, second: np.ndarray) -> Estimate:
    """The mean of two or more differences, with Student's interval."""
    from scipy.special import stdtrit

    apart = first - second
    half = stdtrit(len(apart) - 1, (1 + CONFIDENCE) / 2) * apart.std(ddof=1) / np.sqrt(len(apart))
    return Estimate(*(float(apart.mean() + side * half) for side in (0, -1, 1)))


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
