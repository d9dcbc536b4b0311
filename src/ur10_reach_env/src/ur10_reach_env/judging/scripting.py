"""What the scripts for the tasks that touch share."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from typing import ClassVar

import numpy as np

from ur10_reach_env.envs.settings import EnvSettings
from ur10_reach_env.mdp.situation import Flags, Situation
from ur10_reach_env.mdp.task import Task
from ur10_reach_env.robots.joints import Array

BRAKING_SHARE = 0.65
"""Of the action's acceleration."""
GAIN_PER_CYCLE = 0.6


class Controller(ABC):
    """Of a task's n arms. It reads poses and sizes as they are measured, and no body's velocity, mass or friction."""

    action: ClassVar[str]
    """The one through which it acts."""

    def __init__(self, task: Task, parameters: Mapping[str, float]) -> None:
        """With that action's parameters."""
        self.settings, self.parameters, self.period = task.settings, parameters, task.plant.limits.period

    @classmethod
    def check(cls, settings: EnvSettings) -> None:
        """Refuses what it was not written for."""
        if settings.task.action != cls.action:
            raise ValueError(
                f"the script for {settings.name} needs the action {cls.action}, not {settings.task.action}"
            )

    @abstractmethod
    def __call__(self, now: Situation, fresh: Flags) -> Array:
        """The actions. The `fresh` arms begin an episode, as all do in the first call."""

    def arrival_speed(self, distance: Array) -> Array:
        """From which the tip stops within that distance, without overshoot."""
        braking = np.sqrt(2 * BRAKING_SHARE * self.parameters["acceleration"] * distance)
        return np.minimum(braking, GAIN_PER_CYCLE / self.period * distance)

    def committed_tip(self, now: Situation) -> Array:
        """Where the reference gets to if it stops in the next cycle, (n, 3). Control from there meets no delay."""
        return now.commanded.tool_position + now.commanded.tool_velocity * (self.period / 2)
