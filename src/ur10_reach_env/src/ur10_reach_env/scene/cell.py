"""What a user tells about their robot and its surroundings."""

from typing import Any, Literal, Self

import numpy as np
from pydantic import Field, field_validator, model_validator

from rl_base.settings import Settings
from ur10_reach_env.robots.calibration import read_calibration
from ur10_reach_env.robots.joints import JOINT_RANGE, JOINTS
from ur10_reach_env.robots.kinematics import Calibration
from ur10_reach_env.robots.model import RobotName, load_robot, refuse_unsupported

Six = tuple[float, float, float, float, float, float]
Pair = tuple[float, float]
MAX_TOOL_LENGTH = 1.0
MAX_COORDINATE = 20.0
ROUNDING_RAD = 0.005
"""People write 2π as 6.28 or 6.2832."""


class Cell(Settings):
    """The robot, how it is mounted, its tool, and what stands around it."""

    robot: RobotName = "ur10"
    """The UR model."""
    kinematics: str | Calibration | None = None
    """The file that ur_calibration wrote for this robot. It is kept as its 36 numbers."""
    mounting_height: float | None = Field(None, ge=0, le=5)
    """Of the base above the floor, in m: 0 is a table."""
    tool_offset: tuple[float, float, float] = (0, 0, 0)
    """The tool's tip in tool0, in m."""
    tool_radius: float = Field(0, ge=0, le=0.5)
    """The tool lies within this distance of the line from tool0 to its tip, in m."""
    tool_shape: Literal["capsule", "cup"] = "capsule"
    """A cup opens along tool0's z axis, with the middle of its mouth at the tip. Its wall and bottom are 5 mm thick."""
    tool_mass: float = Field(0, ge=0)
    """Of the tool and what it holds, in kg: the payload on the teach pendant. The servos and the guard know it."""
    tool_centre: tuple[float, float, float] | None = None
    """The centre of that mass in tool0, in m. If not given, it is halfway to the tool's tip."""
    boxes: tuple[Six, ...] = Field((), max_length=32)
    """Obstacles, each as its lowest x, y, z and its highest x, y, z in base_link, in m."""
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

    @field_validator("robot", mode="before")
    @classmethod
    def _robot_is_supported(cls, name: Any) -> Any:
        refuse_unsupported(name)
        return name

    @field_validator("kinematics", mode="before")
    @classmethod
    def _read_kinematics(cls, source: Any) -> Any:
        return None if source is None else read_calibration(source)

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
        if any(self.tool_offset) and not self.tool_radius:
            raise ValueError("tool_offset needs a tool_radius")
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
    def _robot_carries_the_tool(self) -> Self:
        if any(self.tool_centre or ()) and not self.tool_mass:
            raise ValueError("tool_centre needs a tool_mass")
        if self.tool_mass and self.tool_mass > (robot := load_robot(self.robot)).payload:
            most = f"a {robot.title} carries {robot.payload:g} at most"
            raise ValueError(f"tool_mass must be in kg, and {most}, not {self.tool_mass:g}")
        return self


def _require_metres(values: tuple[float, ...], limit: float) -> None:
    if max(map(abs, values)) > limit:
        raise ValueError(f"must be in metres, within ±{limit}, not {list(values)}")
