"""Pereira's observation (equation 3.3) and action (3.4)."""

import numpy as np

from ur10_reach_env.presets.base import Preset
from ur10_reach_env.robots.motion import Reference
from ur10_reach_env.robots.ur10 import FULL_SPEED, JOINT_RANGE, MOVING, Array
from ur10_reach_env.situation import Situation


class PublishedPreset(Preset):
    # A collision can throw a joint beyond its top speed.
    high = np.array([5, np.pi, np.pi, *[1] * MOVING, *2 * FULL_SPEED[:MOVING]], dtype=np.float32)
    low = np.concatenate([[0, 0], -high[2:]], dtype=np.float32)

    def _features(self, now: Situation) -> tuple[Array, ...]:
        in_base = self.settings.target_frame == "base"
        x, y, z = (now.target if in_base else (now.error[:, None] @ now.tool_pose[:, :3, :3])[:, 0]).T[..., None]
        across = np.hypot(x, y)
        spherical = np.hypot(across, z), np.arctan2(across, z), np.arctan2(y, x)
        return *spherical, normalized(now.arm.position), now.arm.velocity[:, :MOVING]

    def command(self, now: Situation, action: Array) -> Reference:
        goal = now.arm.reference.position.copy()
        goal[:, :MOVING] = action * JOINT_RANGE[:MOVING]
        return self.limits.toward(now.arm.reference, goal)


def normalized(joints: Array) -> Array:
    return joints[:, :MOVING] / JOINT_RANGE[:MOVING]
