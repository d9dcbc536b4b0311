"""The one description that both simulators, the guard, pictures and RViz read."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from ur10_reach_env.robots.joints import Array
from ur10_reach_env.robots.model import Robot, load_robot, with_payload
from ur10_reach_env.robots.shapes import Rod
from ur10_reach_env.scene.bodies import BALL, TARGET, Body
from ur10_reach_env.scene.cell import Cell
from ur10_reach_env.scene.cup import WALL_M, Cup

__all__ = ["Body", "Scene"]


@dataclass(frozen=True)
class Scene:
    """A cell, and the bodies that a task adds to it. Positions are in `base_link`."""

    cell: Cell
    bodies: tuple[Body, ...] = ()

    def __post_init__(self) -> None:
        names = [body.name for body in (*self._cell_boxes, *self.bodies)]
        if twice := [name for name in names if names.count(name) > 1]:
            raise ValueError(f"the scene has two bodies named '{twice[0]}'")
        if self.ball and not (self.cup and [body.name for body in self.bodies if body.kind == "free"] == ["ball"]):
            raise ValueError("a scene can have one free body, named 'ball', and it needs the tool_shape 'cup'")

    @classmethod
    def of(cls, cell: Cell, bodies: Iterable[Body] = ()) -> Self:
        """`cell` may be any settings that include a cell's."""
        return cls(Cell.among(cell), tuple(bodies))

    @property
    def robot(self) -> Robot:
        """With the cell's calibration, and with the tool's mass as part of its last link."""
        robot = load_robot(self.cell.robot, self.cell.calibration)
        return with_payload(robot, self.tool_mass, self.tool_centre) if self.tool_mass else robot

    @property
    def mounting_height(self) -> float:
        return self.cell.mounting_height or 0.0

    @cached_property
    def tool_offset(self) -> Array:
        return np.array(self.cell.tool_offset, dtype=float)

    @property
    def tool_radius(self) -> float:
        return self.cell.tool_radius

    @property
    def tool_mass(self) -> float:
        return self.cell.tool_mass

    @cached_property
    def tool_centre(self) -> tuple[float, ...]:
        """Of its mass, in `tool0`."""
        return self.cell.tool_centre or tuple(each / 2 for each in self.cell.tool_offset)

    @property
    def tool(self) -> tuple[Rod, ...]:
        """Its shapes in `tool0`. None without a tool."""
        ends = np.array([(0, 0, 0), self.tool_offset])
        return (Rod("cylinder" if self.cup else "capsule", ends, self.tool_radius),) if self.tool_radius else ()

    @cached_property
    def cup(self) -> Cup | None:
        """The tool as a ball meets it, if it is hollow. To all else it is solid."""
        hollow = self.cell.tool_shape == "cup"
        return Cup(self.tool_radius - WALL_M, self.cell.tool_offset[2] - WALL_M) if hollow else None

    @cached_property
    def ball(self) -> Body | None:
        """The free body."""
        return next((body for body in self.bodies if body.kind == "free"), None)

    @cached_property
    def lower(self) -> Array:
        """The ends of each joint's range in this cell, in rad."""
        return np.maximum(self.robot.lower, [low for low, _ in self.cell.joint_limits or ()] or -np.inf)

    @cached_property
    def upper(self) -> Array:
        return np.minimum(self.robot.upper, [high for _, high in self.cell.joint_limits or ()] or np.inf)

    @cached_property
    def obstacles(self) -> tuple[Body, ...]:
        """All that is fixed, but for the floor: the cell's boxes, as "box 1" and so on, and the fixed bodies."""
        return (*self._cell_boxes, *(body for body in self.bodies if body.kind == "fixed"))

    @cached_property
    def boxes(self) -> Array:
        """The lowest and the highest corner of each obstacle that is a box, (k, 2, 3)."""
        return np.reshape([body.corners for body in self.obstacles if body.shape == "box"], (-1, 2, 3))

    @cached_property
    def markers(self) -> dict[str, Body]:
        """What `Arm.show` can place: the bodies that are not fixed, and in any scene "target" and "ball"."""
        return {body.name: body for body in (TARGET, BALL, *self.bodies) if body.kind != "fixed"}

    @property
    def _cell_boxes(self) -> list[Body]:
        return [Body.between(f"box {number}", box) for number, box in enumerate(self.cell.boxes, 1)]
