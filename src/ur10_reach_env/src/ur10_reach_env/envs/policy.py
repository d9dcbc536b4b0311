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
from ur10_reach_env.envs.checks import checked_task, parameters_of
from ur10_reach_env.envs.migration import migrated
from ur10_reach_env.envs.settings import EnvSettings, with_mounting_height
from ur10_reach_env.mdp.interface import ROBOT_TERMS, Interface, terms_of
from ur10_reach_env.mdp.settings import INTERFACE, TWISTS, Parameters, is_own, overlaid
from ur10_reach_env.mdp.task import Task
from ur10_reach_env.mdp.terms import is_ours
from ur10_reach_env.robots.model import refuse_unsupported
from ur10_reach_env.scene.cell import Cell, CellBody
from ur10_reach_env.tasks.registry import ENVIRONMENTS, OWN_ENVIRONMENT, TASKS, find_task, name_of

SHIPPED = Path(__file__).parents[1] / "policies"
FIXED = ("preset", "target_frame", "robot", "action", "history", "slow_radius", "driven_joints")
"""With another of these, a policy would see or do something else than it has learnt."""
PORTABLE = INTERFACE | {"action_cycle_rate", "speed_scale", "max_acceleration"}
"""What a policy takes along to another task, beside its cell."""


class Policy:
    """A callable from an observation, or a batch of them, to the action."""

    def __init__(
        self, network: Network, trained: EnvSettings, training: Mapping[str, Any] = {}, origin: str | None = None
    ) -> None:
        self.network = network
        self.trained = trained
        """Its task and cell."""
        self.settings = trained.task
        self.training = training
        """How it was trained, as far as its file says: `algo`, `steps`, `imitation`, `reward` and more."""
        self.origin = origin
        """The task that it was trained on, if it has been put `on` another."""

    def __call__(self, observation: ArrayLike) -> NDArray[np.float32]:
        return self.network(observation)

    @cached_property
    def task(self) -> Task:
        """For one arm, as it was trained."""
        return self.trained.make_task()

    @property
    def serves_every_robot(self) -> bool:
        """It does if it acts by a twist, and sees nothing of the arm but its tool."""
        return self.settings.action in TWISTS and not set(terms_of(self.task)) & set(ROBOT_TERMS)

    def on(self, task: str | Path | type) -> "Policy":
        """The same network for another task, whose goal it must be able to see. It keeps its cell, rate and speed."""
        if name_of(find_task(task)) == self.trained.name:
            return self
        values = dict(self.settings) | dict(self.trained.cell)
        return _on_another_task(self.network, values, self.training, self.origin or self.trained.name, task)

    def env_settings(self, **overrides: Any) -> dict[str, Any]:
        """The settings that it was trained on with `overrides`, unless these change what it sees or does."""
        own: dict[str, Any] = dict(self.settings) | dict(self.trained.cell)
        given = with_mounting_height(overrides)
        if (policy := self.on(given.pop("task", self.trained.kind))) is not self:
            return policy.env_settings(**given)
        refuse_unsupported(given.get("robot"))
        if self.serves_every_robot and given.get("robot", own["robot"]) != own["robot"]:
            own |= {"robot": given["robot"], "kinematics": None, "start_pose": None}
        for key in FIXED:
            if not np.array_equal(given.get(key, own[key]), own[key]):
                raise ValueError(f"this policy was trained for the {key} '{own[key]}', not '{given[key]}'")
        if tuple(given.pop("observation", None) or own["observation"] or ()) != (own["observation"] or ()):
            raise ValueError("this policy was trained with another observation")
        observed = observed_parameters(own)
        if observed_parameters(overlaid(own, {"parameters": given.get("parameters", {})})) != observed:
            raise ValueError("this policy was trained with other parameters of its observation or action")
        if given.get("reward", own["reward"]) != own["reward"]:
            own["parameters"] = observed
        values = overlaid(own, given) | self._tool(given)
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
        settings = self.env_settings(**overrides)
        return gymnasium.make(_environment(settings), **settings)

    def make_vec(self, num_envs: int, **overrides: Any) -> VectorEnv:
        """The same as a vector environment."""
        settings = self.env_settings(**overrides)
        return gymnasium.make_vec(_environment(settings), num_envs, **settings)


def _environment(settings: Mapping[str, Any]) -> str:
    kind = find_task(settings["task"])
    return ENVIRONMENTS.get(name_of(kind), OWN_ENVIRONMENT) if is_ours(kind) else OWN_ENVIRONMENT


