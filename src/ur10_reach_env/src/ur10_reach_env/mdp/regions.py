"""Where targets are drawn, in `base_link`. The k-th point of a generator is the same however many are drawn at once."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Protocol

import numpy as np

from ur10_reach_env.robots.geometry import wrapped
from ur10_reach_env.robots.joints import Array


class Region(Protocol):
    def sample(self, rng: np.random.Generator, count: int) -> Array:
        """Uniform points, (count, 3)."""

    def contains(self, points: Array, margin: float = 0.0) -> np.ndarray:
        """Whether (..., 3) points lie in it, or within `margin` of it."""


@dataclass(frozen=True)
class Box:
    low: Sequence[float]
    high: Sequence[float]

    def sample(self, rng: np.random.Generator, count: int) -> Array:
        return rng.uniform(self.low, self.high, (count, 3))

    def contains(self, points: Array, margin: float = 0.0) -> np.ndarray:
        return np.all((points + margin >= self.low) & (points - margin <= self.high), axis=-1)


@dataclass(frozen=True)
class Ring:
    """Between two cylinders round the base's axis, and between two heights."""

    inner: float
    outer: float
    low: float
    high: float
    bearing: float = 0
    spread: float = np.pi
    """It goes this far round the axis to each side of that bearing, in rad."""

    def sample(self, rng: np.random.Generator, count: int) -> Array:
        height, area, angle = rng.random((count, 3)).T
        radius = np.sqrt(self.inner**2 + area * (self.outer**2 - self.inner**2))
        if self.spread < np.pi:
            angle = (self.bearing + (2 * angle - 1) * self.spread) / (2 * np.pi)
        return _points(radius, angle, self.low + height * (self.high - self.low))

    def contains(self, points: Array, margin: float = 0.0) -> np.ndarray:
        polar = np.stack([np.hypot(points[..., 0], points[..., 1]), points[..., 2]], axis=-1)
        beyond = np.abs(wrapped(np.arctan2(points[..., 1], points[..., 0]) - self.bearing)) - self.spread
        within = beyond * polar[..., 0] <= margin
        return within & Box((self.inner, self.low), (self.outer, self.high)).contains(polar, margin)


@dataclass(frozen=True)
class Dome:
    """The upper half of a ball round the base, outside a cylinder round its axis."""

    inner: float
    outer: float

    def sample(self, rng: np.random.Generator, count: int) -> Array:
        height, area, angle = rng.random((count, 3)).T
        top = np.sqrt(self.outer**2 - self.inner**2)
        # A slice's area is proportional to top² - z². This inverts the cubic that it sums to.
        z = 2 * top * np.sin(np.arcsin(height) / 3)
        return _points(np.sqrt(self.inner**2 + area * (top**2 - z**2)), angle, z)

    def contains(self, points: Array, margin: float = 0.0) -> np.ndarray:
        near = np.linalg.norm(points, axis=-1) <= self.outer + margin
        return near & Ring(self.inner, self.outer, 0, self.outer).contains(points, margin)


def _points(radius: Array, revolutions: Array, z: Array) -> Array:
    angle = 2 * np.pi * revolutions
    return np.stack([radius * np.cos(angle), radius * np.sin(angle), z], axis=1)
