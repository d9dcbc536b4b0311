"""Throws, each with the target that the predictor gives the arm at the start of every action cycle."""

import math

import numpy as np

from ball_trajectory.prediction import SAME_INSTANT_S
from ball_trajectory.scenarios import Scenario
from ball_trajectory.throws import SAMPLE_PERIOD_S, Throws
from ur10_reach_env.mdp.balls.settings import BallSettings
from ur10_reach_env.robots.joints import Array

_AHEAD_PER_ARM = 64  # Predicting this many throws takes little longer than predicting one.
_MAX_AHEAD = 1024


class Supply:
    """A prediction does not depend on the arm, so it is made beforehand, for many throws at once."""

    def __init__(self, settings: BallSettings, scenario: Scenario, rate: float, arms: int) -> None:
        self._settings = settings
        self._ahead = min(arms * _AHEAD_PER_ARM, _MAX_AHEAD)
        self._scenario = scenario
        self.example = self._scenario.throws(1)
        longest_s = self.example.path.shape[1] * SAMPLE_PERIOD_S
        cycles = math.ceil(longest_s * rate)
        self.cycle_times = np.arange(cycles + 1) / rate
        self._seed = -1
        self._ready = range(0)

    def take(self, seed: int, first: int, count: int) -> tuple[Throws, Array]:
        """Throws, and their targets (count, cycles, 3). A target is NaN until there is one, and then never again."""
        if seed != self._seed or first not in self._ready or first + count > self._ready.stop:
            self._seed, self._ready = seed, range(first, first + count + self._ahead)
            self._throws = self._scenario.throws(len(self._ready), seed, first)
            self._targets = self._predict(self._throws)
        rows = slice(first - self._ready.start, first - self._ready.start + count)
        return self._throws[rows], self._targets[rows]

    def _predict(self, throws: Throws) -> Array:
        predictor = self._settings.make_predictor(self._scenario, len(throws))
        targets = np.empty((len(throws), len(self.cycle_times), 3))
        latest, fed = np.full((len(throws), 3), np.nan), 0
        for cycle, seen in enumerate(np.searchsorted(throws.sample_times, self.cycle_times + SAME_INSTANT_S)):
            if seen > fed:
                prediction = predictor.feed(throws.sample_times[fed:seen], throws.samples[:, fed:seen]).target()
                latest, fed = np.where(prediction.ok[:, None], prediction.point, latest), seen
            targets[:, cycle] = latest
        return targets
