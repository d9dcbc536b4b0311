"""How far the parts of many arms are from boxes and spheres: coarse, smooth and cheap enough to observe.

The arm is a string of beads that enclose it. What must be exact is in `contacts`.
"""

import math
from collections.abc import Sequence
from typing import NamedTuple, Self

import numpy as np

from ur10_reach_env.robots.joints import Array
from ur10_reach_env.scene.scene import Body, Scene

MAX_SPHERES = 16
VELOCITY_WINDOW_S = 0.2
"""A sphere's velocity is seen as exactly as two sightings this far apart give it."""
POINT = np.zeros(1)
ABSENT_M = 100
"""An absent sphere counts as this much farther away."""


class Spheres(NamedTuple):
    """k moving obstacles for each of n arms, in `base_link`. One with a radius of 0 is absent."""

    position: Array
    """Of the centres, (n, k, 3)."""
    velocity: Array
    """(n, k, 3)."""
    radius: Array
    """(n, k)."""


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
    """The link that carries each, from 0. The tool belongs to the last. Ascending, (b,)."""

    @classmethod
    def of(cls, scene: Scene) -> Self:
        """Without the shoulder, which turns on the spot."""
        capsules = scene.robot.capsules
        parts = [each for each in zip(capsules.link, capsules.ends, capsules.radius, strict=True) if each[0] > 0]
        if scene.tool_radius:
            parts.append((5, np.array([np.zeros(3), scene.tool_offset]), scene.tool_radius))
        beads = [(part, *bead) for part, *capsule in sorted(parts, key=lambda p: p[0]) for bead in _string(*capsule)]
        placement = np.zeros((len(beads), 6, 4))
        for row, (part, centre, _) in zip(placement, beads, strict=True):
            row[part] = *centre, 1
        carriers, _, radii = zip(*beads, strict=True)
        return cls(placement.reshape(-1, 24), np.array(radii, dtype=np.float32)[:, None], np.array(carriers))

    def centres(self, frames: Array) -> Array:
        """(3, b, n), for the (6, n, 4, 4) frames of the links."""
        columns = frames[:, :, :3].transpose(2, 0, 3, 1).reshape(3, 24, -1)
        return (self.placement @ columns).astype(np.float32)

    def gaps(self, centres: Array, middle: np.ndarray, half: Array | None = None, rounding: Array = POINT) -> Gaps:
        """`gaps_between`, from the beads' surfaces."""
        size, direction = gaps_between(centres, middle, half, rounding)
        return Gaps(size - self.radius, direction)

    def passing(self, centres: Array, spheres: Spheres, within: float = 0) -> tuple[Gaps, Array]:
        """To the spheres where they come nearest to each bead `within` so many seconds, and when that is, (k, b, n)."""
        middle, velocity = (_packed(each.T[:, :, None]) for each in spheres[:2])
        radius = np.where(spheres.radius > 0, spheres.radius, -ABSENT_M).T[:, None]
        if not within:
            return self.gaps(centres, middle, None, radius), radius * 0
        per_metre = velocity / ((velocity * velocity).sum(axis=0) + 1e-6)
        time = np.minimum(np.maximum(((centres[:, None] - middle) * per_metre).sum(axis=0), 0), within)
        return self.gaps(centres, middle + velocity * time, None, radius), time

    def least(self, gaps: Array) -> Array:
        """The smallest of (b, n) gaps for each part, as (n, parts)."""
        return np.stack([gaps[self.part == part].min(axis=0) for part in np.unique(self.part)], axis=1)


def gaps_between(points: Array, middle: np.ndarray, half: Array | None, rounding: Array) -> Gaps:
    """From (3, b, n) points to boxes of a (3, k, 1, n or 1) `middle` and `half` size, or `rounding`-sized spheres."""
    offset = points[:, None] - _packed(middle)
    if half is not None:
        half = half.astype(np.float32)
        offset = offset - np.minimum(np.maximum(offset, -half), half)
    length = np.sqrt((offset * offset).sum(axis=0))
    return Gaps(length - _packed(rounding), offset / np.maximum(length, 1e-6))


def extent(bodies: Sequence[Body]) -> tuple[Array, Array]:
    """Their half sizes and roundings, as `Beads.gaps` takes them."""
    half = [body.half_size * (body.shape == "box") for body in bodies]
    rounding = [body.half_size[0] * (body.shape == "sphere") for body in bodies]
    return np.transpose(half)[..., None, None], np.reshape(rounding, (-1, 1, 1))


def _packed(values: Array) -> Array:
    """With the arms side by side in memory. Results inherit that, and sums over the other axes are ten times faster."""
    return values.astype(np.float32, order="C")


def _string(ends: Array, radius: float) -> list[tuple[Array, float]]:
    """The inner beads are a little larger than the capsule, to fill the dents between them."""
    length = math.dist(*ends)
    count = math.ceil(length / (1.2 * radius)) + 1
    larger = math.hypot(radius, length / max(count - 1, 1) / 2)
    return [
        (at, larger if 0 < index < count - 1 else radius)
        for index, at in enumerate(np.linspace(ends[0], ends[1], count))
    ]
