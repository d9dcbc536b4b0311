"""How far the parts of many arms are from obstacles: coarse, smooth and cheap enough to observe.

The arm is enclosed in collision spheres. What must be exact is in `contacts`.
"""

import math
from typing import NamedTuple, Self

import numpy as np

from ur10_reach_env.robots.joints import Array
from ur10_reach_env.scene.scene import Body, Scene
from ur10_reach_env.scene.solids import Gaps, Solids, packed

MAX_SPHERES = 16
VELOCITY_WINDOW_S = 0.2
"""A sphere's velocity is seen as exactly as two sightings this far apart give it."""
GRID_SPACING_M, MOST_ALONG_AN_EDGE = 0.06, 6
"""Of the grid of spheres that fills a body of the tool."""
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


class CollisionSpheres(NamedTuple):
    placement: Array
    """From the columns of the six frames to the spheres' centres, (b, 24)."""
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
        spheres = [
            (part, *sphere) for part, *capsule in sorted(parts, key=lambda p: p[0]) for sphere in _chain(*capsule)
        ]
        spheres += [(5, *sphere) for body in scene.tool_bodies for sphere in _grid(body)]
        placement = np.zeros((len(spheres), 6, 4))
        for row, (part, centre, _) in zip(placement, spheres, strict=True):
            row[part] = *centre, 1
        carriers, _, radii = zip(*spheres, strict=True)
        return cls(placement.reshape(-1, 24), np.array(radii, dtype=np.float32)[:, None], np.array(carriers))

    def centres(self, frames: Array) -> Array:
        """(3, b, n), for the (6, n, 4, 4) frames of the links."""
        columns = frames[:, :, :3].transpose(2, 0, 3, 1).reshape(3, 24, -1)
        return (self.placement @ columns).astype(np.float32)

    def gaps(self, centres: Array, solids: Solids, within: float | None = None) -> Gaps:
        """From the spheres' surfaces. With `within`, to the solids that are `near`."""
        size, direction = solids.gaps(centres) if within is None else solids.near(centres, within + self.radius.max())
        return Gaps(size - self.radius, direction)

    def passing(self, centres: Array, spheres: Spheres, within: float = 0) -> tuple[Gaps, Array]:
        """To moving spheres where they come nearest to each of these `within` so many seconds, and when, (k, b, n)."""
        middle, velocity = (packed(each.T[:, :, None]) for each in spheres[:2])
        radius = np.where(spheres.radius > 0, spheres.radius, -ABSENT_M).T[:, None]
        if not within:
            return self.gaps(centres, Solids(middle, rounding=radius)), radius * 0
        per_metre = velocity / ((velocity * velocity).sum(axis=0) + 1e-6)
        time = np.minimum(np.maximum(((centres[:, None] - middle) * per_metre).sum(axis=0), 0), within)
        return self.gaps(centres, Solids(middle + velocity * time, rounding=radius)), time

    def least(self, gaps: Array) -> Array:
        """The smallest of (b, n) gaps for each part, as (n, parts)."""
        return np.stack([gaps[self.part == part].min(axis=0) for part in np.unique(self.part)], axis=1)


def _grid(body: Body) -> list[tuple[Array, float]]:
    """Each sphere encloses one cell of the box around the body. A cylinder is cut into discs."""
    half = body.half_size
    if body.shape == "sphere":
        return [(body.pose[:3, 3], half[0])]
    counts = np.minimum(np.ceil(2 * half / GRID_SPACING_M), MOST_ALONG_AN_EDGE).astype(int)
    in_discs = body.shape == "cylinder" and half[0] <= GRID_SPACING_M
    if in_discs:
        counts[:2] = 1
    cell = half / counts
    centres = (2 * np.indices(counts.tolist()).reshape(3, -1).T + 1) * cell - half
    return [(body.pose[:3] @ [*centre, 1], math.hypot(*cell[1:] if in_discs else cell)) for centre in centres]


def _chain(ends: Array, radius: float) -> list[tuple[Array, float]]:
    """The inner spheres are a little larger than the capsule, to fill the dents between them."""
    length = math.dist(*ends)
    count = math.ceil(length / (1.2 * radius)) + 1
    larger = math.hypot(radius, length / max(count - 1, 1) / 2)
    return [
        (at, larger if 0 < index < count - 1 else radius)
        for index, at in enumerate(np.linspace(ends[0], ends[1], count))
    ]
