"""Everything that can be set about an environment."""

import os
from collections.abc import Callable
from typing import Annotated, Any, Literal, Self

import numpy as np
from pydantic import Field, PlainSerializer, field_validator, model_validator

from rl_training.settings import Range, Settings, unknown
from ur10_reach_env.guard.settings import RealArmSettings
from ur10_reach_env.motion import Limits
from ur10_reach_env.robot import FULL_SPEED, JOINT_RANGE
from ur10_reach_env.tasks import TASKS

TaskName = Literal["reach", "reach-eval", "catch"]
PresetName = Literal["default", "published"]
SimName = Literal["mujoco", "gazebo", "remote", "ros_control"]
MUJOCO_ARMS = 256
MAX_GAZEBO_ARMS = 8


class TaskSettings(Settings):
    """What a policy is trained for. Its file holds them. What is not given comes from the task and the preset."""

    task: TaskName = "reach"
    """Where the targets lie, and how the arm starts."""
    preset: PresetName = "default"
    """Observation, action, reward and learner: ours, or as Pereira published them."""
    action_cycle_rate: float = Field(ge=1, le=500)
    """Actions a second."""
    speed_scale: float = Field(gt=0, le=1)
    """Share of the joints' full speed."""
    max_acceleration: float = Field(14, gt=0, le=100)
    """Of each joint, in rad/s²."""
    base_height: float = Field(ge=0.01, le=5)
    """Of the base above the ground, in m."""
    start_pose: tuple[float, ...]
    """Six joint angles from base to wrist, in rad."""
    threshold: float = Field(0.1, gt=0, le=1)
    """An episode succeeds with the tool this near the target, in m."""
    max_steps: int = Field(300, ge=1, le=100_000)
    """An episode times out after this many actions."""
    target_frame: Literal["end-effector", "base"] = "end-effector"
    """The frame in which the published preset observes its target."""
    reward: Annotated[
        str | Callable[..., Any],
        PlainSerializer(lambda f: f if isinstance(f, str) else f"{f.__module__}:{getattr(f, '__qualname__', '?')}"),
    ]
    """progress, normal, joint, log, log-no-threshold, joint-log, or your own as module:function."""
    joint_penalty: float = Field(1, ge=0)
    """The coefficient in the joint and joint-log rewards."""
    log_coefficient: float = Field(1, gt=0)
    """The coefficient in the log rewards."""

    @model_validator(mode="before")
    @classmethod
    def _fill_in_from_task(cls, values: dict[str, Any]) -> dict[str, Any]:
        name = str(values.get("task", "reach"))
        if name not in TASKS:
            raise unknown("task", name, TASKS)
        defaults = {key: value for key, value in vars(TASKS[name]).items() if key in cls.model_fields}
        return {**defaults, "reward": "normal" if values.get("preset") == "published" else "progress", **values}

    @field_validator("start_pose")
    @classmethod
    def _inside_joint_range(cls, pose: tuple[float, ...]) -> tuple[float, ...]:
        if len(pose) != 6 or (np.abs(pose) > JOINT_RANGE).any():
            raise ValueError(f"must be six angles within ±2π rad, the elbow's within ±π, not {list(pose)}")
        return pose

    @model_validator(mode="after")
    def _frame_takes_effect(self) -> Self:
        if self.preset == "default" and self.target_frame == "base":
            raise ValueError("target_frame 'base' needs the published preset")
        return self

    @property
    def limits(self) -> Limits:
        return Limits(FULL_SPEED * self.speed_scale, self.max_acceleration, 1 / self.action_cycle_rate)


class ArmSettings(RealArmSettings):
    """Which arm runs the task."""

    sim: SimName = "mujoco"
    """The kind of arm."""
    address: str | None = None
    """For sim remote: the robot server's host:port, or several with commas between."""
    gui: bool = False
    """For sim gazebo: show the first arm in gzclient."""
    allow_exploration: bool = False
    """Let a training, a random agent or your own loop move a real arm."""

    @model_validator(mode="after")
    def _fits_the_arm(self) -> Self:
        if (self.sim == "remote") != bool(self.address):
            raise ValueError("sim 'remote' needs an address, and no other sim takes one")
        if self.gui and self.sim != "gazebo":
            raise ValueError("gui needs sim 'gazebo'")
        return self

    @property
    def addresses(self) -> list[str]:
        return [address.strip() for address in (self.address or "").split(",")]

    @property
    def parallel_arms(self) -> int:
        """How many arms of this kind work best side by side."""
        servers = min(len(os.sched_getaffinity(0)), MAX_GAZEBO_ARMS)
        return {"mujoco": MUJOCO_ARMS, "gazebo": servers, "remote": len(self.addresses), "ros_control": 1}[self.sim]


class Perturbations(Settings):
    """How the arm differs from the ideal one."""

    delay: Range = (0.0,)
    """Until a command takes effect, in s: a value, or the bounds between which each episode draws one."""

    @field_validator("delay")
    @classmethod
    def _at_most_a_second(cls, delay: tuple[float, ...]) -> tuple[float, ...]:
        if not 0 <= delay[0] <= delay[-1] <= 1:
            raise ValueError(f"must lie between 0 and 1 s, not {list(delay)}")
        return delay


class EnvSettings(TaskSettings, ArmSettings, Perturbations):
    hold: bool = False
    """Run each episode to its last step. Success is then ending inside the threshold."""
    chain: float = Field(0, ge=0, le=1)
    """Share of the episodes that start where the last one ended, unless that was in a collision."""
