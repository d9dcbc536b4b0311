"""How the base stands in the room, whose floor is z = 0 and whose z is up."""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ur10_reach_env.robots.joints import Array
from ur10_reach_env.robots.poses import to_transform

ASKEW_RAD = math.radians(2)
"""Up to this, two mountings count as tilted alike."""


@dataclass(frozen=True)
class Mounting:
    base_pose: tuple[float, ...]
    """x, y, z, roll, pitch and yaw of `base_link` in the room."""

    @cached_property
    def room(self) -> Array:
        """Its pose in `base_link`, (4, 4)."""
        return np.linalg.inv(to_transform(self.base_pose)).astype(float)

    @cached_property
    def upright(self) -> bool:
        return not any(self.base_pose[3:5])

    @cached_property
    def up(self) -> Array:
        """The room's z axis in `base_link`."""
        return to_transform([0, 0, 0, *self.base_pose[3:5], 0])[2, :3]

    @property
    def tilt(self) -> float:
        """Of the base's axis from the vertical, in rad: a quarter turn on a wall, and half a turn on a ceiling."""
        return math.atan2(math.hypot(*self.up[:2]), self.up[2])

    @property
    def downhill(self) -> float:
        """The bearing about the base's axis that leads down most steeply, in rad. It is 0 where none does."""
        return math.atan2(-self.up[1], -self.up[0]) if math.sin(self.tilt) > math.sin(ASKEW_RAD) else 0.0

    @cached_property
    def level(self) -> Array:
        """A frame at the base whose z is up, and toward whose x the base leans, in `base_link`, (4, 4)."""
        bearing = 0 if self.upright else math.atan2(-self.up[1], -self.up[0])
        return to_transform([0, 0, 0, 0, -self.tilt, bearing])

    @cached_property
    def floor(self) -> Array:
        """That frame, lowered to the floor."""
        return self.level @ to_transform([0, 0, -self.base_pose[2], 0, 0, 0])

    def height(self, points: Array) -> Array:
        """Of (..., 3) points of `base_link` above the base. The floor lies `mounting_height` below that."""
        return points[..., 2] if self.upright else np.vecdot(points, self.up)

    def agrees(self, up: Array) -> bool:
        """Whether a base that sees the room's z axis as `up` is tilted alike."""
        return bool(self.up @ up >= math.cos(ASKEW_RAD))
