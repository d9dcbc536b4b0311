"""The solid parts of a scene, and which of them can touch."""

from typing import NamedTuple

from ur10_reach_env.robots.shapes import Mesh, Shape
from ur10_reach_env.scene.bodies import Body
from ur10_reach_env.scene.scene import Scene

LINK_WORDS = ("the base", "the shoulder", "the upper arm", "the forearm", "wrist 1", "wrist 2", "wrist 3")
FLOOR, TOOL = "the floor", "the tool"
NEIGHBOURS = {
    ("the base", "the upper arm"),
    ("the forearm", "wrist 2"),
    ("the forearm", "wrist 3"),
    ("wrist 1", TOOL),
}
"""These are built as little as 2 cm apart, and only short levers move them."""
TABLE_TOP_M = 0.001


class Part(NamedTuple):
    """One convex solid."""

    name: str
    """In words. The parts of a link share it."""
    joints: int
    """How many joints move it."""
    solid: Shape | Body | None
    """None for the floor."""
    piece: int = 0
    """Which of its link's parts it is: 0 is the housing at the joint."""

    @property
    def of_the_robot(self) -> bool:
        return self.joints > 0 or not isinstance(self.solid, Body | None)


class Pair(NamedTuple):
    """Two parts that can touch, as indices into `parts_of`. More joints move the second than the first."""

    first: int
    second: int
    built_close: bool
    """Whether they are near each other by design, so that no clearance can be asked of them."""


def parts_of(scene: Scene) -> list[Part]:
    """The floor, the obstacles, the links from base to wrist, and the tool. MuJoCo's geoms have this order."""
    parts = [Part(FLOOR, 0, None), *(Part(body.name, 0, body) for body in scene.obstacles)]
    for joints, shapes in enumerate(scene.robot.shapes):
        solids = [shape for shape in shapes for _ in range(len(shape.cuts) + 1 if isinstance(shape, Mesh) else 1)]
        parts += [Part(LINK_WORDS[joints], joints, solid, piece) for piece, solid in enumerate(solids)]
    return parts + [Part(TOOL, 6, shape) for shape in scene.tool]


def pairs_of(scene: Scene) -> list[Pair]:
    parts = list(enumerate(parts_of(scene)))
    moving = parts[1 + len(scene.obstacles) :]
    return [Pair(i, j, _built_close(a, b, scene)) for i, a in parts for j, b in moving if _can_touch(a, b, scene)]


def tool_meets_wrist(scene: Scene) -> bool:
    """Whether the tool is checked against wrist 1. The round end of a thicker one would always seem to touch it."""
    return scene.cell.tool_shape == "cylinder" or scene.tool_radius < 0.6 * scene.robot.lengths[5]


def _can_touch(a: Part, b: Part, scene: Scene) -> bool:
    if not a.of_the_robot:
        return b.joints > (1 if a.solid is None and scene.mounting.upright else 0)  # Its turn lowers nothing.
    if a.joints == 0 and _is_shoulder_housing(b):
        return False  # It circles the base at one distance.
    if a.joints == 4:
        return b.name == TOOL and tool_meets_wrist(scene)
    return b.joints - a.joints > 1  # Links that share a joint cannot meet.


def _built_close(a: Part, b: Part, scene: Scene) -> bool:
    if a.of_the_robot:
        return (a.name, b.name) in NEIGHBOURS
    under_the_base = a.solid.corners[1, 2] <= TABLE_TOP_M if isinstance(a.solid, Body) else scene.mounting.upright
    return under_the_base and (b.joints == 1 or _is_shoulder_housing(b))


def _is_shoulder_housing(part: Part) -> bool:
    return part.joints == 2 and part.piece == 0