def observed_parameters(settings: Mapping[str, Any]) -> Parameters:
    """Without those of the reward."""
    stored = settings.get("parameters", {})
    return {
        name: each
        for name, each in stored.items()
        if name in (*(settings.get("observation") or ()), settings.get("action"))
    }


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
        "parameters": parameters_of(settings.make_task(), interface),
        "terms": [
            {"name": term.name, "unit": term.unit, "size": size}
            for term, size in zip(interface.terms, interface.widths, strict=True)
        ],
        "training": dict(training),
    }


def load_policy(name_or_path: str | Path, task: str | Path | type | None = None, robot: str | None = None) -> Policy:
    """A shipped policy by its name and `robot`, a run folder's policy, or a policy file.

    Loading a file never imports code that it names. So a policy for a task of one's own needs that `task`. Any other
    `task` puts the policy `on` that.
    """
    path = _find(name_or_path, robot)
    network, about = read_policy(Run(path).policy if path.is_dir() else path)
    values = dict(about)
    name, is_own_task, training = values.get("task"), values.pop("own_task", False), values.pop("training", {})
    values.pop("terms", None)
    if isinstance(values.get("kinematics"), str) or not isinstance(training, dict):
        raise ValueError(f"{path} is damaged: its header is not as a training writes it")
    if task is not None and name_of(find_task(task)) == name:
        values["task"] = str(task) if isinstance(task, Path) else task
    elif is_own_task and task is not None:
        return _on_another_task(network, values, training, str(name), task)
    elif is_own_task:
        raise ValueError(f"{path} is for a task of your own, {name}: name its file or class as the task (--task)")
    elif not isinstance(name, str) or name not in TASKS:
        raise ValueError(f"{path} is a policy for {name or 'another environment'}, not for a UR10 task")
    values = migrated(values, find_task(values["task"]))
    if is_own(values.get("reward")):
        del values["reward"]
    settings, interface = _as_far_as_known(values)
    if (network.inputs, network.outputs) != (len(interface.low), settings.actions):
        cause = "is from before a change to its task" if is_own_task else "is damaged"
        raise ValueError(f"{path} {cause}: its network does not fit the observation and action of {settings.name}")
    policy = Policy(network, settings, training)
    return policy if task is None else policy.on(task)


def _as_far_as_known(values: Mapping[str, Any]) -> tuple[EnvSettings, Interface]:
    """A user's task may have lost a term or a parameter since the training."""
    settings = EnvSettings.parse(values)
    task, interface = checked_task(settings.kind, settings.task.replace(parameters={}), settings.scene)
    known, stored = parameters_of(task, interface), settings.task.parameters
    kept = {
        name: {key: stored[name][key] for key in known[name] if key in stored[name]} for name in known if name in stored
    }
    return settings.replace(parameters=kept), interface


def _on_another_task(
    network: Network, values: Mapping[str, Any], training: Mapping[str, Any], origin: str, task: str | Path | type
) -> Policy:
    kind, usual = find_task(task), dict(Cell())
    kept = {key: value for key, value in Cell.among(values.items()) if value != usual[key]}
    kept |= {key: value for key, value in values.items() if key in PORTABLE}
    kept |= {
        "task": str(task) if isinstance(task, Path) else task,
        "driven_joints": None if values.get("action") in TWISTS else network.outputs,
    }
    alone = EnvSettings.parse({key: value for key, value in kept.items() if key not in PORTABLE})
    checked_task(kind, alone.task, alone.scene)  # Its own mistakes come first.
    try:
        settings, interface = _as_far_as_known(kept | {"parameters": observed_parameters(values)})
        if "rotation" in interface.unseen:
            raise ValueError("it does not see the goal's orientation")
        if interface.is_oriented and network.outputs < kind.joints:
            raise ValueError("it does not drive wrist 3")
        if (network.inputs, network.outputs) != (len(interface.low), settings.actions):
            raise ValueError("its terms have other sizes there")
    except ValueError as error:
        raise ValueError(
            f"this policy was trained for the task '{origin}', and cannot do '{name_of(kind)}': {error}"
        ) from None
    return Policy(network, settings, training, origin)


def _find(name_or_path: str | Path, robot: str | None) -> Path:
    """Shipped ones are called TASK for the UR10, and TASK-ROBOT for the others."""
    shipped = {path.stem: path for path in SHIPPED.glob("*.npz")}
    if isinstance(name_or_path, str) and name_or_path in shipped:
        return shipped.get(f"{name_or_path}-{robot}", shipped[name_or_path])
    if not (path := Path(name_or_path)).exists():
        names = ", ".join(sorted(shipped.keys() & TASKS.keys()))
        raise FileNotFoundError(f"'{path}' is no policy file, run folder or shipped policy ({names})")
    return path
