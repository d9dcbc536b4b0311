"""The part of the catching plane in which balls come down."""

from __future__ import annotations  # Or numpy.random is imported for one of them.

from dataclasses import dataclass

import numpy as np


@dataclass(frozen=True)
class CatchingArea:
    """The half (x >= 0) of a ring around the z axis of base_link, on a horizontal plane."""

    inner_radius: float = 0.3
    outer_radius: float = 1.3
    plane_z: float = 0.0

    def sample(self, rng: np.random.Generator, count: int) -> np.ndarray:
        """Uniform points, (count, 3). The first ones do not depend on `count`."""
        area_share, angle_share = rng.random((count, 2)).T
        inner, outer = self.inner_radius**2, self.outer_radius**2
        radius = np.sqrt(inner + area_share * (outer - inner))
        angle = (angle_share - 0.5) * np.pi
        return np.stack([radius * np.cos(angle), radius * np.sin(angle), np.full(count, self.plane_z)], axis=-1)

    def contains(self, points: np.ndarray, margin: float | np.ndarray = 0.0) -> np.ndarray:
        """Whether points (..., 2 or 3), seen from above, are in the area widened by `margin`."""
        x, y = points[..., 0], points[..., 1]
        radius = np.hypot(x, y)
        in_ring = (radius >= self.inner_radius - margin) & (radius <= self.outer_radius + margin)
        return in_ring & (x >= -margin)


CATCHING_AREA = CatchingArea()
