"""The goal-conditioned form of an environment, for hindsight experience replay."""

from typing import Any

import numpy as np
from gymnasium.spaces import Box, Dict
from numpy.typing import ArrayLike, NDArray

from ur10_reach_env.envs.environments import Info, UR10Env
from ur10_reach_env.mdp.observations import BOUND
from ur10_reach_env.robots.geometry import angle_between, length
from ur10_reach_env.robots.joints import Array
from ur10_reach_env.tasks.registry import TASKS, find_task

GOAL_TASKS = ("reach", "reach-eval", "catch", "pose")
"""In these, nothing but the tool's pose and the target's decides on success."""
GOAL_FREE: dict[str, Any] = {
    "observation": ("posture", "joint_angles", "joint_speeds"),
    "action": "velocities",
    "hold": True,
}
"""A step can be given another goal afterwards only if its goal changed neither what it saw and did, nor its end."""


class UR10GoalEnv(UR10Env):
    """A goal is the tip's position, followed by tool0's rotation matrix, row by row, where the task has one."""

    def __init__(self, render_mode: str | None = None, **settings: Any) -> None:
        if find_task(settings.get("task", "reach")) not in (TASKS[name] for name in GOAL_TASKS):
            raise ValueError(f"the goal-conditioned form is for the tasks {', '.join(GOAL_TASKS)}")
        if fixed := settings.keys() & {*GOAL_FREE, "reward", "preset", "mode"}:
            raise ValueError(f"the goal-conditioned form has its own {min(fixed)}")
        super().__init__(render_mode, **settings, **GOAL_FREE)
        self._oriented = "angle_threshold" in self.settings.kind.Settings.model_fields
        goals = Box(-BOUND, BOUND, (12 if self._oriented else 3,))
        self.observation_space = Dict(observation=self.observation_space, achieved_goal=goals, desired_goal=goals)

    def step(self, action: ArrayLike) -> tuple[Any, float, bool, bool, Info]:
        seen: Any
        seen, _, terminated, truncated, info = super().step(action)
        reward = self.compute_reward(seen["achieved_goal"], seen["desired_goal"])
        return seen, float(reward), terminated, truncated, info

    def compute_reward(self, achieved_goal: NDArray, desired_goal: NDArray, info: object = None) -> NDArray[np.float32]:
        """1 at the goal and 0 elsewhere, for one pair or a batch. With -1 elsewhere, it would pay to crash early."""
        settings = dict(self.settings.task)
        reached = length(achieved_goal[..., :3] - desired_goal[..., :3]) <= settings["threshold"]
        if self._oriented:
            reached &= angle_between(achieved_goal[..., 3:], desired_goal[..., 3:]) <= settings["angle_threshold"]
        return reached.astype(np.float32)

    def _result(self) -> tuple[Any, Info]:
        (observation, info), now = super()._result(), self.episodes.measured
        achieved, desired = self._goal(now.tool_position, now.tool_pose[:, :3, :3]), self._goal(*now.goal[:2])
        return {"observation": observation, "achieved_goal": achieved, "desired_goal": desired}, info

    def _goal(self, position: Array, rotation: Array | None) -> NDArray[np.float32]:
        parts = (position, rotation) if self._oriented else (position,)
        return np.concatenate(parts, axis=None, dtype=np.float32)  # type: ignore[arg-type]
