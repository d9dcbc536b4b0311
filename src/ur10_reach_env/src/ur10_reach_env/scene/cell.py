"""What a user tells about their robot and its surroundings."""

from collections import Counter
from functools import lru_cache
from typing import Any, Literal, Self

import numpy as np
from pydantic import Field, field_validator, model_validator

from rl_base.settings import Settings
from ur10_reach_env.robots.calibration import read_calibration
from ur10_reach_env.robots.joints import JOINT_RANGE, JOINTS
from ur10_reach_env.robots.kinematics import Calibration
from ur10_reach_env.robots.model import RobotName, load_robot, refuse_unsupported
from ur10_reach_env.scene.bodies import Body, BodyShape
from ur10_reach_env.scene.grippers import GRIPPERS, GripperName
from ur10_reach_env.scene.mounting import Mounting

Three = tuple[float, float, float]
Six = tuple[float, float, float, float, float, float]
Pair = tuple[float, float]
MAX_TOOL_LENGTH = 1.0
MAX_COORDINATE = 20.0
ROUNDING_RAD = 0.005
"""People write 2π as 6.28 or 6.2832."""
MAX_BODIES = 256
MAX_HEIGHT = 5.0
IN_THE_BASE = np.array([(0, 0, 0.02), (0, 0, 0.04), (0, 0, 0.06)])
"""Points of the base's axis that lie inside every model."""


class CellBody(Settings):
    """An entry of a cell's `bodies`."""

    name: str = Field(max_length=100, coerce_numbers_to_str=True)
    shape: BodyShape
    size: tuple[float, ...] = Field(min_length=1, max_length=3)
    """A box's three edges, a cylinder's radius and its length along z, or a sphere's radius, in m."""
    position: Three = (0, 0, 0)
    """Of its centre, in m."""
    rpy: Three = (0, 0, 0)
    """Roll, pitch and yaw about the frame's fixed x, y and z, in rad."""
    frame: Literal["base_link", "room", "tool0"] = "base_link"
    """A body in tool0 is a part of the tool."""

    @classmethod
    def of(cls, body: Body) -> Self:
        return cls.among(vars(body).items())

    @field_validator("size", mode="before")
    @classmethod
    def _a_radius_may_stand_alone(cls, size: Any) -> Any:
        return (size,) if isinstance(size, int | float | str) else size

    @model_validator(mode="after")
    def _is_a_body(self) -> Self:
        limit = MAX_TOOL_LENGTH if self.frame == "tool0" else MAX_COORDINATE
        _require_metres(self.position, limit, f"the position of '{self.name}' ")
        _require_metres(self.size, limit * (1 if self.shape == "sphere" else 2), f"the size of '{self.name}' ")
        _require_radians(self.rpy, f"the rpy of '{self.name}' ")
        _as_written(self)
        return self

    def placed(self, mounting: Mounting) -> Body:
        """In `base_link`, or in `tool0` if that is its frame."""
        return _in_the_room(self, mounting) if self.frame == "room" else _as_written(self)


