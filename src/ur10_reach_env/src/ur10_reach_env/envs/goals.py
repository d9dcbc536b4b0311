"""The goal-conditioned form of an environment, for hindsight experience replay."""

from typing import Any

import numpy as np
from gymnasium.spaces import Box, Dict
from numpy.typing import ArrayLike, NDArray

from ur10_reach_env.envs.environments import Info, UR10Env
from ur10_reach_env.mdp.observations import BOUND
from ur10_reach_env.mdp.settings import overlaid
from ur10_reach_env.mdp.situation import Situation
from ur10_reach_env.mdp.touch.quantities import yaw_of
from ur10_reach_env.robots.geometry import angle_between, length, wrapped
from ur10_reach_env.robots.joints import Array
from ur10_reach_env.tasks.registry import TASKS, find_task

_BY_JOINTS = {"observation": ("posture", "joint_angles", "joint_speeds"), "action": "velocities"}
NEVER_SLOWED = {"slow_radius": 1, "creep": 1}
"""With these parameters, `upright-twist` is as fast near the goal as anywhere."""
GOAL_FREE: dict[str, dict[str, Any]] = {
    **dict.fromkeys(("reach", "reach-eval", "catch", "pose"), _BY_JOINTS),
    "push": {"observation": ("rod_and_body", "rod_motion"), "action": "planar-twist"},
    "pick": {
        "observation": ("body_offset", "body_turn", "fingers", "tool_motion"),
        "action": "upright-twist",
        "parameters": {"upright-twist": NEVER_SLOWED},
    },
}
"""A step can be given another goal afterwards only if its goal changed neither what it saw and did, nor its end."""
GOAL_TASKS = tuple(GOAL_FREE)


class UR10GoalEnv(UR10Env):
    """A goal is the position of the tip, or of the task's free body.

    In `pose`, tool0's rotation matrix follows, row by row. In `push`, the cosine and the sine of the body's yaw do,
    which is multiplied by its symmetry first, so that poses that look the same are one goal.
    """

    def __init__(self, render_mode: str | None = None, **settings: Any) -> None:
        own = {TASKS[name]: each for name, each in GOAL_FREE.items()}.get(find_task(settings.get("task", "reach")))
        if not own:
            raise ValueError(f"the goal-conditioned form is for the tasks {', '.join(GOAL_TASKS)}")
        fixed = settings.keys() & {"observation", "action", "hold", "reward", "preset", "mode"}
        if fixed := fixed | (NEVER_SLOWED.keys() & settings.get("parameters", {}).get("upright-twist", {})):
            raise ValueError(f"the goal-conditioned form has its own {min(fixed)}")
        super().__init__(render_mode, hold=True, **overlaid(settings, own))
        self._oriented = "angle_threshold" in self.settings.kind.Settings.model_fields
        self._body = next(iter(self.settings.scene.objects), None)
        seen = self.episodes.observation_space
        if self._body:
            seen = Box(-BOUND, BOUND, (seen.shape[0] + 5,))
        goals = Box(-BOUND, BOUND, ((5 if self._body else 12) if self._oriented else 3,))
        self.observation_space = Dict(observation=seen, achieved_goal=goals, desired_goal=goals)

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
            reached &= self._angle(achieved_goal[..., 3:], desired_goal[..., 3:]) <= settings["angle_threshold"]
        return reached.astype(np.float32)

    def _angle(self, first: Array, second: Array) -> Array:
        if not self._body:
            return angle_between(first, second)
        turn = np.arctan2(first[..., 1], first[..., 0]) - np.arctan2(second[..., 1], second[..., 0])
        return np.abs(wrapped(turn)) / self._body.symmetry

    def _result(self) -> tuple[Any, Info]:
        (observation, info), now = super()._result(), self.episodes.measured
        if self._body:
            observation = np.concatenate([observation, self._action_frame(now)], axis=None, dtype=np.float32)
            yaws = self._body.symmetry * np.append(yaw_of(now.body.rotation), now.goal.extra.get("yaw", 0))
            own, wanted = np.column_stack([np.cos(yaws), np.sin(yaws)])
            achieved, desired = self._goal(now.body.position, own), self._goal(now.target, wanted)
        else:
            achieved, desired = self._goal(now.tool_position, now.tool_pose[:, :3, :3]), self._goal(*now.goal[:2])
        return {"observation": observation, "achieved_goal": achieved, "desired_goal": desired}, info

    def _action_frame(self, now: Situation) -> Array:
        """The tip, and the heading of the action's first axis. They relate the other terms to goals in `base_link`."""
        heading = now.body_bearing if self.settings.task.action == "planar-twist" else now.tool_yaw
        return np.hstack([now.tool_position, np.cos(heading), np.sin(heading)])

    def _goal(self, position: Array, rotation: Array | None) -> NDArray[np.float32]:
        parts = (position, rotation) if self._oriented else (position,)
        return np.concatenate(parts, axis=None, dtype=np.float32)  # type: ignore[arg-type]
