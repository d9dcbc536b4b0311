"""What policies and runs of format version 1 were made with, and have to go on with."""

import numpy as np

from ur10_reach_env.mdp.situation import FINEST_M, Situation
from ur10_reach_env.mdp.terms import term
from ur10_reach_env.robots.geometry import turned
from ur10_reach_env.robots.joints import Array

BASE_TURN_LIMIT = 5 * np.pi / 3
LEAD_S = 0.05
_CENTRING = np.array([1.5, 0, 1, 1])
_FACING_AND_AWAY = np.array([0, np.pi])
_LINK_ANGLES = np.array([[1.0, 1, 1, 0], [0, 1, 1, 0], [0, 0, 1, 0], [0, 0, 0, 1]])


@term("mixed")
def version_1(now: Situation) -> Array:
    """The 31 numbers of that version's default preset."""
    joints, reference = now.arm.position, now.arm.reference
    base, bent, distance = joints[:, :1], joints[:, 1:5], now.distance[:, None] + FINEST_M
    x, y = now.target[:, :1], now.target[:, 1:2]
    angles, speed = bent @ _LINK_ANGLES, now.plant.allowed_speed(distance)
    lowest = np.minimum(np.maximum(-np.pi, -BASE_TURN_LIMIT - base), BASE_TURN_LIMIT - 2 * np.pi - base)
    columns = (
        np.hypot(x, y) * 2 - 1.6,
        now.target[:, 2:] * 2 - 1,
        (np.arctan2(y, x) - base + _FACING_AND_AWAY - lowest) % (2 * np.pi) + lowest,
        turned(now.error / distance, -base),
        np.log(distance) / 2 + 1,
        bent + _CENTRING,
        np.sin(angles),
        np.cos(angles),
        reference.velocity[:, :5] / speed,
        (reference.position - joints)[:, :5] / (speed * LEAD_S),
        distance,
    )
    return np.concatenate(columns, axis=1)
