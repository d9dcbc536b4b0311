"""Bring the tool's tip to a position and an orientation, and hold it there."""

import math

import numpy as np
from pydantic import Field

from ur10_reach_env.robots.joints import Array
from ur10_reach_env.tasks import observations
from ur10_reach_env.tasks.geometry import TINY, rotation_of
from ur10_reach_env.tasks.moving import MovingSettings, MovingTask
from ur10_reach_env.tasks.situation import Flags, Situation, Step
from ur10_reach_env.tasks.stock import Rows

TURNED_IN_COST = 4
WOUND_COST_PER_RAD = 1.5
WOUND_RAD = (4, np.pi)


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
        "warm_up": 0.06,
        "train_angle_threshold": 0.005,
        "train_start_anywhere": 0.8,
        "train_chain": 0.25,
        "train_target_speed": (0.02, 0.3),
        "train_moving_share": 0.25,
    }
    horizon_s = 1.1
    joints = 6
    slow_radius = (0.08, 0.08, 0.08, 0.05, 0.05, 0.05)
    observation = (*observations.POSITION, *observations.ORIENTATION, observations.target_motion)

    def draw_still(self, rng: np.random.Generator, count: int) -> Rows:
        target, rotation = self.region.sample(rng, count), pointing_down(rng, count, self.settings.max_tilt)
        kept = self.admits(target, rotation)
        return {"target": target[kept], "rotation": rotation[kept]}

    def reward(self, step: Step) -> Array:
        return super().reward(step) + _awkwardness(step.before) - _awkwardness(step.after)

    def success(self, now: Situation) -> Flags:
        return super().success(now) & (now.angle <= self.settings.angle_threshold)

    def rule(self) -> str:
        return f"{super().rule()} and {math.degrees(self.settings.angle_threshold):.3g}°"


def _awkwardness(now: Situation) -> Array:
    """Two postures are hard to undo late: a wrist that points back at the base, and a wound one.

    The first costs reach, and so counts only for far targets. The second keeps it from turning over.
    """
    radius = now.polar[2][:, 0]
    far = np.clip(4 * (radius / now.rig.scene.robot.reach - 0.4), 0, 1)
    turned_in = np.maximum(-np.vecdot(now.axes[4, :, :2], now.sought[:, :2]) / (radius + TINY), 0)
    wound = np.maximum(np.abs(now.arm.position[:, 3:5]) - WOUND_RAD, 0)
    return TURNED_IN_COST * far * turned_in + WOUND_COST_PER_RAD * wound.sum(axis=1)


def pointing_down(rng: np.random.Generator, count: int, max_tilt: float) -> Array:
    """Uniform among the (count, 3, 3) orientations whose z axis is within `max_tilt` of straight down."""
    lean, yaw = rng.uniform(-np.pi, np.pi, (2, count))
    half_tilt = np.arccos(rng.uniform(math.cos(max_tilt), 1, count)) / 2
    upright, leaning = np.cos(half_tilt), np.sin(half_tilt)
    parts = upright * np.cos(yaw), upright * np.sin(yaw), leaning * np.cos(lean), leaning * np.sin(lean)
    return rotation_of(np.stack(parts, axis=1))
