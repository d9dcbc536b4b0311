"""Get the tool to where a ball will come down: Pereira's `catch`. It is trained on points, and judged with balls."""

import math
from typing import ClassVar

from pydantic import Field

from ball_trajectory.area import CatchingArea
from ur10_reach_env.mdp import regions
from ur10_reach_env.mdp.settings import TaskSettings
from ur10_reach_env.mdp.situation import Step
from ur10_reach_env.robots.joints import Array
from ur10_reach_env.scene.scene import Scene
from ur10_reach_env.tasks.reach import PointTask

LEAST_PLANE_HEIGHT_M = 0.35
"""Above the floor, for a UR10."""
HASTE_PAY_PER_METRE = 10


class CatchSettings(TaskSettings):
    plane_z: float | None = Field(None, ge=-2, le=2)
    """The height of the catching plane above the base, in m. By default 0, or higher where the floor is near."""


class Catch(PointTask):
    Settings: ClassVar[type[TaskSettings]] = CatchSettings
    defaults = {"action_cycle_rate": 30, "speed_scale": 1}
    training = {
        "algo": "td3",
        "steps": 1_100_000,
        "bound_penalty": 0.001,
        "action_noise": 0.3,
        "train_threshold": 0.003,
        "train_chain": 0.1,
    }
    horizon_s = 0.22  # Haste is all that counts, and nothing is in the way.
    mounting_height = 1
    needs_upright = True
    start = (-0.2851, -1.0815, 2.3256, -2.47, -1.61, 0)

    def own_region(self) -> regions.Region:
        return catching_area(self.scene, self.settings.plane_z)

    def reward(self, step: Step) -> Array:
        """The long way to a far corner decides more catches than the last millimetre does."""
        return super().reward(step) + HASTE_PAY_PER_METRE * (step.before.remaining - step.after.remaining) / self.size


def catching_area(scene: Scene, plane_z: float | None = None) -> CatchingArea:
    reach, size = scene.robot.reach, scene.robot.size
    if plane_z is None:
        plane_z = max(LEAST_PLANE_HEIGHT_M * size - scene.mounting_height, 0)
    if abs(plane_z) > 0.9 * reach:
        raise ValueError(f"a plane_z of {plane_z:g} m is beyond the {scene.robot.name}'s reach")
    return CatchingArea(0.3 * size, math.sqrt(reach**2 - plane_z**2), plane_z)
