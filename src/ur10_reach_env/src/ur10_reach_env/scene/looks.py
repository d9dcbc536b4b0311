"""The colours of a robot that has no meshes, and its shapes for viewers that know no capsule."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from ur10_reach_env.robots.joints import Array
from ur10_reach_env.robots.poses import along
from ur10_reach_env.robots.shapes import Rod

Colour = tuple[float, float, float, float]
BLUE: Colour = (0.49, 0.68, 0.82, 1)
STEEL: Colour = (0.8, 0.82, 0.84, 1)
HOUSING: Colour = (0.5, 0.53, 0.57, 1)
TOOL: Colour = (0.22, 0.24, 0.27, 1)
CAP_SHARE = 0.2


class Primitive(NamedTuple):
    """A cylinder along its pose's z axis, or without a length a sphere."""

    pose: Array
    radius: float
    length: float


def primitives(rod: Rod) -> Iterator[Primitive]:
    if rod.length > 1e-6:
        yield Primitive(along(rod.ends), rod.radius, rod.length)
    for end in np.unique(rod.ends, axis=0) if rod.kind == "capsule" else ():
        yield Primitive(along(np.array([end, end])), rod.radius, 0)


def painted(rod: Rod, joints: int, piece: int) -> list[tuple[Rod, Colour]]:
    """A shape of the link that `joints` joints move, as UR paints it: steel tubes, and grey housings with blue caps."""
    capped_end = {(1, 0): 1, (2, 0): 1, (2, 2): 1, (3, 2): 0, (4, 0): 1, (5, 0): 0}.get((joints, piece))
    if capped_end is None:
        return [(rod, STEEL if joints == 6 or (joints in (2, 3) and piece == 1) else HOUSING)]
    top, bottom = rod.ends[capped_end], rod.ends[1 - capped_end]
    seam = top + CAP_SHARE * (bottom - top)
    return [(rod._replace(ends=np.array([bottom, seam])), HOUSING), (rod._replace(ends=np.array([seam, top])), BLUE)]
