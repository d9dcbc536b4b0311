"""Bring the tool's tip to a position and an orientation, and hold it there."""

import math

import numpy as np
from pydantic import Field

from ur10_reach_env.mdp import observations, rewards
from ur10_reach_env.mdp.moving import MovingSettings, MovingTask
from ur10_reach_env.mdp.resets import pointing_down
from ur10_reach_env.mdp.sampler import Rows
from ur10_reach_env.mdp.situation import Flags, Situation


class PoseSettings(MovingSettings):
    angle_threshold: float = Field(math.radians(1), gt=0, le=math.pi)
    """A success also needs the tool's orientation this near the target's, in rad."""
    max_tilt: float = Field(math.radians(45), ge=0, le=3.1416)
    """How far a target's z axis leans from straight down at most, in rad."""


class Pose(MovingTask):
    Settings = PoseSettings
    observation = (*observations.POSITION, *observations.ORIENTATION, observations.target_motion)
    reward_terms = {
        rewards.nearing_configuration: 1,
        rewards.following: 4,
        rewards.unrest: -0.003,
        rewards.crowding: -2,
        rewards.floor_crowding: -2,
        rewards.collision: -1,
        rewards.failure: -1,
    }
    joints = 6
    defaults = {
        "threshold": 0.005,
        "hold": True,
        "chain": 0.5,
        "slow_radius": (0.08, 0.08, 0.08, 0.05, 0.05, 0.05),
    }
    training = {
        "steps": 4_000_000,
        "net_arch": (128, 128, 128),
        "gae_lambda": 0.85,
        "in_training": {
            "retry": 0.25,
            "angle_threshold": 0.005,
            "start_anywhere": 0.6,
            "chain": 0.25,
            "target_speed": (0.02, 0.3),
            "moving_share": 0.25,
        },
    }
    # From target to target is what is hard there, and from a random pose there is often no way.
    training_among_obstacles = {
        "steps": 3_800_000,
        "net_arch": (160, 160, 160, 160),
        "in_training": {"retry": 0.35, "threshold": 0.002, "start_anywhere": 0.05, "chain": 0.6, "moving_share": 0.05},
    }
    horizon_s = 1.1

    def draw_still(self, rng: np.random.Generator, count: int) -> Rows:
        target, rotation = self.region.sample(rng, count), pointing_down(self.scene, rng, count, self.settings.max_tilt)
        kept = self.admits(target, rotation)
        return {"target": target[kept], "rotation": rotation[kept]}

    def success(self, now: Situation) -> Flags:
        return super().success(now) & (now.angle <= self.settings.angle_threshold)

    def rule(self) -> str:
        return f"{super().rule()} and {math.degrees(self.settings.angle_threshold):.3g}°"
