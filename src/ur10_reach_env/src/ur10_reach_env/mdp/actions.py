"""From (n, joints) actions between -1 and 1 to the limited reference for the next cycle."""

from collections.abc import Callable

import numpy as np

from ur10_reach_env.mdp import twists
from ur10_reach_env.mdp.situation import Situation
from ur10_reach_env.robots.joints import JOINT_RANGE, Array
from ur10_reach_env.robots.motion import Reference


def speeds(now: Situation, action: Array) -> Reference:
    """Shares of the allowed joint speeds. These shrink with what is left to do, so the arm rests on its target."""
    return _at(now, action * now.plant.allowed_speed(now.scale))


def straight_speeds(now: Situation, action: Array) -> Reference:
    """The same, but they shrink with the straight distance to the target, as in format version 1."""
    return _at(now, action * now.plant.allowed_speed(now.distance[:, None]))


def velocities(now: Situation, action: Array) -> Reference:
    """Shares of the joints' speed limits, wherever the target is."""
    return _at(now, action * now.plant.limits.speed[: now.plant.joints])


def goals(now: Situation, action: Array) -> Reference:
    """Absolute joint angles, to which the arm heads in a straight line: Pereira's equation 3.4."""
    driven, reference = now.plant.joints, now.arm.reference
    goal = np.concatenate([action * JOINT_RANGE[:driven], reference.position[:, driven:]], axis=1)
    return now.plant.limits.toward(reference, goal)


def _at(now: Situation, velocity: Array) -> Reference:
    reference = now.arm.reference
    return now.plant.limits.advance(
        reference, np.concatenate([velocity, reference.velocity[:, now.plant.joints :] * 0], 1)
    )


ACTIONS: dict[str, Callable[..., Reference]] = {
    "speeds": speeds,
    "speeds-1": straight_speeds,
    "velocities": velocities,
    "goals": goals,
    "twist": twists.twist,
    "upright-twist": twists.upright_twist,
    "planar-twist": twists.planar_twist,
}
