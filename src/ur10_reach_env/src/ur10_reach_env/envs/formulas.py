"""A task's observation, command and reward as an environment calls them: for a few simulated arms, unrolled."""

from collections.abc import Callable
from functools import partial

import numpy as np
from numpy.typing import NDArray

from rl_base.unrolling import Unrolled
from ur10_reach_env.robots.joints import Array
from ur10_reach_env.robots.motion import Reference
from ur10_reach_env.tasks.base import Task
from ur10_reach_env.tasks.interface import Interface
from ur10_reach_env.tasks.registry import is_ours
from ur10_reach_env.tasks.rewards import Reward, is_own
from ur10_reach_env.tasks.situation import Situation

GIVEN = ("rig", "arm", "goal", "target")
KEPT = ("tool_position", "tool_orientation", "distance", "remaining", "scale", "collision")
KEPT_WITH = {"rotation": ("angle", "target_orientation"), "spheres": ("sphere_clearance",)}
"""What is worked out along with the observation, as the rest of a step asks for it. Some only for some goals."""


class Formulas:
    """The user's code is never unrolled, since it may read anything."""

    def __init__(self, task: Task, interface: Interface, reward: Reward | None, unroll: bool) -> None:
        """`reward` is the one that the settings put in place of the task's."""
        self.command: Callable[[Situation, Array], Reference] = interface.command
        self.reward: Reward = reward or task.reward
        self._look: Unrolled | None = None
        if not unroll or not all(term.__module__.startswith("ur10_reach_env.") for term in interface.terms):
            return
        self._look = Unrolled(partial(_look, interface), {Situation: GIVEN})
        known: dict[type, tuple] = {Situation: sum(KEPT_WITH.values(), GIVEN + KEPT)}
        self.command = Unrolled(self.command, known)
        pure = is_ours(type(task)) and not task.reward_has_memory
        if not is_own(task.settings.reward) and (reward or pure):
            self.reward = Unrolled(self.reward, known)

    def work_out(self, now: Situation) -> NDArray[np.float32] | None:
        """Where it pays, fills in a new situation's quantities all at once, and gives its observation."""
        if self._look is None:
            return None
        observation, quantities = self._look(now)
        vars(now).update(quantities)
        return observation


def _look(interface: Interface, now: Situation) -> tuple[NDArray[np.float32], dict[str, np.ndarray]]:
    more = [name for part, names in KEPT_WITH.items() if getattr(now.goal, part) is not None for name in names]
    return interface.observe(now), {name: getattr(now, name) for name in (*KEPT, *more)}
