"""Bring the tip to a point: Pereira's `reach`, and his `reach-eval` over a table."""

import numpy as np

from ur10_reach_env.mdp import regions
from ur10_reach_env.mdp.moving import MovingTask
from ur10_reach_env.mdp.rewards import approach, unrest
from ur10_reach_env.mdp.situation import Flags, Situation, Step
from ur10_reach_env.mdp.task import Task
from ur10_reach_env.robots.joints import Array

ELBOW_DOWN_COST_PER_METRE = 10
EFFORT_COST = 0.005


class PointTask(Task):
    """In its own empty room every point of the region counts. In a cell, only those that the arm can reach."""

    def admits(self, target: Array, rotation: Array | None = None) -> Flags:
        return np.ones(len(target), dtype=bool) if self.is_bare else super().admits(target)

    def reward(self, step: Step) -> Array:
        """TD3 needs more than PPO does to keep calm and clear."""
        return approach(step) - 4 * (unrest(step) + step.after.collision)


class Reach(MovingTask, PointTask):
    defaults = {"action_cycle_rate": 12.5, "speed_scale": 0.2}
    training = {"algo": "td3", "steps": 1_500_000, "train_start_turn": 5, "train_start_anywhere": 0.6}
    training_among_obstacles = {"train_start_anywhere": 0.15}
    episode_s = 24
    horizon_s = 0.45
    mounting_height = 0.1
    start = (0, -2.5, 1.5, 0, -1.4, 0)

    def own_region(self) -> regions.Region:
        return regions.Dome(0.3 * self.size, self.scene.robot.reach)

    def reward(self, step: Step) -> Array:
        """With two joints to spare, an arm that pays nothing for its actions keeps its wrist turning."""
        lifted = _elbow_down(step.before) - _elbow_down(step.after)
        effort = np.vecdot(step.action, step.action)
        return super().reward(step) + ELBOW_DOWN_COST_PER_METRE * lifted - EFFORT_COST * effort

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


def _elbow_down(now: Situation) -> Array:
    """How far the elbow hangs below the line from shoulder to wrist. So bent, the arm cannot get to low targets."""
    shoulder, elbow, wrist = now.frames[1:4, :, 2, 3]
    return np.maximum((shoulder + wrist) / 2 - elbow, 0) / now.plant.size
