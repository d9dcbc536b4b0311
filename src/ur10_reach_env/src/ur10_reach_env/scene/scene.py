"""The one description that both simulators, the guard, pictures and RViz read."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Literal, Self

import numpy as np

from rl_base.settings import unknown
from ur10_reach_env.robots.joints import Array
from ur10_reach_env.robots.model import Robot, load_robot, with_payload
from ur10_reach_env.robots.shapes import Rod
from ur10_reach_env.scene.bodies import BALL, TARGET, Body
from ur10_reach_env.scene.cell import Cell, CellBody
from ur10_reach_env.scene.cup import WALL_M, Cup
from ur10_reach_env.scene.grippers import GRIPPERS, Gripper
from ur10_reach_env.scene.mounting import Mounting
from ur10_reach_env.scene.solids import Solids

__all__ = ["Body", "Scene"]
TOOL_NAME, FLOOR_NAME = "tool", "floor"


@dataclass(frozen=True)
class Scene:
    """A cell, and the bodies that a task adds to it. Positions are in `base_link`."""

    cell: Cell
    bodies: tuple[Body, ...] = ()
    contacts: tuple[tuple[str, str], ...] = ()
    """The pairs that may touch, by the bodies' names, "tool" and "floor". Any other contact is a collision."""

    def __post_init__(self) -> None:
        names = Counter(body.name for body in (*self._of_the_cell, *self.bodies))
        if twice := [name for name, count in names.items() if count > 1]:
            raise ValueError(f"the scene has two bodies named '{twice[0]}'")
        known = (
            [TOOL_NAME, FLOOR_NAME, *(body.name for body in (*self.obstacles, *self.objects))] if self.touches else []
        )
        if len(set(known)) < len(known):
            raise ValueError(f"where things touch, no body can be named '{TOOL_NAME}' or '{FLOOR_NAME}'")
        for name in {name for pair in self.contacts for name in pair} - set(known):
            raise unknown("body among the contacts", name, known)
        if self.ball and (self.touches or self.ball.shape != "sphere"):
            raise ValueError("the ball for a cup is a sphere, and the only thing in its scene that touches anything")
        if bouncing := [body.name for body in self.objects if body.restitution]:
            raise ValueError(f"'{bouncing[0]}' has a restitution, which only the ball for a cup can")
        if (self.ball or self.objects) and not self.mounting.upright:
            raise ValueError("a scene with a free body needs an upright arm, with no roll or pitch in its base_pose")

    @classmethod
    def of(cls, cell: Cell, bodies: Iterable[Body] = (), contacts: Iterable[Sequence[str]] = ()) -> Self:
        """`cell` may be any settings that include a cell's."""
        pairs = dict.fromkeys((min(pair), max(pair)) for pair in contacts)
        return cls(Cell.among(cell), tuple(bodies), tuple(pairs))

    @property
    def robot(self) -> Robot:
        """With the cell's calibration, and with the tool's mass as part of its last link."""
        robot = load_robot(self.cell.robot, self.cell.calibration)
        return with_payload(robot, self.tool_mass, self.tool_centre) if self.tool_mass else robot

    @property
    def mounting_height(self) -> float:
        return self.cell.height or 0.0

    @cached_property
    def mounting(self) -> Mounting:
        """Where the room and its floor are, and which way is `up`."""
        return self.cell.mounting

    @cached_property
    def tool_offset(self) -> Array:
        given = self.cell.tool_offset
        return np.array(self.gripper.tip if self.gripper and not any(given) else given, dtype=float)

    @property
    def tool_radius(self) -> float:
        return self.cell.tool_radius

    @property
    def tool_mass(self) -> float:
        return self.cell.tool_mass or (self.gripper.mass if self.gripper else 0)

    @cached_property
    def tool_centre(self) -> tuple[float, ...]:
        """Of its mass, in `tool0`."""
        usual = self.gripper.centre if self.gripper else tuple(each / 2 for each in self.cell.tool_offset)
        return self.cell.tool_centre or usual

    @property
    def tool(self) -> tuple[Rod | Body, ...]:
        """Its shapes in `tool0`. None without a tool."""
        return (*filter(None, [self.tool_rod]), *self.tool_bodies)

    @property
    def tool_rod(self) -> Rod | None:
        """The shape that `tool_radius` gives."""
        kind: Literal["capsule", "cylinder"] = "capsule" if self.cell.tool_shape == "capsule" else "cylinder"
        return Rod(kind, np.array([(0, 0, 0), self.tool_offset]), self.tool_radius) if self.tool_radius else None

    @cached_property
    def tool_bodies(self) -> tuple[Body, ...]:
        """The others: the gripper's, and the cell's bodies in `tool0`."""
        own = self.gripper.bodies if self.gripper else ()
        return (*own, *(body.placed(self.mounting) for body in self.cell.tool_parts))

    @cached_property
    def cup(self) -> Cup | None:
        """The tool as a ball meets it, if it is hollow. To all else it is solid."""
        hollow = self.cell.tool_shape == "cup"
        return Cup(self.tool_radius - WALL_M, self.cell.tool_offset[2] - WALL_M) if hollow else None

    @cached_property
    def ball(self) -> Body | None:
        """The free body that is thrown at a cup."""
        return next((body for body in self.bodies if self.cup and (body.kind, body.name) == ("free", "ball")), None)

    @cached_property
    def objects(self) -> tuple[Body, ...]:
        """The other free bodies."""
        return tuple(body for body in self.bodies if body.kind == "free" and body is not self.ball)

    @cached_property
    def objects_by_name(self) -> dict[str, Body]:
        return {body.name: body for body in self.objects}

    @cached_property
    def object_solids(self) -> dict[str, Solids]:
        return {body.name: Solids.of(body.solids) for body in self.objects}

    @property
    def touches(self) -> bool:
        """Whether it needs the physics of contact."""
        return bool(self.objects or self.contacts)

    def may_touch(self, first: str, second: str) -> bool:
        return (first, second) in self.contacts or (second, first) in self.contacts

    @cached_property
    def lower(self) -> Array:
        """The ends of each joint's range in this cell, in rad."""
        return np.maximum(self.robot.lower, [low for low, _ in self.cell.joint_limits or ()] or -np.inf)

    @cached_property
    def upper(self) -> Array:
        return np.minimum(self.robot.upper, [high for _, high in self.cell.joint_limits or ()] or np.inf)

    @cached_property
    def obstacles(self) -> tuple[Body, ...]:
        """All that is fixed, but for the floor: the cell's boxes, as "box 1" and so on, its bodies, and the task's."""
        return (*self._of_the_cell, *(body for body in self.bodies if body.kind == "fixed"))

    @cached_property
    def solids(self) -> Solids:
        """The obstacles as arrays."""
        return Solids.of(self.obstacles)

    @cached_property
    def boxes(self) -> Array:
        """The lowest and the highest corner of each obstacle that is a box and not turned, (k, 2, 3)."""
        return np.reshape([body.corners for body in self.obstacles if body.is_aligned_box], (-1, 2, 3))

    @cached_property
    def markers(self) -> dict[str, Body]:
        """What `Arm.show` can place: the bodies that a task moves, and in any scene "target" and "ball"."""
        shown = (body for body in (TARGET, BALL, *self.bodies) if body.kind != "fixed" and body not in self.objects)
        return {body.name: body for body in shown}

    def bodies_as_json(self) -> list[dict[str, Any]]:
        """The cell's `bodies` and the task's fixed ones, as a cell file has them."""
        fixed = [CellBody.of(body) for body in self.bodies if body.kind == "fixed"]
        return [body.model_dump(mode="json", exclude_defaults=True) for body in (*self.cell.bodies, *fixed)]

    @property
    def gripper(self) -> Gripper | None:
        return GRIPPERS[self.cell.gripper] if self.cell.gripper else None

    @property
    def _of_the_cell(self) -> list[Body]:
        boxes = [Body.between(f"box {number}", box) for number, box in enumerate(self.cell.boxes, 1)]
        return boxes + [body.placed(self.mounting) for body in self.cell.bodies if body.frame != "tool0"]
