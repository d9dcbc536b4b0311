"""Plays throws one after another on a clock."""

import math
from collections import deque
from typing import NamedTuple

import numpy as np

from ball_trajectory.scenarios import Scenario
from ball_trajectory.throws import SAMPLE_PERIOD_S


class Sample(NamedTuple):
    offset: float
    """Seconds since the ball was thrown."""
    position: np.ndarray
    is_truth: bool


class Playback:
    def __init__(self, scenario: Scenario, seed: int = 0, episodes: int | None = None) -> None:
        self.thrown = 0
        self._scenario, self._seed, self._episodes = scenario, seed, episodes or math.inf
        self._pending: deque[Sample] = deque()

    @property
    def refusal(self) -> str | None:
        """Why no ball can be thrown now."""
        if self._pending:
            return "a ball is still in flight"
        return f"all {self.thrown} balls were thrown" if self.thrown >= self._episodes else None

    def throw(self) -> None:
        throw = self._scenario.throws(1, self._seed, first=self.thrown)
        ticks = np.arange(int(throw.end_time[0] / SAMPLE_PERIOD_S) + 1) * SAMPLE_PERIOD_S
        truth = [Sample(float(tick), at, True) for tick, at in zip(ticks, throw.path[0], strict=False)]
        seen = [
            Sample(float(time), at, False)
            for time, at in zip(throw.sample_times, throw.samples[0], strict=True)
            if np.isfinite(at).all()
        ]
        self._pending.extend(sorted(seen + truth, key=lambda sample: sample.offset))
        self.thrown += 1

    def due(self, elapsed: float) -> list[Sample]:
        """The samples up to `elapsed` seconds after the throw that were not given before."""
        samples = []
        while self._pending and self._pending[0].offset <= elapsed:
            samples.append(self._pending.popleft())
        return samples

    @property
    def next_offset(self) -> float | None:
        return self._pending[0].offset if self._pending else None

    def abort(self) -> None:
        self._pending.clear()
