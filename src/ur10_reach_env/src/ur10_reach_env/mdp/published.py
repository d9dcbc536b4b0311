"""The `published` preset: Pereira's observation (equation 3.3) and rewards (3.6, 4.1 and 4.2)."""

from typing import Any

import numpy as np

from ur10_reach_env.mdp.observations import term
from ur10_reach_env.mdp.plant import Plant
from ur10_reach_env.mdp.situation import Situation, Step
from ur10_reach_env.robots.joints import JOINT_RANGE, Array

TASKS = ("reach", "reach-eval", "catch")
SUCCESS_BONUS = 100
COLLISION_COST = 400
LOG_OFFSET_M = 0.1
DEFAULTS: dict[str, Any] = {"action": "goals", "reward": "normal", "max_steps": 300}


def _spherical(point: Array) -> Array:
    x, y, z = point[:, :1], point[:, 1:2], point[:, 2:]
    across = np.hypot(x, y)
    return np.concatenate([np.hypot(across, z), np.arctan2(across, z), np.arctan2(y, x)], axis=1)


def _spherical_bounds(_: Plant) -> tuple:
    return (0, 0, -np.pi), (5, np.pi, np.pi)


def _speed_bounds(plant: Plant) -> tuple:
    most = 2 * plant.scene.robot.speed[: plant.joints]  # A collision can throw a joint beyond its top speed.
    return -most, most


@term("m, rad, rad", _spherical_bounds)
def target_from_tool(now: Situation) -> Array:
    """The target's spherical coordinates in tool0."""
    return _spherical((now.error[:, None] @ now.tool_pose[:, :3, :3])[:, 0])


@term("m, rad, rad", _spherical_bounds)
def target_from_base(now: Situation) -> Array:
    """The target's spherical coordinates in base_link."""
    return _spherical(now.target)


@term("share of the range", lambda _: (-1, 1))
def joint_angles(now: Situation) -> Array:
    """As measured."""
    return (now.arm.position / JOINT_RANGE)[:, : now.plant.joints]


@term("rad/s", _speed_bounds)
def joint_speeds(now: Situation) -> Array:
    """As measured."""
    return now.arm.velocity[:, : now.plant.joints]


ALL = (target_from_tool, target_from_base, joint_angles, joint_speeds)
OBSERVATION = {
    "end-effector": (target_from_tool, joint_angles, joint_speeds),
    "base": (target_from_base, joint_angles, joint_speeds),
}


def reward(step: Step, log: float = 0, joint: float = 0, bonus: float = SUCCESS_BONUS) -> Array:
    distance = step.after.distance
    # Equation 4.2 prints "+ 1", but its text has the reward turn positive at 1/e - 0.1 m, which takes "- 1".
    paid = -log * np.log(distance + LOG_OFFSET_M) - 1 if log else -distance
    if joint:
        paid -= joint * np.abs(joint_angles.observe(step.after) - step.action).sum(axis=1)
    return paid + bonus * step.success - COLLISION_COST * step.after.collision
