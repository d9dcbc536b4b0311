"""The robot in UR's colours, and in the solids that SDF and URDF have: neither knows a capsule."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from ur10_reach_env.robots.joints import Array
from ur10_reach_env.robots.poses import along
from ur10_reach_env.robots.shapes import Mesh, Rod
from ur10_reach_env.scene.bodies import Body
from ur10_reach_env.scene.cup import WALL_M
from ur10_reach_env.scene.scene import Scene

Colour = Sequence[float]
BLUE: Colour = (0.45, 0.68, 0.86, 1)
STEEL: Colour = (0.8, 0.82, 0.84, 1)
HOUSING: Colour = (0.52, 0.55, 0.59, 1)
TOOL: Colour = (0.25, 0.27, 0.3, 1)
FINGER: Colour = (0.5, 0.53, 0.58, 1)
CUP: Colour = (0.12, 0.42, 0.75, 0.35)
"""Translucent, so that the ball shows in it."""
CAP_SHARE = 0.2
CAPPED_ENDS = {(1, 0): 1, (2, 0): 1, (2, 2): 1, (3, 2): 0, (4, 0): 1, (5, 0): 0}
"""For a link and one of its shapes, the end that has a blue cap."""
TUBES = {(2, 1), (3, 1), (6, 0)}


class Solid(NamedTuple):
    geometry: str
    size: dict[str, ArrayLike]
    """Under SDF's names."""
    pose: Array
    colour: Colour | None = None


def link_solids(scene: Scene) -> list[tuple[list[Solid], list[Solid]]]:
    """What collides and what is seen, of the base and of each of the six links."""
    links = []
    for joints, shapes in enumerate(scene.robot.shapes):
        collisions, visuals = [], []
        for piece, shape in enumerate(shapes):
            if isinstance(shape, Mesh):
                collisions.append(Solid("mesh", {"uri": f"file://{shape.file}"}, shape.pose))
                visuals.append(Solid("mesh", {"uri": f"file://{shape.visual}"}, shape.pose))
            else:
                collisions += _solids(shape)
                visuals += [solid for part in painted(shape, joints, piece) for solid in _solids(*part)]
        links.append((collisions, visuals))
    return links


def tool_solids(scene: Scene) -> list[Solid]:
    """As the arm and its surroundings meet it."""
    return [*_rod(scene), *_in_tool_colour(scene.tool_bodies)]


def tool_looks(scene: Scene) -> list[Solid]:
    """As the eye and a ball meet it: a cup is hollow, and fingers that move are no part of it."""
    bodies = _in_tool_colour(rigid_tool_bodies(scene))
    if not scene.cup:
        return [*_rod(scene), *bodies]
    return [
        *_solids(cup_bottom(scene), TOOL),
        *(Solid("box", {"size": scene.cup.stave_size}, at, CUP) for at in scene.cup.stave_poses),
        *bodies,
    ]


def rigid_tool_bodies(scene: Scene) -> list[Body]:
    """Where things touch, a gripper's fingers move, and take the place of the box around them."""
    around_fingers = scene.gripper.around_fingers if scene.gripper and scene.touches else None
    return [body for body in scene.tool_bodies if body is not around_fingers]


def body_solid(body: Body) -> Solid:
    radius, _, half_length = body.half_size
    sizes: dict[str, dict[str, ArrayLike]] = {
        "box": {"size": body.size},
        "cylinder": {"radius": radius, "length": 2 * half_length},
        "sphere": {"radius": radius},
    }
    return Solid(body.shape, sizes[body.shape], body.pose, body.colour)


def cup_bottom(scene: Scene) -> Rod:
    return Rod("cylinder", np.array([(0, 0, 0), (0, 0, WALL_M)]), scene.tool_radius)


def painted(rod: Rod, joints: int, piece: int) -> list[tuple[Rod, Colour]]:
    """A shape of the link that `joints` joints move: a steel tube, or a grey housing with or without a blue cap."""
    if (end := CAPPED_ENDS.get((joints, piece))) is None:
        return [(rod, STEEL if (joints, piece) in TUBES else HOUSING)]
    top, bottom = rod.ends[end], rod.ends[1 - end]
    seam = top + CAP_SHARE * (bottom - top)
    return [(rod._replace(ends=np.array([bottom, seam])), HOUSING), (rod._replace(ends=np.array([seam, top])), BLUE)]


def text(values: ArrayLike) -> str:
    """As both formats write a value or a vector."""
    return " ".join(map(str, np.ravel(values)))


def _rod(scene: Scene) -> list[Solid]:
    return _solids(scene.tool_rod, TOOL) if scene.tool_rod else []


def _in_tool_colour(bodies: Sequence[Body]) -> list[Solid]:
    return [body_solid(body)._replace(colour=TOOL) for body in bodies]


def _solids(rod: Rod, colour: Colour | None = None) -> list[Solid]:
    ends = np.unique(rod.ends, axis=0) if rod.kind == "capsule" else ()
    spheres = [Solid("sphere", {"radius": rod.radius}, along(np.array([end, end])), colour) for end in ends]
    cylinder = Solid("cylinder", {"radius": rod.radius, "length": rod.length}, along(rod.ends), colour)
    return [cylinder, *spheres] if rod.length > 1e-6 else spheres
