"""What the tasks with a gripper share."""

from typing import Any

import numpy as np

from ur10_reach_env.mdp import rewards as common
from ur10_reach_env.mdp.plant import TWISTS
from ur10_reach_env.mdp.sampler import Rows
from ur10_reach_env.mdp.touch import observations, rewards
from ur10_reach_env.mdp.touch.task import AREA_REACH_M, TableTask
from ur10_reach_env.robots.geometry import wrapped
from ur10_reach_env.robots.joints import Array
from ur10_reach_env.robots.kinematics import Kinematics
from ur10_reach_env.scene.scene import Scene

HIGHEST_M = 0.25
LOWEST_START_M = 0.1
LEAST_ROOM_M = 0.01
"""Between the open fingers and the largest cube."""


class GraspingTask(TableTask):
    observation = observations.GRASPING
    reward_terms = {
        rewards.reaching: 1,
        rewards.grasping: 1,
        rewards.wrong_grip: -0.1,
        rewards.bringing: 1,
        rewards.cutting_in: -1.5,
        rewards.pressing: -2,
        rewards.spinning: -0.1,
        rewards.jolting: -0.01,
        rewards.success: 3,
        common.collision: -1,
        common.failure: -2,
    }
    defaults = {"action": "upright-twist", "gripper": "robotiq-2f85"}

    def __init__(self, settings: Any, scene: Scene, count: int = 1, kinematics: Kinematics | None = None) -> None:
        super().__init__(settings, scene, count, kinematics)
        if not scene.gripper:
            raise ValueError("this task needs a gripper")
        if settings.action not in TWISTS:
            raise ValueError(
                f"the action {settings.action} cannot move the fingers: take upright-twist, or the baseline script"
            )
        self._stroke, largest, heaviest = scene.gripper.stroke, settings.object_size[-1], settings.object_mass[-1]
        if largest > self._stroke - LEAST_ROOM_M + 1e-9:
            raise ValueError(
                f"an object of {largest:g} m is too large for the {scene.cell.gripper}, which opens to "
                f"{self._stroke:g} m: set an object_size of up to {self._stroke - LEAST_ROOM_M:g}"
            )
        if heaviest + scene.tool_mass > scene.robot.payload:
            raise ValueError(f"with its gripper, a {scene.robot.title} cannot carry an object of {heaviest:g} kg")

    @property
    def highest(self) -> float:
        """Of a goal or a start above the table. It is less on an arm that is smaller than a UR5e."""
        return HIGHEST_M * min(self.scene.robot.reach / AREA_REACH_M, 1)

    def starts(self, rng: np.random.Generator, rows: Rows, clear_above: Array | float = 0) -> Rows:
        """The tool starts anywhere above the area. Part of the way, it is over the cube, around it, or carries it.

        It carries it anywhere between its place and the target, with its middle at least `clear_above` the table.
        """
        count, cube, size = len(rows["target"]), rows["cube_position"], rows["cube_size"]
        tip, yaw = self.region.sample(rng, count), rng.uniform(-np.pi / 4, np.pi / 4, count)
        tip[:, 2] += rng.uniform(LOWEST_START_M, self.highest, count)
        partway, phase = rng.random(count) < self.settings.partway, rng.random(count)
        over, carried = partway & (phase < 0.5), partway & (phase >= 0.5)
        lifted = rows["target"] + (cube - rows["target"]) * rng.random((count, 1)) ** 2
        lifted[:, 2] = np.maximum(lifted[:, 2], self.floor + clear_above) + rng.uniform(0.001, 0.02, count)
        above = cube + np.column_stack([rng.uniform(-0.003, 0.003, (count, 2)), rng.uniform(0, size)])
        tip = np.where(over[:, None], above, np.where(carried[:, None], lifted, tip))
        yaw = np.where(partway, wrapped(4 * rows["cube_yaw"]) / 4, yaw)
        return rows | {
            "cube_position": np.where(carried[:, None], lifted, cube),
            "joints": self.tool_at(tip, yaw),
            "gripper_width": np.where(carried, size, self._stroke),
            "grip": np.where(carried, 0, self._stroke),
        }
