"""Intervals for what evaluations measure."""

CONFIDENCE = 0.95


def clopper_pearson(successes: int, trials: int) -> tuple[float, float]:
    """The exact interval of a share."""
    from scipy.special import betaincinv

    tail = (1 - CONFIDENCE) / 2
    low = betaincinv(successes, trials - successes + 1, tail) if successes else 0
    high = betaincinv(successes + 1, trials - successes, 1 - tail) if successes < trials else 1
    return float(low), float(high)
