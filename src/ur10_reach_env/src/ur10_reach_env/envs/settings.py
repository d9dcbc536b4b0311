"""Everything that can be set about an environment: a task, a cell, an arm and its perturbations."""

import os
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Literal, Self

from pydantic import model_validator

from rl_base.settings import Settings, unknown
from ur10_reach_env.arms.perturbations import OF_OBJECTS, PHYSICAL, Perturbations
from ur10_reach_env.guard.settings import RealArmSettings
from ur10_reach_env.mdp.plant import action_size
from ur10_reach_env.mdp.settings import TaskSettings
from ur10_reach_env.mdp.task import Task, merged
from ur10_reach_env.robots.kinematics import Kinematics
from ur10_reach_env.scene.cell import Cell
from ur10_reach_env.scene.scene import Scene
from ur10_reach_env.tasks.registry import TASKS, TRIALS, find_task, name_of

SimName = Literal["mujoco", "gazebo", "remote", "ros_control"]
MODES = ("train", "evaluation")
MUJOCO_ARMS = 256
MAX_GAZEBO_ARMS = 8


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
    def real(self) -> bool:
        """A driver's arm is taken for a real one, unless the same launch has started its simulator."""
        return self.sim == "ros_control" and self.simulator is None

    @property
    def addresses(self) -> list[str]:
        return [address.strip() for address in (self.address or "").split(",")]

    @property
    def parallel_arms(self) -> int:
        """How many arms of this kind work best side by side."""
        servers = min(len(os.sched_getaffinity(0)), MAX_GAZEBO_ARMS)
        return {"mujoco": MUJOCO_ARMS, "gazebo": servers, "remote": len(self.addresses), "ros_control": 1}[self.sim]


@dataclass(frozen=True)
class EnvSettings:
    """They are flat only where users write them: `parse` takes that form, and `flat` gives it."""

    kind: type[Task]
    task: TaskSettings
    cell: Cell
    """As it was given. `scene` has what the task fills in."""
    arm: ArmSettings
    perturbations: Perturbations

    @classmethod
    def parse(cls, given: Mapping[str, Any]) -> Self:
        values = {"task": "reach"} | with_mounting_height(given)
        kind = find_task(values["task"])
        if (mode := values.pop("mode", "train")) not in MODES:
            raise unknown("mode", mode, MODES)
        if mode == "evaluation":
            kind = TRIALS.get(kind, kind)
        refuse_unknown([*merged(kind, "defaults"), *values], cls.keys(kind), kind)
        items = kind.fill_in(values).items()
        parts = kind.Settings.among(items), Cell.among(items), ArmSettings.among(items), Perturbations.among(items)
        return cls(kind, *parts)

    def __post_init__(self) -> None:
        if self.kind.needs_upright and not self.cell.mounting.upright:
            raise ValueError(f"the task {self.name} needs an upright arm, with no roll or pitch in its base_pose")
        if self.arm.sim in ("remote", "ros_control") and self.scene.touches:
            raise ValueError(
                f"the task {self.name} touches things, which cannot be done through ROS or a robot server: "
                "run it with ur10-rl or from Python, in MuJoCo or Gazebo"
            )
        if (noises := self.perturbations.perturbed & OF_OBJECTS) and not self.scene.objects:
            raise ValueError(f"{min(noises)} is for objects that the tool touches, and the task {self.name} has none")
        if self.arm.sim == "ros_control":
            self.perturbations.refuse()
        if self.arm.sim == "remote" and (names := self.perturbations.perturbed & PHYSICAL):
            listed = ", ".join(sorted(names))
            raise ValueError(f"a robot server's physics cannot be changed: use sim mujoco or gazebo for {listed}")

    def __reduce__(self) -> tuple:
        """Parsing loads a task's file, which another process needs before it can unpickle the task."""
        return self.parse, (self.flat(),)

    def __deepcopy__(self, memo: dict) -> Self:
        return self

    @staticmethod
    def keys(kind: type[Task]) -> list[str]:
        return [key for part in (kind.Settings, Cell, ArmSettings, Perturbations) for key in part.model_fields]

    def flat(self) -> dict[str, Any]:
        mode = {"mode": "evaluation"} if self.kind in TRIALS.values() else {}
        return dict(self.task) | dict(self.arm) | dict(self.cell) | dict(self.perturbations) | mode

    def replace(self, **changes: Any) -> Self:
        return self.parse(self.flat() | with_mounting_height(changes))

    def on_mujoco(self) -> Self:
        """The same task in the same scene."""
        return replace(self, cell=self.scene.cell, arm=ArmSettings())

    @property
    def name(self) -> str:
        """The task's."""
        return name_of(self.kind)

    @property
    def actions(self) -> int:
        """How many numbers an action has."""
        return action_size(self.task, self.scene, self.task.driven_joints or self.kind.joints)

    @cached_property
    def scene(self) -> Scene:
        """A real arm stands on a table unless its cell says otherwise. A simulated one stands where the task has it."""
        cell = self.cell
        if cell.height is None:
            cell = cell.replace(mounting_height=0 if self.arm.real else self.kind.mounting_height)
        return Scene.of(cell, self.kind.bodies_for(self.task), self.kind.contacts_for(self.task))

    def make_task(self, count: int = 1, kinematics: Kinematics | None = None) -> Task:
        return self.kind(self.task, self.scene, count, kinematics)


PARTS: tuple[type[Settings], ...] = (
    *dict.fromkeys(task.Settings for task in TASKS.values()),
    ArmSettings,
    Cell,
    Perturbations,
)
"""Every setting of an environment with one of our tasks is in one of these."""


def with_mounting_height(given: Mapping[str, Any]) -> dict[str, Any]:
    """`base_height` is another name for it. A `base_pose` takes the place of one that these settings go over."""
    values = dict(given)
    if (height := values.pop("base_height", None)) is not None:
        if values.get("mounting_height") not in (None, height):
            raise ValueError(
                f"base_height and mounting_height are one quantity, not {height} and {values['mounting_height']}"
            )
        values["mounting_height"] = height
    if values.get("base_pose") is not None:
        values.setdefault("mounting_height", None)
    return values


def refuse_unknown(given: Iterable[str], known: list[str], kind: type[Task]) -> None:
    for key in given:
        if key in known:
            continue
        if key in TRIALS.get(kind, kind).Settings.model_fields:
            raise ValueError(f"{key} needs mode='evaluation'")
        if owners := [name for name, task in TASKS.items() if key in TRIALS.get(task, task).Settings.model_fields]:
            raise ValueError(f"{key} is a setting of the task {' and '.join(owners)}, not of {name_of(kind)}")
        raise unknown("setting", key, known)
