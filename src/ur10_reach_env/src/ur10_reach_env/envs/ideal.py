"""A task's episodes with no simulator, for looking at a task before it runs."""

from collections.abc import Iterator

import numpy as np

from ur10_reach_env.arms.base import ArmState
from ur10_reach_env.mdp.situation import Situation
from ur10_reach_env.mdp.task import Task

MOMENTS, MOST_CYCLES = 9, 500


def on_the_goal(task: Task, arm: ArmState) -> Iterator[Situation]:
    """Through the episodes that have just begun, as if the tool were always on its goal, though the `arm` stands.

    A memory gets every cycle, so that it leads to all the goals that it can.
    """
    steps, period = task.settings.max_steps, task.plant.limits.period
    before: Situation | None = None
    for time in np.linspace(0, steps * period, min(steps + 1, MOST_CYCLES) if task.memory else MOMENTS):
        now = Situation(
            task.plant, arm, task.goal(np.full(task.count, time)), task.memory, before.frames if before else None
        )
        now.tool_position, now.angle = now.target, np.zeros(task.count)
        if before:
            task.update(before, now)
        yield (before := now)
