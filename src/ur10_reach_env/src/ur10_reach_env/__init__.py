"""UR arms, their cells, their tasks and their Gymnasium environments."""

import gymnasium

from ur10_reach_env import rewards
from ur10_reach_env.envs.policy import load_policy
from ur10_reach_env.envs.saving import save_policy
from ur10_reach_env.mdp import observations, regions, resets
from ur10_reach_env.mdp.settings import TaskSettings
from ur10_reach_env.mdp.situation import Goal, Situation, Step
from ur10_reach_env.mdp.task import Placement, Task
from ur10_reach_env.mdp.terms import term
from ur10_reach_env.scene.scene import Body
from ur10_reach_env.tasks.registry import ENVIRONMENTS, OWN_ENVIRONMENT

__all__ = [
    "Body",
    "Goal",
    "Placement",
    "Situation",
    "Step",
    "Task",
    "TaskSettings",
    "load_policy",
    "observations",
    "regions",
    "resets",
    "rewards",
    "save_policy",
    "term",
]

for _id, _settings in {OWN_ENVIRONMENT: {}, **{id_: {"task": name} for name, id_ in ENVIRONMENTS.items()}}.items():
    gymnasium.register(
        _id,
        entry_point="ur10_reach_env.envs.environments:UR10Env",
        vector_entry_point="ur10_reach_env.envs.environments:UR10VectorEnv",
        kwargs=_settings,
    )
gymnasium.register("UR10Goal-v0", entry_point="ur10_reach_env.envs.goals:UR10GoalEnv")
