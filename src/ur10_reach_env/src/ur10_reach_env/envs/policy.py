"""A trained policy together with the task and the cell that it was trained for."""

import logging
from collections.abc import Mapping, Sequence
from functools import cached_property
from pathlib import Path
from typing import Any

import gymnasium
import numpy as np
from gymnasium.vector import VectorEnv
from numpy.typing import ArrayLike, NDArray

from rl_training.policy import Network, read_policy
from rl_training.run import Run
from ur10_reach_env.envs.checks import checked_task
from ur10_reach_env.envs.migration import migrated
from ur10_reach_env.envs.settings import EnvSettings, with_mounting_height
from ur10_reach_env.mdp.interface import Interface
from ur10_reach_env.mdp.rewards import is_own
from ur10_reach_env.mdp.task import Task
from ur10_reach_env.robots.model import refuse_unsupported
from ur10_reach_env.scene.cell import Cell, CellBody
from ur10_reach_env.tasks.registry import ENVIRONMENTS, OWN_ENVIRONMENT, TASKS, find_task, is_ours, name_of

SHIPPED = Path(__file__).parents[1] / "policies"
FIXED = ("preset", "target_frame", "robot", "action")
"""With another of these, a policy would see or do something else than it has learnt."""


class Policy:
    """A callable from an observation, or a batch of them, to the action."""

    def __init__(self, network: Network, trained: EnvSettings, training: Mapping[str, Any] = {}) -> None:
        self.network = network
        self.trained = trained
        """Its task and cell."""
        self.settings = trained.task
        self.training = training
        """How it was trained, as far as its file says: `algo`, `steps`, `imitation`, `reward` and more."""

    def __call__(self, observation: ArrayLike) -> NDArray[np.float32]:
        return self.network(observation)

    @cached_property
    def task(self) -> Task:
        """For one arm, as it was trained."""
        return self.trained.make_task()

    def env_settings(self, **overrides: Any) -> dict[str, Any]:
        """The settings that it was trained on with `overrides`, unless these change what it sees or is for."""
        own: dict[str, Any] = dict(self.settings) | dict(self.trained.cell)
        given = with_mounting_height(overrides)
        if (task := name_of(find_task(given.pop("task", self.trained.kind)))) != self.trained.name:
            raise ValueError(f"this policy was trained for the task '{self.trained.name}', not '{task}'")
        refuse_unsupported(given.get("robot"))
        for key in FIXED:
            if given.get(key, own[key]) != own[key]:
                raise ValueError(f"this policy was trained for the {key} '{own[key]}', not '{given[key]}'")
        if tuple(given.pop("observation", None) or own["observation"] or ()) != (own["observation"] or ()):
            raise ValueError("this policy was trained with another observation")
        values = own | given | self._tool(given)
        values["allow_exploration"] = True  # A trained policy does not explore.
        if values.get("sim") == "ros_control":  # The guard keeps clear of the obstacles of both cells.
            values["boxes"] = tuple(dict.fromkeys(map(tuple, (*values["boxes"], *self.trained.cell.boxes))))
            values["bodies"] = _joined(Cell.parse({"bodies": values["bodies"]}).bodies, self.trained.cell.bodies)
        self._require_fit(values)
        rate = self.settings.action_cycle_rate
        if (other := values["action_cycle_rate"]) != rate:
            logging.getLogger(__name__).warning("running at %s Hz a policy that was trained at %s Hz", other, rate)
            if "max_steps" not in given and self.settings.preset == "default" and isinstance(other, int | float):
                values["max_steps"] = max(round(self.settings.max_steps * other / rate), 1)
        return values

    def _tool(self, given: Mapping[str, Any]) -> dict[str, Any]:
        """One that was trained without a tool runs with any, and aims its tip unless it is told otherwise."""
        cell = self.trained.cell
        if not self.trained.scene.tool:
            return {"aim": given.get("aim", "tip")}
        for key in ("tool_offset", "tool_radius"):
            own, other = np.ravel(getattr(cell, key)).tolist(), np.ravel(given.get(key, getattr(cell, key))).tolist()
            if other != own:
                raise ValueError(f"this policy was trained with another tool: its {key} is {own}, not {other}")
        if (shape := given.get("tool_shape", cell.tool_shape)) != cell.tool_shape:
            raise ValueError(f"this policy was trained with another tool: a {cell.tool_shape}, not a {shape}")
        if (gripper := given.get("gripper", cell.gripper)) != cell.gripper:
            raise ValueError(f"this policy was trained with another tool: its gripper is {cell.gripper}, not {gripper}")
        return {"aim": self.settings.aim}

    def _require_fit(self, values: Mapping[str, Any]) -> None:
        """The base may stand elsewhere and the tool have more parts, but it must be tilted alike and lack none."""
        own, other = self.trained.cell, Cell.parse({key: values[key] for key in ("base_pose", "bodies")})
        if not own.mounting.agrees(other.mounting.up):
            trained = "upright" if own.mounting.upright else f"with the base_pose {list(own.mounting.base_pose)}"
            raise ValueError(f"this policy was trained {trained}: train one for an arm that is tilted otherwise")
        if lacking := _lacking(other.tool_parts, own.tool_parts):
            raise ValueError(f"this policy was trained with another tool: it had the body '{lacking[0].name}'")

    def make_env(self, **overrides: Any) -> gymnasium.Env:
        """The environment that it was trained for, without the perturbations of its training."""
        if (limit := overrides.pop("max_episode_steps", None)) not in (None, -1):
            overrides["max_steps"] = limit
        return gymnasium.make(self._environment, **self.env_settings(**overrides))

    def make_vec(self, num_envs: int, **overrides: Any) -> VectorEnv:
        """The same as a vector environment."""
        return gymnasium.make_vec(self._environment, num_envs, **self.env_settings(**overrides))

    @property
    def _environment(self) -> str:
        return ENVIRONMENTS[self.trained.name] if is_ours(self.trained.kind) else OWN_ENVIRONMENT


