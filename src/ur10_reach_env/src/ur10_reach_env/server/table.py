"""robo-gym's table on MuJoCo."""

from xml.etree import ElementTree

import mujoco
import numpy as np
from numpy.typing import NDArray

from ur10_reach_env.arms.base import ArmState
from ur10_reach_env.arms.mujoco import MujocoArm
from ur10_reach_env.robots.motion import Reference
from ur10_reach_env.robots.ur10 import Array
from ur10_reach_env.scene.mujoco import describe_scene
from ur10_reach_env.scene.sdf import TABLE


class MujocoTableArm(MujocoArm):
    """One arm. Touching the table is a collision, which ends robo-gym's episode, so the table need not push back."""

    def __init__(self, period: float, base_height: float) -> None:
        super().__init__(1, period, base_height)
        table = ElementTree.parse(TABLE)
        pose, size = (np.array(table.findtext(f".//{tag}", "").split(), dtype=float) for tag in ("pose", "size"))
        scene = describe_scene(base_height)
        scene.worldbody.add_geom(type=mujoco.mjtGeom.mjGEOM_BOX, pos=pose[:3], size=size / 2)
        self._table_model = scene.compile()
        self._table_data = mujoco.MjData(self._table_model)

    def reset(self, ids: NDArray[np.intp], joints: Array) -> ArmState:
        return self._with_table(super().reset(ids, joints))

    def step(self, reference: Reference) -> ArmState:
        return self._with_table(super().step(reference))

    def _with_table(self, state: ArmState) -> ArmState:
        self._table_data.qpos[:] = state.position[0]
        mujoco.mj_kinematics(self._table_model, self._table_data)
        mujoco.mj_collision(self._table_model, self._table_data)
        return state._replace(collision=state.collision | (self._table_data.ncon > 0))
