"""Whether the tool is still on its way to a target, has arrived, or is stuck."""

import math
from typing import Literal

import numpy as np

from ur10_reach_env.robots.joints import Array

REACHED_M = 0.01
"""With an orientation, 2.9° count as much."""
SETTLING_S, PATIENCE_S = 0.5, 3.0
"""The tool has settled once it has stood for the first. The second without progress ends any approach."""
NEW_GROUND_M = 0.05
GAIN_SHARE, LEAST_GAIN_M, SURE_GAIN_M = 0.1, 2e-5, 0.01
SAME_POINT_M = 5e-4

Outcome = Literal["moving", "reached", "stuck"]


class Approach:
    """Progress is coming nearer than before or, as the way may lead round the base, getting to a new place.

    A place is a point in m, with further coordinates where the orientation counts.
    """

    def __init__(self, target: Array) -> None:
        self.target = target
        self.outcome: Outcome = "moving"
        self.is_there = False
        """Whether it has arrived, or is as near to a target at which it cannot rest."""
        self._best = math.inf
        self._visited = np.empty((0, len(target)))
        self._progress_at = self._moved_at = 0.0
        self._stands_at = np.full(len(target), np.inf)

    def serves(self, target: Array) -> bool:
        """Whether it can go on for this target. One that is sent again and again must not start it anew."""
        return math.dist(target, self.target) <= (SAME_POINT_M if self.outcome == "reached" else REACHED_M)

    def follow(self, time: float, tool: Array, target: Array, moves: bool = False, crowded: bool = False) -> None:
        """There is no arrival at a target that `moves`. An arm that is `crowded` by spheres is not stuck either."""
        distance = math.dist(tool, target)
        if self._best - distance > min(max(GAIN_SHARE * distance, LEAST_GAIN_M), SURE_GAIN_M):
            self._best, self._progress_at = distance, time
        if (np.linalg.norm(self._visited - tool, axis=1) > NEW_GROUND_M).all():
            self._visited, self._progress_at = np.vstack([self._visited, tool]), time
        if math.dist(tool, self._stands_at) > SAME_POINT_M:
            self._stands_at, self._moved_at = tool, time
        near = distance <= REACHED_M
        if restless := crowded or (moves and near):
            self._progress_at = time
        has_settled = near and time - max(self._progress_at, self._moved_at) >= SETTLING_S
        if has_settled or time - self._progress_at >= PATIENCE_S:
            self.target, self.outcome = target, "reached" if near else "stuck"
        self.is_there = near and (restless or self.outcome == "reached")
