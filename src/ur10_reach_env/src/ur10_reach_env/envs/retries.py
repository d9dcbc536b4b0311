"""Plays failed episodes again, so that a training meets its rare hard cases often."""

from collections import deque

import numpy as np
from numpy.typing import NDArray

from ur10_reach_env.mdp.goal_configurations import partway
from ur10_reach_env.mdp.sampler import Rows
from ur10_reach_env.mdp.situation import Flags, Situation
from ur10_reach_env.mdp.task import Task
from ur10_reach_env.robots.joints import Array

KEPT, ENOUGH = 1024, 32
"""The latest failures are kept. With fewer than enough, fewer episodes are retries."""
NEAR_M = 0.04
"""An episode that ends this near its target lacks only precision, which every episode teaches."""
EASED_SHARE = 0.5
"""Of the retries. They start on the way to their end, so that a policy learns the last part first."""


class Retries:
    """A retry that fails is not kept again, or the episodes that cannot be won would crowd out the rest."""

    def __init__(self, task: Task, rng: np.random.Generator) -> None:
        self._task, self._rng = task, rng
        self._failed: deque[tuple[Array, Rows]] = deque(maxlen=KEPT)
        self._starts = np.zeros((task.count, 6))
        self._fresh = np.zeros(task.count, dtype=bool)

    def note(self, ids: NDArray[np.intp], last: Situation, success: Flags) -> None:
        """Of these arms' episodes, which are over."""
        failed = self._fresh & ~success & (last.collision | (last.remaining > NEAR_M))
        for arm in ids[failed[ids]]:
            drawn = {name: rows[arm].copy() for name, rows in self._task.drawn.items()}
            self._failed.append((self._starts[arm].copy(), drawn))

    def mix_in(self, ids: NDArray[np.intp], joints: Array) -> Array:
        """Puts failed episodes in place of some that were just dealt, and gives the joints at which all start."""
        again = self._rng.random(len(ids)) < self._task.settings.retry * min(len(self._failed) / ENOUGH, 1)
        self._starts[ids], self._fresh[ids] = joints, ~again
        for arm in ids[again]:
            self._starts[arm], drawn = self._failed[self._rng.integers(len(self._failed))]
            for name, row in drawn.items():
                self._task.drawn[name][arm] = row
        eased = ids[again & (self._rng.random(len(ids)) < EASED_SHARE)]
        if len(eased) and (ends := self._task.ends(eased, self._starts[eased])):
            self._starts[eased] = partway(self._task.plant, ends, self._starts[eased], self._rng)
        return self._starts[ids]
