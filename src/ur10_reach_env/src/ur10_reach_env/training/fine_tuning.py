"""What a training takes over from the policy that it starts from."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from rl_training.learners import LEARNERS
from rl_training.policy import Network
from ur10_reach_env.envs.checks import checked_task
from ur10_reach_env.envs.policy import Policy, load_policy, observed_parameters
from ur10_reach_env.mdp import observations
from ur10_reach_env.mdp.interface import Interface, terms_of
from ur10_reach_env.mdp.terms import is_ours
from ur10_reach_env.scene.cell import Cell
from ur10_reach_env.scene.scene import Scene


def starting_policy(given: Mapping[str, Any]) -> Policy | None:
    return load_policy(given["init"], given.get("task"), given.get("robot")) if given.get("init") else None


def inherited(start: Policy | None, given: Mapping[str, Any]) -> dict[str, Any]:
    """The policy's task, cell, network and algorithm, as far as they go with the `given` settings.

    The reward's weights are the task's of today. On another task, the policy gets that one's terms beside its own,
    and what a user's class states holds.
    """
    if start is None:
        return {}
    network, cell = start.network, start.trained.cell
    values: dict[str, Any] = dict(start.settings) | {"net_arch": network.net_arch, "activation": network.activation}
    values["parameters"] = observed_parameters(values)
    del values["collision_cost"]
    if given.get("robot", cell.robot) == cell.robot:
        values |= dict(cell)
    if "action_cycle_rate" in given:
        del values["max_steps"]
    algo = start.training.get("algo")
    values["algo"] = algo if algo in LEARNERS else "ppo" if network.squash == "clip" else "td3"
    if start.origin:
        for base in (base for base in start.trained.kind.__mro__ if not is_ours(base)):
            values = {key: value for key, value in values.items() if key not in _stated_by(base)}
        values.pop("max_steps", None)
    if start.settings.preset == "default":
        terms = [*terms_of(start.task), *(start.task.observation if start.origin else ())]
        cell = Cell.among(
            item for item in (values | dict(given)).items() if item[0] in ("boxes", "bodies", "base_pose")
        )
        terms += observations.for_scene(terms, Scene(cell))
        values["observation"] = tuple(dict.fromkeys(term.name for term in terms))
    return values


def _stated_by(base: type) -> set[str]:
    return {*vars(base).get("defaults", ()), *vars(base).get("training", ())}


def widened(start: Policy, interface: Interface) -> Network:
    """The policy's network for this observation. What it has not seen before gets weights of zero."""
    own = _columns(checked_task(start.trained.kind, start.settings, start.trained.scene)[1])
    wanted = {column: index for index, column in enumerate(_columns(interface))}
    if lacking := dict.fromkeys(column[0] for column in own if column not in wanted):
        raise ValueError(
            f"the policy to start from observes {', '.join(lacking)}, which this training does not as it did"
        )
    (weights, biases), *later = start.network.unscaled().layers
    wider = np.zeros((len(interface.low), len(biases)), dtype=np.float32)
    wider[[wanted[column] for column in own]] = weights
    return replace(start.network, layers=[(wider, biases), *later], scaling=None)


def _columns(interface: Interface) -> list[tuple[str, int, int, int]]:
    """For each of the network's inputs: its term with that one's width, its place there, and its age in steps."""
    terms = list(zip(interface.terms, interface.widths, strict=True))
    ages = reversed(range(interface.steps))
    return [(term.name, width, place, age) for age in ages for term, width in terms for place in range(width)]
