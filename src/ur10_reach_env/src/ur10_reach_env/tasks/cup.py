"""Catch a thrown ball in a cup, anywhere on its path, and keep it."""

from collections.abc import Mapping

import numpy as np

from ur10_reach_env.mdp.balls import observations
from ur10_reach_env.mdp.balls import rewards as ball
from ur10_reach_env.mdp.balls.cup import CupTask
from ur10_reach_env.mdp.balls.keeping import NO_FATE, Fate
from ur10_reach_env.mdp.rewards import collision
from ur10_reach_env.mdp.situation import Flags, Situation

REPORTED = ("outcome", "closest_approach", "contact_time", "contact_position", "contact_velocity", "impact_speed")


class CupCatch(CupTask):
    observation = observations.BALL
    reward_terms = {
        ball.nearing_ball: 1,
        ball.soft_landing: 1,
        ball.spilling: -1,
        ball.carrying: -2,
        ball.leaning: -30,
        ball.jerk: -1,
        ball.near_the_stand: -60,
        ball.folding_up: -80,
        collision: -1,
    }
    defaults = {
        "action_cycle_rate": 30,
        "speed_scale": 1,
        "action": "velocities",
        "hold": True,
        "tool_shape": "cup",
        "tool_offset": (0, 0, 0.125),
        "tool_radius": 0.065,
    }
    training = {
        "algo": "ppo",
        "steps": 5_000_000,
        "gamma": 0.99,
        "log_std_init": -1.0,
        "delay": (0, 0.06),
        "in_training": {"surrogate": True, "chain": 0, "max_steps": 180, "start_turn": 0.05},
    }
    episode_s = 6
    mounting_height = 1
    start = (-0.14, -1.2, 1.8, -1.47, 1.57, 0)
    homing_acceleration = 2  # Or it would spill the ball.
    without_effect = ("threshold", "hold", "retry")

    def success(self, now: Situation) -> Flags:
        return now.memory["outcome"] == Fate.KEPT

    def failure(self, now: Situation) -> Flags:
        return (now.memory["outcome"] != NO_FATE) & ~self.success(now)

    def rule(self) -> str:
        kind = self.settings.ball if self.settings.restitution is None else "own"
        return f"keeping the {kind} ball of {self.settings.throws} throws"

    def metrics(self, now: Situation) -> Mapping[str, np.ndarray]:
        if self.settings.surrogate:
            return {"closest_approach": now.memory["closest_approach"]}
        throw = {"time": now.goal.extra["time"], "throw": self.drawn["throw"], "intercept": self.drawn["intercept"]}
        return {name: now.memory[name] for name in REPORTED} | throw
