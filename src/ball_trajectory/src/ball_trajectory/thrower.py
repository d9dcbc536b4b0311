"""Generates throws from a seed."""

from __future__ import annotations  # Or numpy.random is imported for one of them.

from dataclasses import dataclass, replace

import numpy as np

from ball_trajectory.area import CATCHING_AREA, CatchingArea
from ball_trajectory.ballistics import GRAVITY, fly
from ball_trajectory.throws import DEPTH_M, SAMPLE_PERIOD_S, Throws, crossing_time

_BLOCK = 50  # throws that share a generator, so that any throw can be made without all those before it
_AIMING_ROUNDS = 8
_SLOWEST_DESCENT = 2.0  # m/s at the plane
_OVERRUN_S = 0.06  # enough to fall DEPTH_M at that speed


@dataclass(frozen=True)
class Sector:
    """Places around the base. Pairs are the ends of a uniform range, and the bearing is counted from +x."""

    distance_m: tuple[float, float]
    max_bearing_rad: float
    height_m: tuple[float, float]

    def sample(self, rng: np.random.Generator, count: int) -> np.ndarray:
        distance, height = rng.uniform(*self.distance_m, count), rng.uniform(*self.height_m, count)
        bearing = rng.uniform(-self.max_bearing_rad, self.max_bearing_rad, count)
        return np.stack([distance * np.cos(bearing), distance * np.sin(bearing), height], axis=-1)


@dataclass(frozen=True)
class Thrower:
    """Pairs are the ends of a uniform range."""

    flight_time_s: tuple[float, float]
    drag_per_m: tuple[float, float] = (0.0, 0.0)
    noise_m: float = 0.0
    dropped_share: float = 0.0
    origin: tuple[float, float, float] | Sector = (5.3, 0.0, 0.0)
    area: CatchingArea = CATCHING_AREA
    spread_m: tuple[float, float] | None = None
    """The distances from the base's axis at which the balls come down, if not the area's."""

    def __post_init__(self) -> None:
        lowest = self.origin.height_m[0] if isinstance(self.origin, Sector) else self.origin[2]
        rise, gravity = self.area.plane_z - lowest, -GRAVITY[2]
        descent = min(gravity * time / 2 - rise / time for time in np.linspace(*self.flight_time_s))
        if descent < _SLOWEST_DESCENT:
            raise ValueError(
                f"a ball from z = {lowest:g} that meets the plane z = {self.area.plane_z:g} after "
                f"{self.flight_time_s[0]:g} s does not fall through it at {_SLOWEST_DESCENT:g} m/s; "
                "give a longer flight_time or a higher origin"
            )

    def __call__(self, numbers: np.ndarray, seed: int) -> Throws:
        """The throws of a seed that have these numbers."""
        times = np.arange(round((self.flight_time_s[1] + _OVERRUN_S) / SAMPLE_PERIOD_S) + 1) * SAMPLE_PERIOD_S
        blocks, block_of = np.unique(numbers // _BLOCK, return_inverse=True)
        draws = [self._draw(np.random.default_rng([seed, block]), len(times)) for block in blocks]
        rows = block_of * _BLOCK + numbers % _BLOCK
        origin, intercept, flight_time, drag, error = (np.concatenate(each)[rows] for each in zip(*draws, strict=True))

        velocity = (intercept - origin) / flight_time[:, None] - GRAVITY * flight_time[:, None] / 2
        for _ in range(_AIMING_ROUNDS):
            landing, _ = fly(origin, velocity, GRAVITY, drag, flight_time, steps=8)
            velocity = velocity + (intercept - landing) / flight_time[:, None]
        path = np.empty_like(error)
        path[:, 0] = position = origin
        for index in range(1, len(times)):
            position, velocity = fly(position, velocity, GRAVITY, drag, SAMPLE_PERIOD_S)
            path[:, index] = position

        end_time = np.nan_to_num(crossing_time(path, self.area.plane_z - DEPTH_M), nan=times[-1])
        error[times > end_time[:, None]] = np.nan
        return Throws(times, path + error, path, flight_time, end_time, self.area)

    def _draw(self, rng: np.random.Generator, samples: int) -> tuple[np.ndarray, ...]:
        inner, outer = self.spread_m or (self.area.inner_radius, self.area.outer_radius)
        intercept = replace(self.area, inner_radius=inner, outer_radius=outer).sample(rng, _BLOCK)
        flight_time, drag = rng.uniform(*self.flight_time_s, _BLOCK), rng.uniform(*self.drag_per_m, _BLOCK)
        error = rng.normal(0, self.noise_m, (_BLOCK, samples, 3))
        error[rng.random((_BLOCK, samples)) < self.dropped_share] = np.nan
        origin = (
            self.origin.sample(rng, _BLOCK) if isinstance(self.origin, Sector) else np.full((_BLOCK, 3), self.origin)
        )
        return origin, intercept, flight_time, drag, error
