"""Many bodies as arrays, for their distances to many points at once."""

from collections.abc import Sequence
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from ur10_reach_env.robots.joints import Array
from ur10_reach_env.scene.bodies import Body

TINY_M = 1e-6
MANY = 48
"""From so many solids on, it pays to rule out those that are far from a point."""
FAR_M = 100


class Gaps(NamedTuple):
    """From k obstacles to b points of n arms."""

    size: Array
    """In m, (k, b, n). It is negative where the two overlap."""
    direction: Array
    """Unit vectors that point away from the obstacles, (3, k, b, n). Zero inside one."""


class Solids(NamedTuple):
    """Each of k solids is a box, widened by a disc about its z axis and then by a ball. Any of these may be a point."""

    middle: np.ndarray
    """(3, k, 1, n or 1)."""
    half: Array | None = None
    """Of the box's edges, (3, k, 1, 1)."""
    rounding: Array = np.zeros(1)
    """The ball's radius, (k, 1, n or 1)."""
    disc: Array | None = None
    """Its radius, (k, 1, 1). None if there is no cylinder."""
    rotation: Array | None = None
    """(k, 3, 3). None if no body is turned."""

    @classmethod
    def of(cls, bodies: Sequence[Body]) -> Self:
        vectors = np.reshape([[*body.position, *body.half_size] for body in bodies], (-1, 2, 3))
        middle, half = vectors.transpose(1, 2, 0)[..., None, None]
        sphere, cylinder = (
            np.reshape([body.shape == shape for body in bodies], (-1, 1, 1)) for shape in ("sphere", "cylinder")
        )
        rounding, disc = half[0] * sphere, half[0] * cylinder
        rotation = np.array([body.pose[:3, :3] for body in bodies]) if any(body.turned for body in bodies) else None
        box = half - rounding - np.stack([disc, disc, 0 * disc])
        return cls(middle, box, rounding, disc if disc.any() else None, rotation)

    def gaps(self, points: Array) -> Gaps:
        """To (3, b, n) points."""
        offset = self._offsets(points)
        length = np.sqrt((offset * offset).sum(axis=0))
        if self.rotation is not None:
            offset = _rotated(packed(self.rotation), offset)
        return Gaps(length - packed(self.rounding), offset / np.maximum(length, TINY_M))

    def near(self, points: np.ndarray, within: float) -> Gaps:
        """Like `gaps`, but a solid that is farther from a point than `within` may be left out, and rows name none."""
        if self.middle.shape[1] < MANY or not isinstance(points, np.ndarray):  # A traced array has no values to go by.
            return self.gaps(points)
        flat = packed(points.reshape(3, -1))
        point, solid = self._candidates(flat, within)
        pairs = Solids(
            self.middle.take(solid, 1) - flat.take(point, 1)[..., None, None],
            None if self.half is None else self.half.take(solid, 1),
            self.rounding[solid],
            None if self.disc is None else self.disc[solid],
            None if self.rotation is None else self.rotation[solid],
        ).gaps(np.zeros((3, 1, 1), np.float32))
        row = np.arange(len(point)) - np.searchsorted(point, point)
        size = np.full((row.max(initial=0) + 1, flat.shape[1]), FAR_M, np.float32)
        direction = np.zeros((3, *size.shape), np.float32)
        size[row, point], direction[:, row, point] = pairs.size.ravel(), pairs.direction[..., 0, 0]
        return Gaps(size.reshape(-1, *points.shape[1:]), direction.reshape(3, -1, *points.shape[1:]))

    def crossed(self, start: Array, end: Array) -> NDArray[np.bool_]:
        """Which boxes and cylinders each of n straight lines between (n, 3) points passes through, (k, n)."""
        assert self.half is not None
        origin, line, half = start.T[:, None, None] - self.middle, (end - start).T[:, None, None], self.half
        if self.rotation is not None:
            origin, line = _rotated(self.rotation.mT, origin), _rotated(self.rotation.mT, line)
        if self.disc is not None:
            half = half + np.stack([self.disc, self.disc, 0 * self.disc])
        with np.errstate(divide="ignore", invalid="ignore"):
            low, high = (-half - origin) / line, (half - origin) / line
            enters = np.maximum(np.minimum(low, high).max(axis=0), 0)
            leaves = np.minimum(np.maximum(low, high).min(axis=0), 1)
            through = enters < leaves
            if self.disc is not None:  # A cylinder is met where the line, within its box, is nearest to the axis.
                nearest = -(origin[:2] * line[:2]).sum(axis=0) / ((line[:2] ** 2).sum(axis=0) + TINY_M**2)
                aside = np.hypot(*(origin[:2] + np.clip(nearest, enters, leaves) * line[:2]))
                through &= (self.disc == 0) | (aside < self.disc)
        return through[:, 0]

    def _candidates(self, points: Array, within: float) -> tuple[np.ndarray, np.ndarray]:
        """Pairs of indices, sorted by the first: each of (3, m) points that is this near a solid's bounding sphere."""
        assert self.half is not None
        middle, disc = self.middle[..., 0, 0], 0 if self.disc is None else self.disc
        radius = (np.linalg.norm(self.half, axis=0) + disc + self.rounding).ravel() + within
        # |point - middle|² < radius², with all pairs in one matrix product.
        left, right = np.vstack([points, (points**2).sum(axis=0)]), np.vstack([-2 * middle, np.ones_like(radius)])
        inside = left.T @ packed(right) < packed(radius**2 - (middle**2).sum(axis=0))
        return np.divmod(np.flatnonzero(inside), len(radius))

    def _offsets(self, points: Array) -> Array:
        """From each solid without its ball, along its own axes, (3, k, b, n)."""
        offset = points[:, None] - packed(self.middle)
        if self.rotation is not None:
            offset = _rotated(packed(self.rotation.mT), offset)
        if self.half is not None:
            half = self.half.astype(np.float32)
            offset = offset - np.minimum(np.maximum(offset, -half), half)
        if self.disc is not None:
            x, y, z = offset
            outside = np.maximum(1 - packed(self.disc) / np.maximum(np.sqrt(x * x + y * y), TINY_M), 0)
            offset = np.stack([x * outside, y * outside, z])
        return offset


def packed(values: Array) -> Array:
    """With the arms side by side in memory. Results inherit that, and sums over the other axes are ten times faster."""
    return values.astype(np.float32, order="C")


def _rotated(rotation: Array, vectors: Array) -> Array:
    """(3, k or 1, b, n) vectors, by (k, 3, 3) rotations."""
    _, count, points, arms = vectors.shape
    rotated = rotation @ vectors.swapaxes(0, 1).reshape(count, 3, points * arms)
    return rotated.reshape(len(rotation), 3, points, arms).swapaxes(0, 1)
