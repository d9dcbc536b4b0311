"""The settings in the policy files and runs of earlier releases, as today's."""

from collections.abc import Mapping
from typing import Any

from ur10_reach_env.mdp.task import Task
from ur10_reach_env.mdp.version_1 import version_1
from ur10_reach_env.tasks.avoid import Avoid
from ur10_reach_env.tasks.cup import CupCatch
from ur10_reach_env.tasks.pose import Pose
from ur10_reach_env.tasks.reach import PointTask
from ur10_reach_env.tasks.registry import TASKS

COLLISION_COSTS = {Avoid: (25, 25), CupCatch: (20, 20), Pose: (10, 10), PointTask: (9, 14), Task: (5, 10)}
"""Before that was a setting: in an empty room, and among obstacles."""


def migrated(stored: Mapping[str, Any], kind: type[Task]) -> dict[str, Any]:
    values = renamed(stored if "observation" in stored else _from_version_1(stored))
    if "collision_cost" not in values:
        reward = values.get("reward")
        empty, crowded = next(
            costs for base, costs in COLLISION_COSTS.items() if issubclass(Task if reward else kind, base)
        )
        has_obstacles = values.get("boxes") or any(body.kind == "fixed" for body in kind.bodies)
        values["collision_cost"] = crowded if has_obstacles and reward != "progress" else empty
    return values


def migrated_run(stored: Mapping[str, Any], kind: type[Task]) -> dict[str, Any]:
    since: dict[str, Any] = {"train_surrogate": True} if "rehearsal" in stored else {}
    if "observation" not in stored:
        since |= {"activation": None, "bound_penalty": 0, "warm_up": 0}
    return since | migrated(stored, kind)


def renamed(stored: Mapping[str, Any]) -> dict[str, Any]:
    """A run's config may also be given as a file of settings."""
    return {"surrogate" if key == "rehearsal" else key: value for key, value in stored.items()}


def _from_version_1(stored: Mapping[str, Any]) -> dict[str, Any]:
    values = dict(stored)
    if values.get("preset") == "default":
        values |= {"observation": [version_1.name], "action": "speeds-1"}
    if values.get("mounting_height") is not None:  # A real arm's run has both.
        values.pop("base_height", None)
    if task := TASKS.get(str(values.get("task"))):
        # That version wrote the task's own values down as if the user had given them.
        own = {"base_height": task.mounting_height, "start_pose": list(task.start)}
        values = {key: value for key, value in values.items() if key not in own or value != own[key]}
    return values
