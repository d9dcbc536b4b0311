"""How far the parts of many arms are from boxes and spheres: coarse, smooth and cheap enough to observe.

The arm is a string of beads that enclose it. What must be exact is in `contacts`.
"""

import math
from collections.abc import Sequence
from typing import NamedTuple, Self

import numpy as np

from ur10_reach_env.robots.joints import Array
from ur10_reach_env.scene.scene import Body, Scene

TOOL = 6
"""The part that follows the six links."""


class Gaps(NamedTuple):
    """From k obstacles to the b beads of n arms."""

    size: Array
    """In m, (k, b, n). It is negative where the two overlap."""
    direction: Array
    """Unit vectors that point away from the obstacles, (3, k, b, n). Zero inside one."""


class Beads(NamedTuple):
    placement: Array
    """From the columns of the six frames to the beads' centres, (b, 24)."""
    radius: np.ndarray
    """(b, 1)."""
    part: np.ndarray
    """The link that carries each, from 0, or TOOL. Ascending, (b,)."""

    @classmethod
    def of(cls, scene: Scene) -> Self:
        """Without the shoulder, which turns on the spot."""
        capsules = scene.robot.capsules
        parts = [each for each in zip(capsules.link, capsules.ends, capsules.radius, strict=True) if each[0] > 0]
        if scene.tool_radius:
            parts.append((TOOL, np.array([np.zeros(3), scene.tool_offset]), scene.tool_radius))
        beads = [(part, *bead) for part, *capsule in sorted(parts, key=lambda p: p[0]) for bead in _string(*capsule)]
        placement = np.zeros((len(beads), 6, 4))
        for row, (part, centre, _) in zip(placement, beads, strict=True):
            row[min(part, 5)] = *centre, 1
        carriers, _, radii = zip(*beads, strict=True)
        return cls(placement.reshape(-1, 24), np.array(radii, dtype=np.float32)[:, None], np.array(carriers))

    def centres(self, frames: Array) -> Array:
        """(3, b, n), for the (6, n, 4, 4) frames of the links."""
        columns = frames[:, :, :3].transpose(2, 0, 3, 1).reshape(3, 24, -1)
        return (self.placement @ columns).astype(np.float32)

    def gaps(self, centres: Array, middle: Array, half: Array | None = None, rounding: Array | float = 0) -> Gaps:
        """To boxes with a (3, k, 1, n or 1) `middle` and `half` size, or to spheres whose radius is `rounding`."""
        offset = centres[:, None] - middle.astype(np.float32)
        if half is not None:
            half = half.astype(np.float32)
            offset = offset - np.minimum(np.maximum(offset, -half), half)
        length = np.sqrt((offset * offset).sum(axis=0))
        return Gaps(length - self.radius - np.float32(rounding), offset / np.maximum(length, 1e-6))

    def least(self, gaps: Array) -> Array:
        """The smallest of (b, n) gaps for each part, as (n, parts)."""
        return np.stack([gaps[self.part == part].min(axis=0) for part in np.unique(self.part)], axis=1)


def extent(bodies: Sequence[Body]) -> tuple[Array, Array]:
    """Their half sizes and roundings, as `Beads.gaps` takes them."""
    half = [body.half_size * (body.shape == "box") for body in bodies]
    rounding = [body.half_size[0] * (body.shape == "sphere") for body in bodies]
    return np.transpose(half)[..., None, None], np.reshape(rounding, (-1, 1, 1))


def _string(ends: Array, radius: float) -> list[tuple[Array, float]]:
    """The inner beads are a little larger than the capsule, to fill the dents between them."""
    length = math.dist(*ends)
    count = math.ceil(length / (1.2 * radius)) + 1
    larger = math.hypot(radius, length / max(count - 1, 1) / 2)
    return [
        (at, larger if 0 < index < count - 1 else radius)
        for index, at in enumerate(np.linspace(ends[0], ends[1], count))
    ]
