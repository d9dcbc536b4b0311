"""From a node's parameters and the `config` file to the policy and its cell. All nodes of a launch find the same."""

from collections.abc import Collection, Mapping
from pathlib import Path
from typing import Any, NamedTuple

import rospy

from rl_base.ros.node import given_parameters, without_unset
from rl_base.settings import unknown
from ur10_reach_env.arms.perturbations import Perturbations
from ur10_reach_env.driver.settings import DriverSettings
from ur10_reach_env.envs.policy import Policy, load_policy
from ur10_reach_env.envs.settings import EnvSettings, with_mounting_height
from ur10_reach_env.guard.description import Description
from ur10_reach_env.mdp.task import Task, merged
from ur10_reach_env.ros.master import robot_description
from ur10_reach_env.scene.cell import Cell
from ur10_reach_env.scene.scene import Scene
from ur10_reach_env.server.settings import ServerSettings
from ur10_reach_env.tasks.registry import find_task
from ur10_reach_env.training.config import in_lower_case, stated_in

AGENT = "rl_agent_node"
SIMULATOR = "robot_server"
NOT_FOR_A_NODE = {"task", "sim", "address", "gui", "allow_exploration", *Perturbations.model_fields}
"""Of an environment's settings."""


class Deployment(NamedTuple):
    policy: Policy | None
    env: EnvSettings
    """The task, the cell with the policy's obstacles too, and the guard's settings."""


def stated(given: Mapping[str, Any]) -> dict[str, Any]:
    """What the `config` file says. It may hold any key of any command or node, but no misspelt one."""
    if "config" not in given:
        return {}
    of_nodes = "mode", *DriverSettings.model_fields, *ServerSettings.model_fields
    return stated_in(Path(given["config"]).expanduser(), given.get("task"), of_nodes)


def deploy(
    given: Mapping[str, Any], own: Collection[str] = (), urdf: str | None = None, sim: str = "ros_control"
) -> Deployment:
    """`own` are the node's other parameters. A driver's `urdf` tells the robot, where the cell does not."""
    file = stated(given)
    given = in_lower_case(with_mounting_height(given))
    values = file | given
    policy = None
    if "policy" in values:
        robot = values.get("robot") or (urdf and Description(urdf, values.get("joint_prefix", "")).robots[0].name)
        policy = load_policy(values["policy"], values.get("task"), robot)
        if policy.origin:  # The guard could not tell where the policy has learnt to go.
            raise ValueError(f"this policy was trained for the task '{policy.origin}', not '{policy.trained.name}'")
    kind = policy.trained.kind if policy else find_task(values.get("task", "reach"))
    taken = set(EnvSettings.keys(kind)) - NOT_FOR_A_NODE
    if strange := given.keys() - {*taken, *own, "config", "policy", "task"}:
        raise unknown("setting", min(strange), [*taken, *own])
    if sim != "ros_control":  # The guard's settings would be refused.
        taken = {*Cell.model_fields, *kind.Settings.model_fields}.intersection(taken)
    settings = {key: value for key, value in values.items() if key in taken}
    settings |= merged(kind, "live") | {"sim": sim}
    flat = policy.env_settings(**settings) if policy else settings | {"task": values.get("task", "reach")}
    return Deployment(policy, EnvSettings.parse(flat))


def simulated(given: Mapping[str, Any], own: Collection[str] = ()) -> EnvSettings:
    """For what a launch starts in place of a real arm and its driver."""
    return deploy({**given, "simulator": SIMULATOR}, own).env


def viewed(given: Mapping[str, Any]) -> Scene:
    """For a launch that shows an arm. Without a policy to run, its task may be one that only a simulator can do."""
    has_policy = "policy" in {*stated(given), *given}
    return (simulated(given) if has_policy else deploy(given, sim="mujoco").env).scene


def agent_deployment(policy: str, node: str = AGENT, overrides: Mapping[str, Any] = {}) -> tuple[Policy, EnvSettings]:
    """What the agent runs, by its parameters. `policy` is for one that has none."""
    given = given_parameters(node) | without_unset(overrides)
    if "policy" not in stated(given):
        given = {"policy": policy} | given
    found, env = deploy(given, urdf=robot_description())
    assert found
    return found, env


def agent_task(policy: str, overrides: Mapping[str, Any]) -> tuple[Task, str]:
    """For a node that watches the agent: its task on the arm as that is described, and the arm's `joint_prefix`."""
    alone = {} if rospy.has_param(AGENT) else {"simulator": SIMULATOR}  # The arm then stands as it was trained.
    _, env = agent_deployment(policy, AGENT, alone | dict(overrides))
    urdf, prefix = robot_description(), env.arm.joint_prefix
    return env.kind(env.task, Description(urdf, prefix).applied_to(env.scene) if urdf else env.scene), prefix
