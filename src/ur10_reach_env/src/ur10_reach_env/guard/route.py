"""A collision-free path of straight lines in joint space: Kuffner and LaValle's RRT-Connect, then shortcuts."""

from collections.abc import Callable
from itertools import pairwise

import numpy as np

from ur10_reach_env.robots.joints import Array

ROUNDS = 3000
STEP_RAD = 0.8
SPREAD_RAD = (0.3, 2.0)
"""How far from the straight line poses are drawn. Each draw takes a spread between these."""

IsFree = Callable[[Array, Array], bool]
"""Of the line from one pose to another. One that starts too near to something is free if it comes no nearer."""


class _Tree:
    def __init__(self, root: Array, is_free: IsFree) -> None:
        self.poses, self._parents, self._is_free = [root], [-1], is_free

    def extend(self, aim: Array) -> bool:
        """One step from the nearest pose, if that is free."""
        nearest = int(np.linalg.norm(self.poses - aim, axis=1).argmin())
        offset = aim - self.poses[nearest]
        length = np.linalg.norm(offset)
        pose = aim if length <= STEP_RAD else self.poses[nearest] + offset * (STEP_RAD / length)
        if free := self._is_free(self.poses[nearest], pose):
            self.poses.append(pose)
            self._parents.append(nearest)
        return free

    def connect(self, aim: Array) -> bool:
        while self.extend(aim):
            if self.poses[-1] is aim:
                return True
        return False

    def branch(self) -> list[Array]:
        """From the newest pose to the root."""
        indices = [len(self.poses) - 1]
        while indices[-1]:
            indices.append(self._parents[indices[-1]])
        return [self.poses[index] for index in indices]


def find_route(start: Array, goal: Array, lower: Array, upper: Array, is_free: IsFree) -> list[Array] | None:
    """The corners after `start`, with `goal` as the last. The same question always gets the same answer."""
    rng, trees = np.random.default_rng(0), (_Tree(start, is_free), _Tree(goal, is_free))
    for turn in range(ROUNDS):
        growing, other = trees[turn % 2], trees[1 - turn % 2]
        aim = start + rng.random() * (goal - start) + rng.normal(0, rng.uniform(*SPREAD_RAD), 6)
        if growing.extend(np.clip(aim, lower, upper)) and other.connect(growing.poses[-1]):
            corners = _shortcut(trees[0].branch()[::-1] + trees[1].branch()[1:], is_free)
            halved = [pose for a, b in pairwise(corners) for pose in (a, (a + b) / 2)]
            return min(corners, _shortcut([*halved, goal], is_free), key=_cost)[1:]
    return None


def _shortcut(path: list[Array], is_free: IsFree) -> list[Array]:
    """From each corner to the farthest pose of the path that is in sight."""
    corners, at = [path[0]], 0
    while at < len(path) - 1:
        later = range(len(path) - 1, at + 1, -1)
        at = next((to for to in later if is_free(path[at], path[to]) or is_free(path[to], path[at])), at + 1)
        corners.append(path[at])
    return corners


def _cost(corners: list[Array]) -> float:
    """The arm stops at each corner, which counts as much as a short step."""
    return np.linalg.norm(np.diff(corners, axis=0), axis=1).sum() + len(corners) * STEP_RAD / 4
