"""Pick a cube up, and hold it still at a point."""

import numpy as np

from ur10_reach_env.mdp.sampler import Rows
from ur10_reach_env.mdp.situation import Flags, Goal, Situation
from ur10_reach_env.mdp.touch.grasping import GraspingTask
from ur10_reach_env.mdp.touch.quantities import is_between_fingers, is_still
from ur10_reach_env.mdp.touch.task import CUBE, kept
from ur10_reach_env.robots.joints import Array


class Pick(GraspingTask):
    bodies = (CUBE,)
    training = {"steps": 900_000, "in_training": {"max_steps": 60}}
    episode_s = 8
    stages = ("reaching", "grasping", "carrying", "holding still")

    def draw(self, rng: np.random.Generator, count: int) -> Rows:
        rows, target = self.on_the_table(rng, count, CUBE), self.region.sample(rng, count)
        target[:, 2] += rng.uniform(rows["cube_size"] / 2, self.highest)
        clear = self.is_clear(rows["cube_position"], rows["cube_size"]) & self.is_clear(target, rows["cube_size"])
        return kept(self.starts(rng, rows | {"target": target}), clear)

    def goal(self, time: Array) -> Goal:
        return Goal(self.drawn["target"], body="cube")

    def success(self, now: Situation) -> Flags:
        return super().success(now) & now.holds & is_still(now)

    def stage(self, now: Situation) -> np.ndarray:
        return is_between_fingers(now) + now.holds * (1 + super().success(now))

    def rule(self) -> str:
        return f"holding the cube still within {self.settings.threshold:g} m"
