"""Put one cube on another, and leave it standing."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from ur10_reach_env.mdp.sampler import Rows
from ur10_reach_env.mdp.situation import Flags, Goal, Situation
from ur10_reach_env.mdp.touch import rewards
from ur10_reach_env.mdp.touch.grasping import GraspingTask
from ur10_reach_env.mdp.touch.quantities import is_between_fingers, is_level
from ur10_reach_env.mdp.touch.task import CUBE, kept
from ur10_reach_env.robots.geometry import length
from ur10_reach_env.robots.joints import Array

LOWER = replace(CUBE, name="lower_cube", position=(0.6, 0.15, 0.02), colour=(0.15, 0.5, 0.85, 1))
APART_M, LEFT_M, STANDING_S = 0.1, 0.05, 1


class Stack(GraspingTask):
    bodies = (CUBE, LOWER)
    reward_terms = GraspingTask.reward_terms | {rewards.letting_go: 1, rewards.wandering: -0.1}
    initial_memory = {"standing_s": 0.0}
    reset_options = ("joints",)
    training = {"steps": 1_200_000, "in_training": {"max_steps": 75}}
    episode_s = 12
    stages = ("reaching", "grasping", "carrying", "letting go", "standing")

    def draw(self, rng: np.random.Generator, count: int) -> Rows:
        if (across := length(np.subtract(self.region.high, self.region.low))) < 1.2 * APART_M:
            raise ValueError(f"an area of {across:.2f} m across has no room for two cubes that lie {APART_M} m apart")
        rows = self.on_the_table(rng, count, CUBE) | self.on_the_table(rng, count, LOWER)
        upper, lower = rows["cube_position"], rows["lower_cube_position"]
        upper_size, lower_size = rows["cube_size"], rows["lower_cube_size"]
        clear = self.is_clear(upper, upper_size) & self.is_clear(lower, lower_size)
        apart = length((upper - lower)[:, :2]) >= np.maximum(APART_M, (upper_size + lower_size) / np.sqrt(2))
        target = lower + np.outer((upper_size + lower_size) / 2, (0, 0, 1))
        return kept(self.starts(rng, rows | {"target": target}, lower_size + upper_size / 2), clear & apart)

    def goal(self, time: Array) -> Goal:
        return Goal(self.drawn["target"], body="cube", on=LOWER.name)

    def remember(self, before: Situation, now: Situation) -> Mapping[str, np.ndarray]:
        """The tool has left once its tip is that far from the ball around the cube."""
        has_left = length(now.tool_position - now.body.position) - length(now.body_size) / 2 >= LEFT_M
        stands = super().success(now) & is_level(now) & has_left
        return {"standing_s": (now.memory["standing_s"] + now.plant.limits.period) * stands}

    def success(self, now: Situation) -> Flags:
        return now.memory["standing_s"] > STANDING_S + 1e-6

    def stage(self, now: Situation) -> np.ndarray:
        reached = [now.memory["standing_s"] > 0, super().success(now), now.holds, is_between_fingers(now)]
        return np.select(reached, [4, 3, 2, 1])

    def rule(self) -> str:
        return f"one cube standing on the other within {self.settings.threshold:g} m, 1 s after the tool has left"
