"""The UR10, its arms, its tasks and their Gymnasium environments."""

import gymnasium

from ur10_reach_env.envs.policy import load_policy
from ur10_reach_env.tasks import TASKS

__all__ = ["load_policy"]

for _name, _task in TASKS.items():
    gymnasium.register(
        _task.env_id,
        entry_point="ur10_reach_env.envs.faces:UR10Env",
        vector_entry_point="ur10_reach_env.envs.faces:UR10VectorEnv",
        kwargs={"task": _name},
    )
