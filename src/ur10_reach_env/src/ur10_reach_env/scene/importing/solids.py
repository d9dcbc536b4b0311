"""What the readers find: primitives and meshes, each with a name and a pose in a frame."""

import math
from dataclasses import dataclass, field
from itertools import product
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ur10_reach_env.robots.joints import Array
from ur10_reach_env.robots.poses import shift
from ur10_reach_env.scene.bodies import SIZES, BodyShape, half_size_of

ROOM, BASE, TOOL = "room", "base_link", "tool0"
CORNERS = np.array(list(product((-1, 1), repeat=3)))
THINNEST_M = 0.001


class Primitive(NamedTuple):
    name: str
    shape: BodyShape
    size: Array
    """As a `Body` has it."""
    pose: Array
    frame: str = ROOM

    @property
    def half_size(self) -> Array:
        return half_size_of(self.shape, self.size)

    @property
    def points(self) -> Array:
        """In its own frame. Their convex hull encloses it."""
        return CORNERS * self.half_size

    def contains(self, points: Array) -> NDArray[np.bool_]:
        shares = np.abs((points - self.pose[:3, 3]) @ self.pose[:3, :3]) / self.half_size
        round_axes = {"box": 0, "cylinder": 2, "sphere": 3}[self.shape]
        return (shares.max(axis=1) <= 1) & (np.linalg.norm(shares[:, :round_axes], axis=1) <= 1)


class Mesh(NamedTuple):
    name: str
    triangles: Array
    """(n, 3, 3), in m."""
    pose: Array
    frame: str = ROOM

    @property
    def points(self) -> Array:
        return self.triangles.reshape(-1, 3)


Solid = Primitive | Mesh


@dataclass
class Found:
    """What one file tells, or several."""

    solids: list[Solid] = field(default_factory=list)
    settings: dict[str, Any] = field(default_factory=dict)
    """Other keys of the cell."""
    notes: list[str] = field(default_factory=list)
    """Sentences on what was left out or assumed."""


def primitive(name: str, shape: Any, size: ArrayLike, pose: Array, frame: str = ROOM) -> Primitive:
    """From numbers in a file. People draw a sheet as a box with no thickness."""
    size, count = np.array(size, dtype=float), math.prod(SIZES[shape])
    if size.shape != (count,) or not (np.isfinite(size) & (size >= 0)).all():
        raise ValueError(f"the {shape} '{name}' needs {count} dimensions, none of them negative, not {size.tolist()}")
    return Primitive(name, shape, np.maximum(size, THINNEST_M), pose, frame)


def box_around(name: str, points: Array, margin: float) -> Primitive:
    low, high = points.min(axis=0) - margin, points.max(axis=0) + margin
    return primitive(name, "box", high - low, shift((low + high) / 2))


def hull(points: Array) -> Array:
    """Those of three or more points that span their convex hull, which may be flat."""
    from scipy.spatial import ConvexHull  # A description with only the arm is spared its import.

    points = np.vstack([points, points[0]])
    return points[ConvexHull(points, qhull_options="QJ").vertices]


def moved(points: Array, poses: Array) -> Array:
    """(n, 3) points by one pose or by many, (..., n, 3)."""
    return points @ poses[..., :3, :3].mT + poses[..., None, :3, 3]
