"""Get the tool to where a ball will come down: Pereira's `catch`. It is trained on points, and judged with balls."""

from typing import ClassVar

from ur10_reach_env.mdp import regions, rewards
from ur10_reach_env.mdp.balls.settings import CatchSettings, catching_area
from ur10_reach_env.mdp.settings import TaskSettings
from ur10_reach_env.tasks.reach import PointTask


class Catch(PointTask):
    Settings: ClassVar[type[TaskSettings]] = CatchSettings
    # The long way to a far corner decides more catches than the last millimetre does.
    reward_terms = PointTask.reward_terms | {rewards.haste: 10}
    defaults = {"action_cycle_rate": 30, "speed_scale": 1}
    training = {
        "algo": "td3",
        "steps": 1_100_000,
        "bound_penalty": 0.001,
        "action_noise": 0.3,
        "in_training": {"threshold": 0.003, "chain": 0.1},
    }
    horizon_s = 0.22  # Haste is all that counts, and nothing is in the way.
    mounting_height = 1
    needs_upright = True
    start = (-0.2851, -1.0815, 2.3256, -2.47, -1.61, 0)

    def own_region(self) -> regions.Region:
        return catching_area(self.scene, self.settings.plane_z)
