"""What policies and runs of format version 1 were made with, and have to go on with."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from ur10_reach_env.robots.joints import Array
from ur10_reach_env.tasks.geometry import turned
from ur10_reach_env.tasks.observations import FINEST_M, LEAD_S, term
from ur10_reach_env.tasks.registry import TASKS
from ur10_reach_env.tasks.situation import Situation

BASE_TURN_LIMIT = 5 * np.pi / 3
_CENTRING = np.array([1.5, 0, 1, 1])
_FACING_AND_AWAY = np.array([0, np.pi])
_LINK_ANGLES = np.array([[1.0, 1, 1, 0], [0, 1, 1, 0], [0, 0, 1, 0], [0, 0, 0, 1]])


@term("mixed")
def version_1(now: Situation) -> Array:
    """The 31 numbers of that version's default preset."""
    joints, reference = now.arm.position, now.arm.reference
    base, bent, distance = joints[:, :1], joints[:, 1:5], now.distance[:, None] + FINEST_M
    x, y = now.target[:, :1], now.target[:, 1:2]
    angles, speed = bent @ _LINK_ANGLES, now.rig.allowed_speed(distance)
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


def migrated(stored: Mapping[str, Any]) -> dict[str, Any]:
    """The settings in a policy file or a run's config, as today's. Only that version's name no observation."""
    values = dict(stored)
    if "observation" not in values and values.get("preset") == "default":
        values |= {"observation": [version_1.name], "action": "speeds-1"}
    if values.get("mounting_height") is not None:  # A real arm's run has both.
        values.pop("base_height", None)
    if "observation" not in stored and (task := TASKS.get(str(values.get("task")))):
        # That version wrote the task's own values down as if the user had given them.
        own = {"base_height": task.mounting_height, "start_pose": list(task.start)}
        values = {key: value for key, value in values.items() if key not in own or value != own[key]}
    return values
