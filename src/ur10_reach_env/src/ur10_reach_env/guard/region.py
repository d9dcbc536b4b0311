"""Where a policy can be sent."""

import math
from typing import NamedTuple, Self

import numpy as np

from ur10_reach_env.robots.joints import Array

# How far a policy is trusted beyond the targets of its training, in m. Outward, the arm is stretched already.
OUTWARD, INWARD, UPWARD = 0.03, 0.15, 0.2
FURTHER_TILT_RAD = 0.3


class Region(NamedTuple):
    """The same all round the base, in m of `base_link`. Downward, the floor is the limit."""

    farthest: float
    """From the origin."""
    innermost: float
    """From the z axis."""
    highest: float
    tilt: float
    """Of the tool's z axis from straight down, in rad."""

    @classmethod
    def around(cls, targets: Array, rotations: Array | None = None) -> Self:
        """For a policy that was trained on targets like these, (n, 3), and on (m, 3, 3) orientations like these."""
        x, y, z = targets.T
        farthest = np.linalg.norm(targets, axis=1).max()
        tilt = math.pi if rotations is None else max(map(_tilt, rotations), default=math.pi) + FURTHER_TILT_RAD
        return cls(farthest + OUTWARD, np.hypot(x, y).min() - INWARD, z.max() + UPWARD, tilt)

    def objection(self, target: Array, rotation: Array | None = None) -> str:
        """Empty for a target inside."""
        if np.linalg.norm(target) > self.farthest:
            return f"over {self.farthest:.2f} m from the base"
        if np.hypot(*target[:2]) < self.innermost:
            return f"within {self.innermost:.2f} m of the base's axis"
        if target[2] > self.highest:
            return f"over {self.highest:.2f} m above the base"
        if rotation is not None and _tilt(rotation) > self.tilt:
            return f"its z axis is over {math.degrees(self.tilt):.0f} degrees from straight down"
        return ""

    def drawn_in(self, target: Array, most: float) -> Array:
        """A target that is up to `most` too far out, moved in to where the training's were."""
        distance, trained = np.linalg.norm(target), self.farthest - OUTWARD
        return target * (trained / distance) if trained < distance <= trained + most else target


def _tilt(rotation: Array) -> float:
    return math.atan2(math.hypot(*rotation[:2, 2]), -rotation[2, 2])
