"""What can be set about the ros_control arm and its guard."""

from typing import Self

from pydantic import Field, field_validator, model_validator

from rl_base.settings import Settings
from ur10_reach_env.scene.cell import Cell

CONTROLLER_TOPIC = "scaled_pos_joint_traj_controller/command"
MAX_TOOL_LENGTH = 1.0
MAX_BOX_COORDINATE = 20.0


class RealArmSettings(Settings):
    """What is left at None takes a cautious value, or that of the task where the arm is a simulator's."""

    max_tool_speed: float | None = Field(None, gt=0, le=20)
    """For sim ros_control: the guard's limit for flange and tool, in m/s (0.25)."""
    max_joint_acceleration: float | None = Field(None, ge=0.5, le=100)
    """For sim ros_control: the guard's limit for each joint, in rad/s² (5)."""
    mounting_height: float | None = Field(None, ge=0, le=5)
    """For sim ros_control: of the base above the floor, in m (0, as on a table)."""
    clearance: float = Field(0.02, ge=0.01, le=0.04)
    """For sim ros_control: how far the arm keeps from the floor, the boxes and itself, in m."""
    tool_offset: tuple[float, float, float] = (0, 0, 0)
    """For sim ros_control: the tool's tip in tool0, in m."""
    tool_radius: float = Field(0, ge=0, le=0.5)
    """For sim ros_control: the tool lies within this distance of the line from tool0 to its tip, in m."""
    boxes: tuple[tuple[float, float, float, float, float, float], ...] = Field((), max_length=32)
    """For sim ros_control: obstacles, each as its lowest x, y, z and its highest x, y, z in base_link, in m."""
    reset_speed: float | None = Field(None, gt=0, le=1)
    """For sim ros_control: share of the joints' full speed in a reset (0.2)."""
    reset_timeout: float = Field(60, gt=0, le=600)
    """For sim ros_control: how long a reset may take, in s."""
    enable_timeout: float = Field(30, ge=0, le=3600)
    """For sim ros_control: how long the first motion waits for arm/enable, in s."""
    controller_topic: str = Field(CONTROLLER_TOPIC, pattern=r"^/?[A-Za-z][\w/]*$")
    """For sim ros_control: where the trajectory controller takes its commands."""
    joint_prefix: str = ""
    """For sim ros_control: what stands before the name of each joint and link."""
    command_lead: float = Field(0.024, ge=0.016, le=0.2)
    """For sim ros_control: how long before it is due a command is sent, in s."""
    simulator: str | None = None
    """For launch files: the simulated robot_server node that they started. Any other driver is then refused."""

    @field_validator("tool_offset")
    @classmethod
    def _in_metres(cls, offset: tuple[float, ...]) -> tuple[float, ...]:
        if max(map(abs, offset)) > MAX_TOOL_LENGTH:
            raise ValueError(f"must be in metres, within ±{MAX_TOOL_LENGTH}, not {list(offset)}")
        return offset

    @field_validator("boxes")
    @classmethod
    def _low_then_high(cls, boxes: tuple[tuple[float, ...], ...]) -> tuple[tuple[float, ...], ...]:
        for box in boxes:
            if max(map(abs, box)) > MAX_BOX_COORDINATE:
                raise ValueError(f"must be in metres, within ±{MAX_BOX_COORDINATE}, not {list(box)}")
            if any(low >= high for low, high in zip(box[:3], box[3:], strict=True)):
                raise ValueError(f"each needs its lowest x, y, z and then its highest x, y, z, not {list(box)}")
        return boxes

    @model_validator(mode="after")
    def _takes_effect(self) -> Self:
        if getattr(self, "sim", "ros_control") != "ros_control":
            for name, field in RealArmSettings.model_fields.items():
                if getattr(self, name) != field.default and not (isinstance(self, Cell) and name in Cell.model_fields):
                    raise ValueError(f"{name} needs sim 'ros_control'")
        if any(self.tool_offset) and not self.tool_radius:
            raise ValueError("tool_offset needs a tool_radius")
        return self
