"""A task's metrics, of which some are taken over the whole episode."""

from collections.abc import Callable

import numpy as np

from rl_base.settings import unknown
from ur10_reach_env.mdp.sampler import Rows
from ur10_reach_env.mdp.situation import Situation
from ur10_reach_env.mdp.task import Task, merged

REDUCTIONS: dict[str, Callable[[np.ndarray, np.ndarray, np.ndarray], np.ndarray]] = {
    "mean": lambda so_far, value, steps: so_far + (value - so_far) / np.maximum(steps, 1),
    "sum": lambda so_far, value, _: so_far + value,
    "max": lambda so_far, value, _: np.maximum(so_far, value),
    "min": lambda so_far, value, _: np.minimum(so_far, value),
}


class Metrics:
    def __init__(self, task: Task) -> None:
        self._task, self._reductions = task, merged(type(task), "metrics_over_episode")
        for how in set(self._reductions.values()) - REDUCTIONS.keys():
            raise unknown("way to take a metric over the episode", how, REDUCTIONS)
        self._so_far = {name: np.zeros(task.count) for name in self._reductions}

    def add(self, now: Situation, steps: np.ndarray) -> None:
        """After each step. The start does not count."""
        values = self._task.metrics(now) if self._reductions else {}
        for name, how in self._reductions.items():
            if name not in values:
                raise unknown("metric", name, values)
            if values[name].ndim != 1:
                raise ValueError(f"to be taken over the episode, the metric '{name}' must be one number for each arm")
            self._so_far[name] = np.where(
                steps > 1, REDUCTIONS[how](self._so_far[name], values[name], steps), values[name]
            )

    def at(self, now: Situation, steps: np.ndarray) -> Rows:
        values = dict(self._task.metrics(now))
        return values | {name: np.where(steps > 0, each, values[name]) for name, each in self._so_far.items()}
