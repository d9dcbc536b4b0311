"""Everything that can be set about an environment."""

import os
from collections.abc import Callable
from typing import Annotated, Any, Literal, Self

import numpy as np
from pydantic import AfterValidator, Field, PlainSerializer, field_validator, model_validator

from rl_base.settings import Range, Settings, unknown
from rl_training.perturbations import Per
from ur10_reach_env.guard.settings import RealArmSettings
from ur10_reach_env.robots.motion import Limits
from ur10_reach_env.robots.ur10 import FULL_SPEED, JOINT_RANGE
from ur10_reach_env.tasks import TASKS

TaskName = Literal["reach", "reach-eval", "catch"]
PresetName = Literal["default", "published"]
SimName = Literal["mujoco", "gazebo", "remote", "ros_control"]
MUJOCO_ARMS = 256
MAX_GAZEBO_ARMS = 8
WITHOUT_THRESHOLD = "log-no-threshold"
"""Under this reward no episode ends by reaching its target."""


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
        speed, period = FULL_SPEED * self.speed_scale, 1 / self.action_cycle_rate
        return Limits(speed, self.max_acceleration, period, -JOINT_RANGE, JOINT_RANGE)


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


def _between(low: float, high: float) -> AfterValidator:
    def check(bounds: tuple[float, ...]) -> tuple[float, ...]:
        if not low <= bounds[0] <= bounds[-1] <= high:
            raise ValueError(f"must lie between {low:g} and {high:g}, the lower bound first, not {list(bounds)}")
        return bounds

    return AfterValidator(check)


class Perturbations(Settings):
    """How the arm differs from the ideal one. Of two values, each episode draws one between them."""

    joint_noise: float = Field(0, ge=0, le=1)
    """Standard deviation of each observed joint angle, in rad."""
    target_noise: float = Field(0, ge=0, le=1)
    """Standard deviation of each coordinate of the observed target, in m."""
    delay: Annotated[Range, _between(0, 1)] = (0.0,)
    """Until a command takes effect, in s: a value, or the bounds between which each episode draws one."""
    speed_limit: Annotated[Range, _between(0.01, 1)] = (1.0,)
    """Share of the task's joint speeds that the arm grants: a value, or bounds for each joint's draw."""
    mass_scale: Annotated[Range, _between(0.25, 5)] = (1.0,)
    """Factor on the links' masses: a value, or bounds for each link's draw."""
    payload: Annotated[Range, _between(0, 30)] = (0.0,)
    """Carried at the wrist, unknown to the servos, in kg: a value or bounds."""
    gain_scale: Annotated[Range, _between(0.001, 10)] = (1.0,)
    """Factor on the servos' stiffness: a value, or bounds for each joint's draw."""
    random_torque: float = Field(0, ge=0, le=1)
    """Bound of a uniform torque on each joint, as a share of its effort limit."""
    torque_per: Per = "step"
    """How long a random torque lasts."""

    @property
    def perturbed(self) -> set[str]:
        """The names of those that have an effect."""
        ideal = {name: field.default for name, field in Perturbations.model_fields.items() if name != "torque_per"}
        return {name for name, value in ideal.items() if np.not_equal(getattr(self, name), value).any()}


PHYSICAL = frozenset({"mass_scale", "payload", "gain_scale", "random_torque"})
"""The perturbations that act inside the simulator. The others act on what goes to it and comes from it."""


class EnvSettings(TaskSettings, ArmSettings, Perturbations):
    hold: bool = False
    """Run each episode to its last step. Success is then ending inside the threshold."""
    chain: float = Field(0, ge=0, le=1)
    """Share of the episodes that start where the last one ended, unless that was in a collision."""
    start_turn: float = Field(0, ge=0, le=6)
    """The other episodes start with the base turned by up to this much from the start pose, in rad."""

    @model_validator(mode="after")
    def _arm_can_be_perturbed(self) -> Self:
        if self.sim == "ros_control":
            self.refuse_perturbations()
        if self.sim == "remote" and (names := self.perturbed & PHYSICAL):
            listed = ", ".join(sorted(names))
            raise ValueError(f"a robot server's physics cannot be changed: use sim mujoco or gazebo for {listed}")
        return self

    @property
    def held(self) -> bool:
        """Whether episodes run to their last step."""
        return self.hold or self.reward == WITHOUT_THRESHOLD

    def refuse_perturbations(self) -> None:
        """For a real arm."""
        if self.perturbed:
            ideal = (f"{name} {np.max(Perturbations.model_fields[name].default):g}" for name in sorted(self.perturbed))
            raise ValueError(f"a real arm is never perturbed: set {', '.join(ideal)}, or use a simulated arm")
