"""Bring the tip to a point: Pereira's `reach`, and his `reach-eval` over a table."""

import numpy as np

from ur10_reach_env.mdp import regions, rewards
from ur10_reach_env.mdp.moving import MovingTask
from ur10_reach_env.mdp.situation import Flags
from ur10_reach_env.mdp.task import Task
from ur10_reach_env.robots.joints import Array


class PointTask(Task):
    reward_terms = Task.reward_terms | {rewards.unrest: -0.015}  # TD3 needs more than PPO does to keep calm.

    def admits(self, target: Array, rotation: Array | None = None) -> Flags:
        """In its own empty room every point of the region counts. In a cell, only those that the arm can reach."""
        scene = self.scene
        crowded = scene.obstacles or scene.tool or scene.cell.joint_limits or scene.cell.target_region
        if crowded or not scene.mounting.upright or scene.mounting_height < self.mounting_height:
            return super().admits(target)
        return np.ones(len(target), dtype=bool)


class Reach(MovingTask, PointTask):
    reward_terms = PointTask.reward_terms | {rewards.elbow_lift: 10, rewards.effort: -0.005}
    defaults = {"action_cycle_rate": 12.5, "speed_scale": 0.2}
    training = {"algo": "td3", "steps": 1_500_000, "in_training": {"start_turn": 5, "start_anywhere": 0.6}}
    training_among_obstacles = {"in_training": {"start_anywhere": 0.15}}
    episode_s = 24
    horizon_s = 0.45
    mounting_height = 0.1
    start = (0, -2.5, 1.5, 0, -1.4, 0)

    def own_region(self) -> regions.Region:
        return regions.Dome(0.3 * self.size, self.scene.robot.reach)

    def range(self) -> float:
        return super().range() if self.scene.cell.target_region else self.scene.robot.reach


class ReachEval(PointTask):
    defaults = {"action_cycle_rate": 30, "speed_scale": 1}
    training = {"algo": "td3", "steps": 300_000}
    horizon_s = 0.3
    needs_upright = True
    mounting_height = 0.1
    start = (-0.24, -1.55, 1.75, -1.77, -1.57, 0)

    def own_region(self) -> regions.Region:
        """A rectangle under the tool's start."""
        low, high = np.array([(0.45, -0.4, 0.25), (0.95, 0.4, 0.25)]) * self.size
        return regions.Box(low.tolist(), high.tolist())
