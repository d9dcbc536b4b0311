"""The free ball beside each MuJoCo arm.

A ball hardly moves an arm, so ball and cup are a small model of their own, in which the cup goes the way that the arm
went. It is stepped only for the balls near their cups, and finely only for the quick ones.
"""

import math
from typing import Any

import mujoco
import numpy as np
from mujoco.batch import Batch
from numpy.typing import NDArray

from ball_trajectory.ballistics import GRAVITY
from ur10_reach_env.arms.base import ArmState, Ball
from ur10_reach_env.robots.joints import Array
from ur10_reach_env.scene.bodies import OUT_OF_SIGHT
from ur10_reach_env.scene.cup import WALL_M
from ur10_reach_env.scene.mujoco import GEOM, quaternion_of_pose
from ur10_reach_env.scene.scene import Scene

FINE_STEP_S, COARSE_STEP_S = 0.0005, 0.0042
SLOW_M_S = 0.5
"""A ball that is slower than this against its cup gets coarse steps."""
CUP_INERTIA = 1e4
"""Its mass in kg and its moments in kg m²: no ball turns it from its way."""
PUSH_OUT = 0.01
"""The share of an overlap that one step undoes. It adds at most this much to the restitution."""
NEAR_M = 0.03
TOUCH_M_S = 1e-6


class MujocoBalls:
    def __init__(self, scene: Scene, count: int, period: float, threads: int = 1) -> None:
        assert scene.cup
        assert scene.ball
        self._arguments, self._period = (scene, count, period, threads), period
        self._kinematics, self._middle = scene.robot.kinematics, np.array([0, 0, scene.cup.height / 2, 1])
        self._reach = math.hypot(scene.tool_radius, scene.cup.height / 2) + scene.ball.half_size[0] + NEAR_M
        self._steps = [math.ceil(period / longest) for longest in (FINE_STEP_S, COARSE_STEP_S)]
        self._batches = [Batch(_model(scene, period / steps), count, threads) for steps in self._steps]
        self._flight = np.zeros((count, 2, 3))
        self._touched = np.zeros(count, dtype=bool)
        self._joints = np.zeros((2, count, 6))

    def __getstate__(self) -> dict[str, Any]:
        """For copy and pickle, which cannot take a batch. The batches keep nothing from cycle to cycle."""
        return {name: value for name, value in vars(self).items() if name != "_batches"}

    def __setstate__(self, saved: dict[str, Any]) -> None:
        MujocoBalls.__init__(self, *saved["_arguments"])
        vars(self).update(saved)

    def reset(self, ids: NDArray[np.intp], arm: ArmState) -> Ball:
        self._flight[ids], self._touched[ids] = (OUT_OF_SIGHT, (0, 0, 0)), False
        self._joints = np.array([arm.position, arm.velocity])
        return Ball.of(self._flight, self._touched)

    def throw(self, flight: Array, anew: bool = False) -> None:
        self._touched &= not anew
        self._flight[~self._touched] = flight[~self._touched]

    def step(self, arm: ArmState) -> Ball:
        """Through the cycle that has brought the arms to this state."""
        joints = np.array([self._joints, [arm.position, arm.velocity]])
        frames = self._kinematics.frames(joints[:, 0].reshape(-1, 6)).reshape(6, 2, -1, 4, 4)
        self._joints, start = joints[1], self._flight.copy()
        self._flight[:, 0] += self._period * (start[:, 1] + GRAVITY * self._period / 2)
        self._flight[:, 1] += self._period * GRAVITY
        before, after = np.array([start[:, 0], self._flight[:, 0]]) - (frames[5] @ self._middle)[..., :3]
        speed = np.linalg.norm(after - before, axis=1) / self._period
        near = np.linalg.norm(before + after, axis=1) / 2 < self._reach + speed * self._period / 2
        for batch, steps, chosen in zip(self._batches, self._steps, (speed > SLOW_M_S, speed <= SLOW_M_S), strict=True):
            if len(ids := np.flatnonzero(near & chosen)):
                end = self._simulate(batch, steps, start[ids], frames[:, :, ids], joints[:, 1, ids])
                self._touched[ids] |= np.abs(end[:, 1] - self._flight[ids, 1]).max(axis=1) > TOUCH_M_S
                self._flight[ids] = end
        return Ball.of(self._flight, self._touched)

    def _simulate(self, batch: Batch, steps: int, flight: Array, frames: Array, speeds: Array) -> Array:
        """The cup accelerates evenly from its pose at the cycle's start to that at its end."""
        count, period, poses = len(flight), self._period, frames[5]
        spins = frames[..., :3, 2] * speeds.transpose(2, 0, 1)[..., None]
        linear = np.cross(spins, poses[..., :3, 3] - frames[..., :3, 3]).sum(axis=0)
        angular = np.vecdot(poses[..., :3, :3].mT, spins.sum(axis=0)[..., None, :])  # A free joint's is in its frame.
        change = np.hstack([linear[1] - linear[0], angular[1] - angular[0]])
        mean = np.hstack([(poses[1, :, :3, 3] - poses[0, :, :3, 3]) / period, angular.mean(axis=0)])
        # A step's velocity is that of its middle.
        half_step = period / steps / 2
        velocity = np.hstack([mean - change * (0.5 + half_step / period), flight[:, 1] - GRAVITY * half_step])
        batch.state[:count] = 0
        batch.qpos[:count] = np.hstack([poses[0, :, :3, 3], [*map(quaternion_of_pose, poses[0])], flight[:, 0]])
        batch.qvel[:count], batch.qfrc_applied[:count, :6] = velocity, CUP_INERTIA * change / period
        batch.qfrc_applied[:count, :3] -= CUP_INERTIA * GRAVITY
        batch.step(np.arange(count), nstep=steps)
        return np.stack([batch.qpos[:count, 7:], batch.qvel[:count, 6:] + GRAVITY * half_step], axis=1)


def _model(scene: Scene, timestep: float) -> mujoco.MjModel:
    assert scene.cup
    assert scene.ball
    spec = mujoco.MjSpec()
    spec.option.timestep, spec.option.gravity, spec.memory = timestep, GRAVITY, 1 << 18
    spec.option.disableflags |= mujoco.mjtDisableBit.mjDSBL_ISLAND
    # This damping turns the speed toward a wall into the restitution's share of it in one step, however long that is.
    geom = spec.default.geom
    geom.solref = -PUSH_OUT / timestep**2, -(1 + scene.ball.restitution) / timestep
    geom.solimp, geom.condim = (0.9999, 0.9999, 0.001, 0.5, 2), 1
    cup = spec.worldbody.add_body(explicitinertial=True, mass=CUP_INERTIA, inertia=[CUP_INERTIA] * 3, ipos=(0, 0, 0))
    cup.add_freejoint()
    cup.add_geom(type=GEOM.mjGEOM_CYLINDER, size=(scene.tool_radius, WALL_M / 2, 0), pos=(0, 0, WALL_M / 2))
    for pose in scene.cup.stave_poses:
        cup.add_geom(
            type=GEOM.mjGEOM_BOX, size=scene.cup.stave_size / 2, pos=pose[:3, 3], quat=quaternion_of_pose(pose)
        )
    ball = spec.worldbody.add_body()
    ball.add_geom(size=scene.ball.half_size, mass=scene.ball.mass)
    for axis in np.eye(3):  # Without friction it never turns.
        ball.add_joint(type=mujoco.mjtJoint.mjJNT_SLIDE, axis=axis)
    return spec.compile()
