"""The solids that links are made of, each in its link's frame."""

from functools import cache
from pathlib import Path
from typing import Literal, NamedTuple

import numpy as np

from ur10_reach_env.robots.joints import Array

STL_HEADER_BYTES = 84
STL_TRIANGLE = np.dtype([("normal", "<f4", 3), ("corners", "<f4", (3, 3)), ("attribute", "<u2")])


class Rod(NamedTuple):
    """A cylinder has flat ends. A capsule has round ones, and is a sphere where they coincide."""

    kind: Literal["cylinder", "capsule"]
    ends: Array
    """Of the axis, (2, 3)."""
    radius: float

    @property
    def length(self) -> float:
        return float(np.linalg.norm(self.ends[1] - self.ends[0]))


class Mesh(NamedTuple):
    file: Path
    """A binary STL."""
    visual: Path
    """The same in colour, for viewers."""
    pose: Array
    cuts: tuple[float, ...]
    """Where along its own z axis it divides into nearly convex pieces."""

    def pieces(self) -> list[Array]:
        """Triangles in the mesh's own frame, each piece as (n, 3, 3)."""
        triangles = _read(self.file)
        piece = np.digitize(triangles[..., 2].mean(axis=1), self.cuts)
        return [triangles[piece == index] for index in range(len(self.cuts) + 1)]


Shape = Rod | Mesh


@cache
def _read(file: Path) -> Array:
    return np.fromfile(file, STL_TRIANGLE, offset=STL_HEADER_BYTES)["corners"].astype(float)
