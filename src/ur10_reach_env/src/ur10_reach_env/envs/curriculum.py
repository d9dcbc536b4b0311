"""Where episodes start, and which are played again, by the settings start_turn, start_anywhere, chain and retry."""

from collections import deque

import numpy as np

from ur10_reach_env.mdp.goal_configurations import best
from ur10_reach_env.mdp.resets import free_poses, partway, turned_base
from ur10_reach_env.mdp.sampler import Rows, Sampler
from ur10_reach_env.mdp.situation import Flags, Ids, Situation
from ur10_reach_env.mdp.task import Task
from ur10_reach_env.robots.joints import Array

KEPT, ENOUGH = 1024, 32
"""The latest failures are kept. With fewer than enough, fewer episodes are retries."""
NEAR_M = 0.04
"""An episode that ends this near its target lacks only precision, which every episode teaches."""
EASED_SHARE = 0.5
"""Of the retries. They start on the way to their goal configuration, so that a policy learns the last part first."""


class Curriculum:
    spread = 1.0
    """Share of `start_turn` and `start_anywhere` that is in force. A training's warm-up lowers it."""

    def __init__(self, task: Task) -> None:
        self._task = task
        self._anywhere = Sampler(self._free_poses, "a pose in which the arm is free")
        self.seed(np.random.default_rng())

    def seed(self, rng: np.random.Generator) -> None:
        self._rng = rng
        self._anywhere.seed(rng)
        self._failed: deque[tuple[Array, Rows]] = deque(maxlen=KEPT)
        self._starts, self._fresh = np.zeros((self._task.count, 6)), np.zeros(self._task.count, dtype=bool)

    def starts(self, ids: Ids, last: Situation | None) -> Array:
        """The (len(ids), 6) joints for these arms, whose episodes have ended in the `last` situation."""
        settings, rng = self._task.settings, self._rng
        joints = np.tile(self._task.start_pose, (len(ids), 1))
        if settings.start_turn:
            joints = turned_base(self._task.scene, rng, joints, self.spread * settings.start_turn)
        if settings.start_anywhere and (anywhere := rng.random(len(ids)) < self.spread * settings.start_anywhere).any():
            joints[anywhere] = self._anywhere.take(anywhere.sum())["joints"]
        if settings.chain and last:
            stay = (rng.random(len(ids)) < settings.chain) & ~(last.collision | last.failed)[ids]
            joints[stay] = last.arm.position[ids[stay]]
        return joints

    def note(self, ids: Ids, last: Situation, success: Flags) -> None:
        """Keeps the failures, but not of a retry, or the episodes that cannot be won would crowd out the rest."""
        failed = self._fresh & ~success & (last.collision | last.failed | (last.remaining > NEAR_M))
        for arm in ids[failed[ids]]:
            drawn = {name: rows[arm].copy() for name, rows in self._task.drawn.items()}
            self._failed.append((self._starts[arm].copy(), drawn))

    def with_retries(self, ids: Ids, joints: Array) -> Array:
        """Puts failed episodes in place of some that were just drawn, and gives the joints at which all start."""
        task, rng = self._task, self._rng
        again = rng.random(len(ids)) < task.settings.retry * min(len(self._failed) / ENOUGH, 1)
        self._starts[ids], self._fresh[ids] = joints, ~again
        for arm in ids[again]:
            self._starts[arm], drawn = self._failed[rng.integers(len(self._failed))]
            for name, row in drawn.items():
                task.drawn[name][arm] = row
        eased = ids[again & (rng.random(len(ids)) < EASED_SHARE)]
        if len(eased) and (goals := task.configurations(eased, start := self._starts[eased])):
            self._starts[eased] = partway(task.scene, rng, start, best(task.plant, goals, start))
        return self._starts[ids]

    def _free_poses(self, rng: np.random.Generator, count: int) -> Rows:
        return {"joints": free_poses(self._task.scene, rng, count)}
