"""Generates throws from a seed."""

from dataclasses import dataclass

import numpy as np

from ball_trajectory.area import CATCHING_AREA
from ball_trajectory.ballistics import GRAVITY, fly
from ball_trajectory.throws import DEPTH_M, SAMPLE_PERIOD_S, Throws, crossing_time

RELEASE_POINT = np.array([5.3, 0.0, 0.0])
_BLOCK = 50  # throws that share a generator, so that any throw can be made without all those before it
_OVERRUN_S = 0.06  # enough to fall DEPTH_M
_AIMING_ROUNDS = 8


@dataclass(frozen=True)
class Thrower:
    """Pairs are the ends of a uniform range."""

    flight_time_s: tuple[float, float]
    drag_per_m: tuple[float, float] = (0.0, 0.0)
    noise_m: float = 0.0
    dropped_share: float = 0.0

    def throw(self, numbers: np.ndarray, seed: int) -> Throws:
        """The throws of a seed that have these numbers."""
        times = np.arange(round((self.flight_time_s[1] + _OVERRUN_S) / SAMPLE_PERIOD_S) + 1) * SAMPLE_PERIOD_S
        blocks, block_of = np.unique(numbers // _BLOCK, return_inverse=True)
        draws = [self._draw(np.random.default_rng([seed, block]), len(times)) for block in blocks]
        rows = block_of * _BLOCK + numbers % _BLOCK
        intercept, flight_time, drag, error = (np.concatenate(each)[rows] for each in zip(*draws, strict=True))

        velocity = (intercept - RELEASE_POINT) / flight_time[:, None] - GRAVITY * flight_time[:, None] / 2
        for _ in range(_AIMING_ROUNDS):
            landing, _ = fly(RELEASE_POINT, velocity, GRAVITY, drag, flight_time, steps=8)
            velocity = velocity + (intercept - landing) / flight_time[:, None]
        path = np.empty_like(error)
        path[:, 0] = position = RELEASE_POINT
        for index in range(1, len(times)):
            position, velocity = fly(position, velocity, GRAVITY, drag, SAMPLE_PERIOD_S)
            path[:, index] = position

        end_time = crossing_time(path, -DEPTH_M)
        error[times > end_time[:, None]] = np.nan
        return Throws(times, path + error, path, flight_time, end_time)

    def _draw(self, rng: np.random.Generator, samples: int) -> tuple[np.ndarray, ...]:
        intercept = CATCHING_AREA.sample(rng, _BLOCK)
        flight_time, drag = rng.uniform(*self.flight_time_s, _BLOCK), rng.uniform(*self.drag_per_m, _BLOCK)
        error = rng.normal(0, self.noise_m, (_BLOCK, samples, 3))
        error[rng.random((_BLOCK, samples)) < self.dropped_share] = np.nan
        return intercept, flight_time, drag, error