def _lacking(bodies: Sequence[CellBody], wanted: Sequence[CellBody]) -> list[CellBody]:
    """Names do not count."""
    present = {body.model_copy(update={"name": ""}) for body in bodies}
    return [body for body in wanted if body.model_copy(update={"name": ""}) not in present]


def _joined(bodies: Sequence[CellBody], trained: Sequence[CellBody]) -> tuple[CellBody, ...]:
    """A body that has moved since the training is in both places."""
    names, more = {body.name for body in bodies}, _lacking(bodies, trained)
    return (*bodies, *(body.replace(name=f"{body.name} as trained") if body.name in names else body for body in more))


def describe(settings: EnvSettings, interface: Interface, training: Mapping[str, Any]) -> dict[str, Any]:
    """What a policy file holds beside the network, as JSON values."""
    return {
        **settings.task.model_dump(mode="json"),
        **settings.cell.model_dump(mode="json"),
        "task": settings.name,
        "own_task": not is_ours(settings.kind),
        "observation": [term.name for term in interface.terms],
        "terms": [
            {"name": term.name, "unit": term.unit, "size": size}
            for term, size in zip(interface.terms, interface.widths, strict=True)
        ],
        "training": dict(training),
    }


def load_policy(name_or_path: str | Path, task: str | Path | type | None = None, robot: str | None = None) -> Policy:
    """A shipped policy by its name and `robot`, a run folder's policy, or a policy file.

    Loading a file never imports code that it names. So a policy for a task of one's own needs that `task`.
    """
    path = _find(name_or_path, robot)
    network, about = read_policy(Run(path).policy if path.is_dir() else path)
    values = migrated(about)
    name, is_own_task, training = values.get("task"), values.pop("own_task", False), values.pop("training", {})
    values.pop("terms", None)
    if task is not None:
        if (given := name_of(find_task(task))) != name:
            raise ValueError(f"{path} was trained for the task '{name}', not '{given}'")
        values["task"] = str(task) if isinstance(task, Path) else task
    elif is_own_task:
        raise ValueError(f"{path} is for a task of your own, {name}: name its file or class as the task (--task)")
    elif not isinstance(name, str) or name not in TASKS:
        raise ValueError(f"{path} is a policy for {name or 'another environment'}, not for a UR10 task")
    if is_own(values.get("reward")):
        del values["reward"]
    if isinstance(values.get("kinematics"), str) or not isinstance(training, dict):
        raise ValueError(f"{path} is damaged: its header is not as a training writes it")
    settings = EnvSettings.parse(values)
    built, interface = checked_task(settings.kind, settings.task, settings.scene)
    if (network.inputs, network.outputs) != (len(interface.low), built.joints):
        cause = "is from before a change to its task" if is_own_task else "is damaged"
        raise ValueError(f"{path} {cause}: its network does not fit the observation and action of {settings.name}")
    return Policy(network, settings, training)


def _find(name_or_path: str | Path, robot: str | None) -> Path:
    """Shipped ones are called TASK for the UR10, and TASK-ROBOT for the others."""
    shipped = {path.stem: path for path in SHIPPED.glob("*.npz")}
    if isinstance(name_or_path, str) and name_or_path in shipped:
        return shipped.get(f"{name_or_path}-{robot}", shipped[name_or_path])
    if not (path := Path(name_or_path)).exists():
        names = ", ".join(sorted(shipped.keys() & TASKS.keys()))
        raise FileNotFoundError(f"'{path}' is no policy file, run folder or shipped policy ({names})")
    return path
