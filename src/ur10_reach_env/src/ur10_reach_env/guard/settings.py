"""What can be set about the ros_control arm and its guard."""

from typing import Self

from pydantic import Field, model_validator

from rl_base.settings import Settings

CONTROLLER_TOPIC = "scaled_pos_joint_traj_controller/command"


class RealArmSettings(Settings):
    """What is left at None takes a cautious value, or that of the task where the arm is a simulator's."""

    max_tool_speed: float | None = Field(None, gt=0, le=20)
    """For sim ros_control: the guard's limit for flange and tool, in m/s (0.25)."""
    max_joint_acceleration: float | None = Field(None, ge=0.5, le=100)
    """For sim ros_control: the guard's limit for each joint, in rad/s² (5)."""
    clearance: float = Field(0.02, ge=0.01, le=0.04)
    """For sim ros_control: how far the arm keeps from the floor, the boxes and itself, in m."""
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

    @model_validator(mode="after")
    def _takes_effect(self) -> Self:
        if getattr(self, "sim", "ros_control") != "ros_control":
            for name, field in RealArmSettings.model_fields.items():
                if getattr(self, name) != field.default:
                    raise ValueError(f"{name} needs sim 'ros_control'")
        return self
