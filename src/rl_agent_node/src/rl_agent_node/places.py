"""A pose as one point, whose distances count a turn as the task does."""

import math

import numpy as np

from ur10_reach_env.mdp.situation import METRES_PER_RADIAN, Situation
from ur10_reach_env.robots.joints import Array

NEAR_M, NEAR_RAD = 0.051, math.radians(15.3)
"""5 cm and 15°, and a little for the sensors' noise."""


def is_near(place: Array, other: Array, times: float = 1) -> bool:
    """In position, and in orientation if both have one."""
    gap = (place[: len(other)] - other[: len(place)]) / times
    return math.hypot(*gap[:3]) <= NEAR_M and math.hypot(*gap[3:]) <= METRES_PER_RADIAN * NEAR_RAD


def target_place(now: Situation) -> Array:
    return place_of(now.target[0], None if now.goal.rotation is None else now.goal.rotation[0], now.plant.joints)


def tool_place(now: Situation, pose: Array) -> Array:
    """Of the tip, with tool0 at a (4, 4) pose. Its orientation counts only where the goal has one."""
    return place_of(
        pose[:3] @ now.plant.tip_point, None if now.goal.rotation is None else pose[:3, :3], now.plant.joints
    )


def place_of(position: Array, rotation: Array | None, joints: int = 6) -> Array:
    """Five joints only point the z axis."""
    if rotation is None:
        return position
    turn = rotation[:, 2] if joints < 6 else rotation.ravel() / math.sqrt(2)
    return np.concatenate([position, METRES_PER_RADIAN * turn])
