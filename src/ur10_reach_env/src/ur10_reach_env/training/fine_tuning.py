"""What a training takes over from the policy that it starts from."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from rl_training.learners import LEARNERS
from rl_training.policy import Network
from ur10_reach_env.envs.checks import checked_task
from ur10_reach_env.envs.policy import Policy, load_policy
from ur10_reach_env.envs.settings import with_mounting_height
from ur10_reach_env.mdp import observations
from ur10_reach_env.mdp.interface import Interface, terms_of
from ur10_reach_env.scene.cell import Cell
from ur10_reach_env.scene.scene import Scene


def starting_policy(given: Mapping[str, Any]) -> Policy | None:
    return load_policy(given["init"], given.get("task"), given.get("robot")) if given.get("init") else None


def inherited(start: Policy | None, settings: Mapping[str, Any]) -> dict[str, Any]:
    """The user's settings over the policy's task, cell, network and algorithm."""
    given = with_mounting_height(settings)
    if start is None:
        return given
    network, cell = start.network, start.trained.cell
    values: dict[str, Any] = dict(start.settings) | {"net_arch": network.net_arch, "activation": network.activation}
    if given.get("robot", cell.robot) == cell.robot:
        values |= dict(cell)
    if "action_cycle_rate" in given:
        del values["max_steps"]
    algo = start.training.get("algo")
    values["algo"] = algo if algo in LEARNERS else "ppo" if network.squash == "clip" else "td3"
    cell = Cell.parse({key: (values | given).get(key, ()) for key in ("boxes", "bodies")})
    if Scene(cell).obstacles and start.settings.preset == "default":
        terms = terms_of(start.task)
        values["observation"] = tuple(term.name for term in (*terms, *observations.for_boxes(terms)))
    return values | given


def widened(start: Policy, interface: Interface) -> Network:
    """The policy's network for this observation. What it has not seen before gets weights of zero."""
    own, wanted = _widths(start), dict(zip((term.name for term in interface.terms), interface.widths, strict=True))
    if lacking := [name for name, width in own.items() if wanted.get(name) != width]:
        raise ValueError(
            f"the policy to start from observes {', '.join(lacking)}, which this training does not as it did"
        )
    columns = [(name, column) for name, width in wanted.items() for column in range(width)]
    rows = [columns.index((name, column)) for name, width in own.items() for column in range(width)]
    (weights, biases), *later = start.network.unscaled().layers
    wider = np.zeros((len(columns), len(biases)), dtype=np.float32)
    wider[rows] = weights
    return replace(start.network, layers=[(wider, biases), *later], scaling=None)


def _widths(policy: Policy) -> dict[str, int]:
    _, interface = checked_task(policy.trained.kind, policy.settings, policy.trained.scene)
    return {term.name: width for term, width in zip(interface.terms, interface.widths, strict=True)}
