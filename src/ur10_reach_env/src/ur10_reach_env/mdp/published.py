"""The `published` preset: Pereira's observation (equation 3.3) and rewards (3.6, 4.1 and 4.2)."""

from typing import Any

import numpy as np

from ur10_reach_env.mdp.plant import Plant
from ur10_reach_env.mdp.settings import WITHOUT_THRESHOLD, TaskSettings
from ur10_reach_env.mdp.situation import Situation, Step
from ur10_reach_env.mdp.terms import RewardTerms, term
from ur10_reach_env.robots.joints import JOINT_RANGE, Array

TASKS = ("reach", "reach-eval", "catch")
LOG_OFFSET_M = 0.1
SPHERICAL_BOUNDS = (0, 0, -np.pi), (5, np.pi, np.pi)
DEFAULTS: dict[str, Any] = {"action": "goals", "reward": "normal", "max_steps": 300}


def _spherical(point: Array) -> Array:
    x, y, z = point[:, :1], point[:, 1:2], point[:, 2:]
    across = np.hypot(x, y)
    return np.concatenate([np.hypot(across, z), np.arctan2(across, z), np.arctan2(y, x)], axis=1)


def _speed_bounds(plant: Plant) -> tuple:
    most = 2 * plant.scene.robot.speed[: plant.joints]  # A collision can throw a joint beyond its top speed.
    return -most, most


@term("m, rad, rad", SPHERICAL_BOUNDS)
def target_from_tool(now: Situation) -> Array:
    """The target's spherical coordinates in tool0."""
    return _spherical((now.error[:, None] @ now.tool_pose[:, :3, :3])[:, 0])


@term("m, rad, rad", SPHERICAL_BOUNDS)
def target_from_base(now: Situation) -> Array:
    """The target's spherical coordinates in base_link."""
    return _spherical(now.target)


@term("share of the range", (-1, 1))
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


def distance(step: Step) -> Array:
    return step.after.distance


def log_distance(step: Step) -> Array:
    return np.log(step.after.distance + LOG_OFFSET_M)


def time(step: Step) -> Array:
    return np.ones(len(step.success))


def joint_gap(step: Step) -> Array:
    return np.abs(joint_angles.observe(step.after) - step.action).sum(axis=1)


def success(step: Step) -> Array:
    return step.success.astype(float)


def collision(step: Step) -> Array:
    return step.after.collision.astype(float)


def rewards(settings: TaskSettings) -> dict[str, RewardTerms]:
    normal: RewardTerms = {distance: -1, success: 100, collision: -400}
    # Equation 4.2 prints "+ 1", but its text has the reward turn positive at 1/e - 0.1 m, which takes "- 1".
    endless: RewardTerms = {log_distance: -settings.log_coefficient, time: -1, collision: -400}
    log, joint = endless | {success: 100}, {joint_gap: -settings.joint_penalty}
    return {"normal": normal, "joint": normal | joint, "log": log, WITHOUT_THRESHOLD: endless, "joint-log": log | joint}
