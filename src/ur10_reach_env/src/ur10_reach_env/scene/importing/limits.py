"""A `joint_limits.yaml`: UR's of ROS 1 or ROS 2, or MoveIt's."""

import math
from typing import Any

from ur10_reach_env.robots.joints import JOINT_RANGE, JOINTS
from ur10_reach_env.scene.importing.solids import Found

MAX_RAD = 2 * math.pi + 0.1


def read_limits(joints: Any, prefix: str | None) -> Found:
    """From what stands under `joint_limits`."""
    if not isinstance(joints, dict):
        raise ValueError("its joint_limits must be listed by the joints' names")
    limits = []
    for joint, end in zip(JOINTS, JOINT_RANGE, strict=True):
        stem = joint.removesuffix("_joint")
        names = [name for name in joints if str(name).removesuffix("_joint").endswith(stem)]
        if len(names) > 1:
            names = [name for name in names if name.removesuffix("_joint") == f"{prefix}{stem}"]
            if len(names) != 1:
                raise ValueError(f"it has several joints like {joint}: choose the arm with --prefix")
        if not names:
            raise ValueError(f"it has no limits for {joint}")
        limits.append(_range(names[0], joints[names[0]], end))
    note = "Left out the joints' speeds, accelerations and torques: the model has UR's, and speed_scale slows a policy."
    return Found(settings={"joint_limits": limits}, notes=[note])


def _range(name: str, entry: Any, end: float) -> tuple[float, float]:
    if not isinstance(entry, dict):
        raise ValueError(f"{name} must hold lines such as 'min_position: -3.14'")
    stated = "min_position" in entry or "max_position" in entry
    if entry.get("has_position_limits", stated) in (False, "no", "off"):
        return -end, end
    try:
        lower, upper = float(entry["min_position"]), float(entry["max_position"])
    except (KeyError, TypeError, ValueError):
        raise ValueError(f"{name} needs a number for min_position and one for max_position") from None
    if not -MAX_RAD <= lower < upper <= MAX_RAD:
        raise ValueError(
            f"{name} needs a lower angle, then a higher, in rad or after !degrees: not {lower:g}, {upper:g}"
        )
    return lower, upper
