"""A cup's shape, in `tool0`. Both simulators build it from the same staves."""

from typing import NamedTuple

import numpy as np

from ur10_reach_env.robots.joints import Array
from ur10_reach_env.robots.poses import to_transform

WALL_M = 0.005
STAVES = 16


class Cup(NamedTuple):
    """It stands on the flange, and opens along z."""

    radius: float
    """Inside, in m."""
    depth: float

    @property
    def height(self) -> float:
        """Of the mouth above the flange."""
        return WALL_M + self.depth

    @property
    def stave_size(self) -> Array:
        """The edges of each of the boxes that make the wall."""
        return np.array([WALL_M, 2 * (self.radius + WALL_M) * np.tan(np.pi / STAVES), self.height])

    @property
    def stave_poses(self) -> list[Array]:
        middle, angles = self.radius + WALL_M / 2, np.arange(STAVES) * (2 * np.pi / STAVES)
        return [to_transform([middle * np.cos(a), middle * np.sin(a), self.height / 2, 0, 0, a]) for a in angles]

    def distance(self, points: Array) -> Array:
        """From (..., 3) points to the wall or the bottom, taken as round."""
        out, z = np.hypot(points[..., 0], points[..., 1]), points[..., 2]
        beside, under = np.maximum(out - self.radius - WALL_M, 0), np.maximum(-z, 0)
        wall = np.hypot(np.maximum(self.radius - out, beside), np.maximum(z - self.height, under))
        return np.minimum(wall, np.hypot(beside, np.maximum(z - WALL_M, under)))

    def holds(self, points: Array) -> np.ndarray:
        """Which of (..., 3) points are inside."""
        z = points[..., 2]
        return (np.hypot(points[..., 0], points[..., 1]) < self.radius) & (z > WALL_M) & (z < self.height)


def seen_from(poses: Array, points: Array) -> Array:
    """(..., 3) points in the frames of (..., 4, 4) poses."""
    return np.vecdot(poses[..., :3, :3].mT, (points - poses[..., :3, 3])[..., None, :])
