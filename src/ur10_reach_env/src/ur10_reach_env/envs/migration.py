"""The settings in the policy files and runs of earlier releases, as today's."""

from collections.abc import Mapping
from typing import Any

from ur10_reach_env.mdp.version_1 import version_1
from ur10_reach_env.tasks.registry import TASKS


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
