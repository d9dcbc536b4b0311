"""The velocity of a point that a stream of positions tells of."""

import math
from collections import deque
from typing import NamedTuple

import numpy as np

from ur10_reach_env.robots.joints import Array

SPACING_S = 0.015
"""Samples that come closer together add little, and cost time."""
LONGEST_GAP_S = 0.3
"""After a longer one, a stream begins anew."""
FEWEST_SAMPLES, ENOUGH_SAMPLES = 4, 7
OUTLYING, SIGNIFICANT = 4, 3


class Estimate(NamedTuple):
    time: float
    position: Array
    """The latest, as it was sent."""
    velocity: Array
    interval: float = 0.0
    """The usual one between samples."""
    is_moving: bool = False
    """Whether the velocity stands out from the noise."""

    def at(self, time: float) -> Array:
        return self.position + self.velocity * (time - self.time)


class Track:
    def __init__(self, window: float) -> None:
        """It fits a line to the samples of the last `window` seconds, or of longer for a slow stream."""
        self._window = window
        self._samples: deque[list[float]] = deque()
        self.latest = Estimate(-math.inf, np.zeros(3), np.zeros(3))

    def add(self, time: float, position: Array) -> Estimate:
        samples = self._samples
        if not 0 <= time - self.latest.time <= LONGEST_GAP_S:
            samples.clear()
        if samples and time - samples[-1][0] < SPACING_S:
            self.latest = self.latest._replace(time=time, position=position)
            return self.latest
        samples.append([time, *position.tolist()])
        for least, window in ((ENOUGH_SAMPLES, self._window), (FEWEST_SAMPLES, 2 * self._window)):
            while len(samples) > least and time - samples[1][0] >= window:
                samples.popleft()
        motion = _fit(np.array(samples)) if len(samples) >= FEWEST_SAMPLES else (np.zeros(3), 0.0, False)
        self.latest = Estimate(time, position, *motion)
        return self.latest


def _fit(samples: Array) -> tuple[Array, float, bool]:
    """A jump is one step unlike the others, and a stray sample is two. They are cut out, with the time they took."""
    steps = samples[1:] - samples[:-1]
    usual = np.sort(steps[:, 1:], axis=0)[len(steps) // 2]
    oddness = np.abs(steps[:, 1:] - usual).sum(axis=1)
    path = np.zeros_like(samples)
    kept = oddness <= OUTLYING * np.sort(oddness)[-3] + np.abs(usual).sum() * 0.6 + 1e-9
    np.cumsum(steps * kept[:, None], axis=0, out=path[1:])
    span = path[-1, 0]
    path -= path.sum(axis=0) / len(path)
    times, points = path[:, 0], path[:, 1:]
    velocity = times @ points / (times @ times)
    noise = math.sqrt(np.square(points - times[:, None] * velocity).sum() / (len(path) - 2))
    return velocity, span / np.count_nonzero(kept), math.hypot(*velocity) * span > SIGNIFICANT * noise + 1e-5
