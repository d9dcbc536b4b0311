"""Bring the tool's tip to a position and an orientation, and hold it there."""

import math

import numpy as np
from numpy.typing import NDArray
from pydantic import Field

from ur10_reach_env.mdp import observations
from ur10_reach_env.mdp.goal_configurations import ends_hold, ends_of, standing
from ur10_reach_env.mdp.moving import MovingSettings, MovingTask
from ur10_reach_env.mdp.rewards import BOX_MARGIN_M, COLLISION_COST, following, intrusion, nearing, unrest
from ur10_reach_env.mdp.sampler import Rows
from ur10_reach_env.mdp.situation import Ends, Flags, Situation, Step
from ur10_reach_env.robots.geometry import rotation_of
from ur10_reach_env.robots.joints import Array

FLOOR_MARGIN_M = 0.03
CAUTION = 2
"""Collisions and crowding cost this much more than under `approach`, as getting nearer pays more too."""


class PoseSettings(MovingSettings):
    angle_threshold: float = Field(math.radians(1), gt=0, le=math.pi)
    """A success also needs the tool's orientation this near the target's, in rad."""
    max_tilt: float = Field(math.radians(45), ge=0, le=3.1416)
    """How far a target's z axis leans from straight down at most, in rad."""


class Pose(MovingTask):
    Settings = PoseSettings
    defaults = {"action_cycle_rate": 25, "speed_scale": 0.5, "threshold": 0.005, "hold": True, "chain": 0.5}
    training = {
        "algo": "ppo",
        "steps": 4_000_000,
        "net_arch": (128, 128, 128),
        "gae_lambda": 0.85,
        "train_retry": 0.25,
        "train_angle_threshold": 0.005,
        "train_start_anywhere": 0.6,
        "train_chain": 0.25,
        "train_target_speed": (0.02, 0.3),
        "train_moving_share": 0.25,
    }
    # From target to target is what is hard there, and from a random pose there is often no way.
    training_among_obstacles = {
        "steps": 3_800_000,
        "net_arch": (160, 160, 160, 160),
        "train_retry": 0.35,
        "train_threshold": 0.002,
        "train_start_anywhere": 0.05,
        "train_chain": 0.6,
        "train_moving_share": 0.05,
    }
    horizon_s = 1.1
    joints = 6
    slow_radius = (0.08, 0.08, 0.08, 0.05, 0.05, 0.05)
    observation = (*observations.POSITION, *observations.ORIENTATION, observations.target_motion)

    def draw_still(self, rng: np.random.Generator, count: int) -> Rows:
        target, rotation = self.region.sample(rng, count), pointing_down(rng, count, self.settings.max_tilt)
        rotation = self.scene.mounting.level[:3, :3] @ rotation
        kept = self.admits(target, rotation)
        return {"target": target[kept], "rotation": rotation[kept]}

    def ends(self, ids: NDArray[np.intp], joints: Array) -> Ends:
        return ends_of(self.plant, self.drawn["target"][ids], self.drawn["rotation"][ids], joints)

    def reward(self, step: Step) -> Array:
        """Pays for the joints' way to a still target, and for the tool's way to one that moves."""
        before, after, paid = step.before, step.after, nearing(step)
        if after.goal.ends is not None:
            paid = np.where(ends_hold(after), standing(after) - standing(before), paid)
        return paid + following(step) - unrest(step) - CAUTION * (COLLISION_COST * after.collision + _crowding(after))

    def success(self, now: Situation) -> Flags:
        return super().success(now) & (now.angle <= self.settings.angle_threshold)

    def rule(self) -> str:
        return f"{super().rule()} and {math.degrees(self.settings.angle_threshold):.3g}°"


def _crowding(now: Situation) -> Array:
    """Of the floor by the arm from its elbow on, and of the boxes."""
    beads, scene = now.plant.collision_spheres, now.plant.scene
    outer = beads.part > 1
    height = (scene.mounting.height(now.collision_centres.T).T[outer] - beads.radius[outer]).min(
        axis=0
    ) + scene.mounting_height
    cost = intrusion(now, FLOOR_MARGIN_M - height)
    return cost + intrusion(now, BOX_MARGIN_M - now.near_gaps.size.min(axis=(0, 1))) if scene.obstacles else cost


def pointing_down(rng: np.random.Generator, count: int, max_tilt: float) -> Array:
    """Uniform among the (count, 3, 3) orientations whose z axis is within `max_tilt` of straight down."""
    lean, yaw = rng.uniform(-np.pi, np.pi, (2, count))
    half_tilt = np.arccos(rng.uniform(math.cos(max_tilt), 1, count)) / 2
    upright, leaning = np.cos(half_tilt), np.sin(half_tilt)
    parts = upright * np.cos(yaw), upright * np.sin(yaw), leaning * np.cos(lean), leaning * np.sin(lean)
    return rotation_of(np.stack(parts, axis=1))
