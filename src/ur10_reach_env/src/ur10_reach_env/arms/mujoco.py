"""Any number of arms in this process, on MuJoCo."""

import math
import os

import mujoco
import numpy as np
from mujoco.batch import Batch
from numpy.typing import NDArray

from ur10_reach_env.arms.base import Arm, ArmState
from ur10_reach_env.arms.mujoco_model import describe_scene
from ur10_reach_env.motion import Reference
from ur10_reach_env.robot import Array

MAX_TIMESTEP_S = 0.04
ARMS_PER_THREAD = 8  # Waking a thread for fewer costs more than it saves.
POSITION_STAGE = mujoco.mjtStage.mjSTAGE_POS.value


class MujocoArm(Arm):
    def __init__(self, count: int, period: float, base_height: float, max_timestep: float = MAX_TIMESTEP_S) -> None:
        super().__init__(count, period)
        self._substeps = math.ceil(period / max_timestep - 1e-9)
        self._timestep = period / self._substeps
        model = describe_scene(base_height).compile()
        model.opt.timestep = self._timestep
        threads = max(1, min(count // ARMS_PER_THREAD, len(os.sched_getaffinity(0))))
        self._batch = Batch(model, count, threads, persistent=True)
        self._position, self._velocity, self._set_point, self._acceleration, self._contacts = (
            self._batch.bind(name) for name in ("qpos", "qvel", "act", "ctrl", "ncon")
        )
        self._reference = Reference.at_rest(np.zeros((count, 6)))
        self._lost = np.zeros(count, dtype=bool)

    def reset(self, ids: NDArray[np.intp], joints: Array) -> ArmState:
        self._batch.state[ids] = 0
        self._position[ids] = joints
        self._batch.forward(ids, stage=POSITION_STAGE)
        self._reference = self._reference.resting(ids, joints)
        return self._state()

    def step(self, reference: Reference) -> ArmState:
        # The servo's set point is a ramp with the reference's slope, whose mean ends the cycle at its position.
        self._acceleration[:] = (reference.velocity - self._reference.velocity) / self.period
        mean_velocity = (reference.position - self._position) / self.period
        self._set_point[:] = mean_velocity - self._acceleration * ((self.period - self._timestep) / 2)
        self._batch.step(nstep=self._substeps, stage=POSITION_STAGE)
        self._reference = reference
        return self._state()

    def _state(self) -> ArmState:
        # A semi-implicit step's velocity is the step's mean, so it trails the position by half a step.
        velocity = self._velocity + self._acceleration * (self._timestep / 2)
        return ArmState(self._position.copy(), velocity, self._reference, self._contacts > 0, self._lost)
