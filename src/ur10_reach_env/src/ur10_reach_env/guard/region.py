"""Where a policy can be sent."""

import math
from typing import NamedTuple, Self

import numpy as np

from ur10_reach_env.robots.joints import Array

# How far a policy is trusted beyond the targets of its training, in m. Outward, the arm is stretched already.
OUTWARD, INWARD, UPWARD = 0.03, 0.15, 0.2
BESIDE = 0.05
"""On every side, for targets that do not go all round the base."""
FURTHER_TILT_RAD = 0.3
UP = np.array([0.0, 0, 1])


class Region(NamedTuple):
    """In m of `base_link`. Without a box, it is the same all round the base and goes down to the floor."""

    farthest: float
    """From the origin."""
    innermost: float
    """From the z axis."""
    highest: float
    tilt: float
    """Of the tool's z axis from straight down, in rad."""
    box: Array | None = None
    """Its lowest and its highest corner, (2, 3)."""
    up: Array = UP
    """The room's z axis."""

    @classmethod
    def around(cls, targets: Array, rotations: Array | None = None, all_round: bool = True, up: Array = UP) -> Self:
        """For a policy that was trained on targets like these, (n, 3), and on (m, 3, 3) orientations like these."""
        x, y, z = targets.T
        farthest = np.linalg.norm(targets, axis=1).max()
        tilt = math.pi if rotations is None else _tilt(rotations, up).max() + FURTHER_TILT_RAD
        box = None if all_round else np.array([targets.min(axis=0) - BESIDE, targets.max(axis=0) + BESIDE])
        return cls(farthest + OUTWARD, np.hypot(x, y).min() - INWARD, z.max() + UPWARD, tilt, box, up)

    def objection(self, target: Array, rotation: Array | None = None) -> str:
        """Empty for a target inside."""
        if self.box is not None and (outside := (target < self.box[0]) | (target > self.box[1])).any():
            low, high = self.box[:, axis := outside.argmax()]
            return f"its {'xyz'[axis]} is not between {low:.2f} and {high:.2f} m"
        if np.linalg.norm(target) > self.farthest:
            return f"over {self.farthest:.2f} m from the base"
        if np.hypot(*target[:2]) < self.innermost:
            return f"within {self.innermost:.2f} m of the base's axis"
        if target[2] > self.highest:
            return f"over {self.highest:.2f} m above the base"
        if rotation is not None and _tilt(rotation, self.up) > self.tilt:
            return f"its z axis is over {math.degrees(self.tilt):.0f} degrees from straight down"
        return ""

    def drawn_in(self, target: Array, most: float) -> Array:
        """A target that is up to `most` too far out, moved in to where the training's were."""
        distance, trained = np.linalg.norm(target), self.farthest - OUTWARD
        return target * (trained / distance) if trained < distance <= trained + most else target


def _tilt(rotation: Array, up: Array) -> Array:
    return np.arccos(np.clip(-rotation[..., 2] @ up, -1, 1))