class Cell(Settings):
    """The robot, how it is mounted, its tool, and what stands around it."""

    robot: RobotName = "ur10"
    """The UR model."""
    kinematics: str | Calibration | None = None
    """The file that ur_calibration wrote for this robot. It is kept as its 36 numbers."""
    mounting_height: float | None = Field(None, ge=0, le=MAX_HEIGHT)
    """Of the base above the floor, in m: 0 is a table."""
    base_pose: Six | None = None
    """x, y, z, roll, pitch and yaw of base_link in the room, whose floor is z = 0, in m and rad: for a wall, say."""
    gripper: GripperName | None = None
    """It brings its mass, its shapes and its tip. Its fingers move in a task that touches."""
    grip_force: float = Field(40, gt=0)
    """With which each of its fingers presses, in N."""
    tool_offset: tuple[float, float, float] = (0, 0, 0)
    """The tool's tip in tool0, in m."""
    tool_radius: float = Field(0, ge=0, le=0.5)
    """The tool lies within this distance of the line from tool0 to its tip, in m."""
    tool_shape: Literal["capsule", "cylinder", "cup"] = "capsule"
    """A cylinder ends at the tip, and a capsule one radius beyond. A cup has the middle of its mouth there."""
    tool_mass: float = Field(0, ge=0)
    """Of the tool and what it holds, in kg: the payload on the teach pendant. The servos and the guard know it."""
    tool_centre: tuple[float, float, float] | None = None
    """The centre of that mass in tool0, in m. If not given, it is halfway to the tool's tip."""
    boxes: tuple[Six, ...] = Field((), max_length=32)
    """Obstacles, each as its lowest x, y, z and its highest x, y, z in base_link, in m."""
    bodies: tuple[CellBody, ...] = Field((), max_length=MAX_BODIES)
    """Obstacles and parts of the tool, each with a name, shape (box, cylinder, sphere), size, position, rpy, frame."""
    target_region: Six | None = None
    """Where targets are drawn, as the lowest x, y, z and the highest x, y, z in base_link, in m."""
    joint_limits: tuple[Pair, Pair, Pair, Pair, Pair, Pair] | None = None
    """The lowest and the highest angle of each joint from base to wrist, in rad: narrower than the robot's own."""
    start_pose: tuple[float, ...] | None = None
    """Six joint angles from base to wrist, in rad."""

    @property
    def calibration(self) -> Calibration | None:
        assert not isinstance(self.kinematics, str)  # A path was read when the cell was checked.
        return self.kinematics

    @property
    def height(self) -> float | None:
        """Of the base above the floor, by whichever key gives it."""
        return self.base_pose[2] if self.base_pose else self.mounting_height

    @property
    def mounting(self) -> Mounting:
        return Mounting(self.base_pose or (0, 0, self.mounting_height or 0, 0, 0, 0))

    @property
    def tool_parts(self) -> tuple[CellBody, ...]:
        return tuple(body for body in self.bodies if body.frame == "tool0")

    @field_validator("robot", mode="before")
    @classmethod
    def _robot_is_supported(cls, name: Any) -> Any:
        refuse_unsupported(name)
        return name

    @field_validator("kinematics", mode="before")
    @classmethod
    def _read_kinematics(cls, source: Any) -> Any:
        return None if source is None else read_calibration(source)

    @field_validator("base_pose")
    @classmethod
    def _base_is_in_the_room(cls, pose: Six | None) -> Six | None:
        if pose:
            _require_metres(pose[:3], MAX_COORDINATE, "x, y and z ")
            _require_radians(pose[3:], "roll, pitch and yaw ")
            if not 0 <= pose[2] <= MAX_HEIGHT:
                raise ValueError(f"z is the height above the floor, from 0 to {MAX_HEIGHT:g} m, not {pose[2]:g}")
        return pose

    @field_validator("bodies", mode="before")
    @classmethod
    def _bodies_are_listed(cls, bodies: Any) -> Any:
        if not isinstance(bodies, list | tuple | None):
            raise ValueError("must be a list, each entry with a name, a shape and a size")
        return bodies or ()

    @field_validator("tool_offset", "tool_centre")
    @classmethod
    def _tool_in_metres(cls, point: tuple[float, ...] | None) -> tuple[float, ...] | None:
        if point:
            _require_metres(point, MAX_TOOL_LENGTH)
        return point

    @field_validator("boxes")
    @classmethod
    def _boxes_are_solid(cls, boxes: tuple[Six, ...]) -> tuple[Six, ...]:
        for box in boxes:
            _require_metres(box, MAX_COORDINATE)
            if np.greater_equal(box[:3], box[3:]).any():
                raise ValueError(f"each needs its lowest x, y, z and then its highest x, y, z, not {list(box)}")
        return boxes

    @field_validator("target_region")
    @classmethod
    def _region_is_ordered(cls, region: Six | None) -> Six | None:
        """It may be flat, for targets at one height."""
        if region:
            _require_metres(region, MAX_COORDINATE)
            if np.greater(region[:3], region[3:]).any():
                raise ValueError(f"needs its lowest x, y, z and then its highest x, y, z, not {list(region)}")
        return region

    @field_validator("joint_limits")
    @classmethod
    def _limits_are_narrower(cls, limits: tuple[Pair, ...] | None) -> tuple[Pair, ...] | None:
        for joint, (low, high), end in zip(JOINTS, limits or (), JOINT_RANGE, strict=False):
            if not -end - ROUNDING_RAD <= low < high <= end + ROUNDING_RAD:
                raise ValueError(f"{joint} needs its lowest angle, then a higher, within ±{end:.4f} rad: {[low, high]}")
        return limits

    @field_validator("start_pose")
    @classmethod
    def _pose_is_in_range(cls, pose: tuple[float, ...] | None) -> tuple[float, ...] | None:
        if pose is not None and (len(pose) != 6 or (np.abs(pose) > JOINT_RANGE).any()):
            raise ValueError(f"must be six angles within ±2π rad, the elbow's within ±π, not {list(pose)}")
        return pose

    @model_validator(mode="after")
    def _cell_fits_together(self) -> Self:
        if any(self.tool_offset) and not (self.tool_radius or self.gripper or self.tool_parts):
            raise ValueError("tool_offset needs a tool_radius, a gripper, or bodies in the frame tool0")
        if self.gripper and not (forces := GRIPPERS[self.gripper].forces)[0] <= self.grip_force <= forces[1]:
            raise ValueError(
                f"a {self.gripper} has a grip_force of {forces[0]} to {forces[1]} N, not {self.grip_force:g}"
            )
        if self.gripper and self.tool_radius:
            raise ValueError("a gripper takes the place of a tool with a tool_radius: give more parts as bodies")
        if self.tool_shape == "cylinder" and not (any(self.tool_offset) and self.tool_radius):
            raise ValueError("the tool_shape cylinder needs a tool_offset and a tool_radius")
        if self.mounting_height not in (None, self.height):
            raise ValueError(f"mounting_height is {self.mounting_height:g}, but the z of base_pose is {self.height:g}")
        if self.tool_shape == "cup" and (
            any(self.tool_offset[:2]) or min(self.tool_offset[2], self.tool_radius) < 0.02
        ):
            raise ValueError("a cup needs a tool_offset along z, and that and its tool_radius must be 0.02 m or more")
        if self.calibration:
            load_robot(self.robot, self.calibration)
        for joint, angle, (low, high) in zip(JOINTS, self.start_pose or (), self.joint_limits or (), strict=False):
            if not low <= angle <= high:
                raise ValueError(f"start_pose has {joint} at {angle:g}, outside its joint_limits of {[low, high]}")
        return self

    @model_validator(mode="after")
    def _bodies_fit(self) -> Self:
        for name, count in Counter(body.name for body in self.bodies).items():
            if count > 1:
                raise ValueError(f"{count} bodies are named '{name}': each needs a name of its own")
        for body in self.bodies:
            # Where the room's floor lies is not known before a task has given the height.
            known = body.frame == "base_link" or (body.frame == "room" and self.height is not None)
            if known and _holds_the_base(body.placed(self.mounting)):
                raise ValueError(
                    f"the base stands in '{body.name}': its position is that of its centre, in {body.frame}"
                )
        return self

    @model_validator(mode="after")
    def _robot_carries_the_tool(self) -> Self:
        if any(self.tool_centre or ()) and not (self.tool_mass or self.gripper):
            raise ValueError("tool_centre needs a tool_mass")
        if self.gripper and 0 < self.tool_mass < (own := GRIPPERS[self.gripper].mass):
            raise ValueError(f"tool_mass includes the gripper's {own:g} kg, so it cannot be {self.tool_mass:g}")
        if self.tool_mass and self.tool_mass > (robot := load_robot(self.robot)).payload:
            most = f"a {robot.title} carries {robot.payload:g} at most"
            raise ValueError(f"tool_mass must be in kg, and {most}, not {self.tool_mass:g}")
        return self


@lru_cache(maxsize=4 * MAX_BODIES)
def _as_written(body: CellBody) -> Body:
    """This and the next two are cached, as a cell is checked anew whenever a setting is replaced."""
    return Body(body.name, body.shape, np.squeeze(body.size), body.position, rpy=body.rpy)


@lru_cache(maxsize=4 * MAX_BODIES)
def _in_the_room(body: CellBody, mounting: Mounting) -> Body:
    return _as_written(body).moved(mounting.room)


@lru_cache(maxsize=4 * MAX_BODIES)
def _holds_the_base(body: Body) -> bool:
    return not all(map(body.distance, IN_THE_BASE))


def _require_metres(values: tuple[float, ...], limit: float, subject: str = "") -> None:
    if max(map(abs, values)) > limit:
        raise ValueError(f"{subject}must be in metres, within ±{limit}, not {list(values)}")


def _require_radians(angles: tuple[float, ...], subject: str) -> None:
    if max(map(abs, angles)) > 2 * np.pi + ROUNDING_RAD:
        raise ValueError(f"{subject}must be in radians, within ±2π, not {list(angles)}")
