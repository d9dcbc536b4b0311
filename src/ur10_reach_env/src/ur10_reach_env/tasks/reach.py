"""Bring the tip to a point: Pereira's `reach`, and his `reach-eval` over a table."""

import numpy as np

from ur10_reach_env.robots.joints import Array
from ur10_reach_env.tasks import regions
from ur10_reach_env.tasks.base import Task
from ur10_reach_env.tasks.moving import MovingTask
from ur10_reach_env.tasks.situation import Flags


class PointTask(Task):
    """In its own empty room every point of the region counts. In a cell, only those that the arm can reach."""

    def admits(self, target: Array, rotation: Array | None = None) -> Flags:
        return np.ones(len(target), dtype=bool) if self.is_bare else super().admits(target)


class Reach(MovingTask, PointTask):
    defaults = {"action_cycle_rate": 12.5, "speed_scale": 0.2}
    training = {"steps": 1_200_000, "train_start_turn": 5, "train_start_anywhere": 0.6}
    episode_s = 24
    mounting_height = 0.1
    start = (0, -2.5, 1.5, 0, -1.4, 0)

    def own_region(self) -> regions.Region:
        return regions.Dome(0.3 * self.size, self.scene.robot.reach)

    def range(self) -> float:
        return super().range() if self.scene.cell.target_region else self.scene.robot.reach


class ReachEval(PointTask):
    defaults = {"action_cycle_rate": 30, "speed_scale": 1}
    training = {"steps": 300_000}
    mounting_height = 0.1
    start = (-0.24, -1.55, 1.75, -1.77, -1.57, 0)

    def own_region(self) -> regions.Region:
        """A rectangle under the tool's start."""
        low, high = np.array([(0.45, -0.4, 0.25), (0.95, 0.4, 0.25)]) * self.size
        return regions.Box(low.tolist(), high.tolist())
