"""How hard a robot can brake. A checked stop that its drives cannot follow is none."""

import math
from functools import lru_cache

import mujoco
import numpy as np
from mujoco.batch import Batch

from ur10_reach_env.arms.mujoco import VELOCITY_STAGE, mass_matrices
from ur10_reach_env.guard.plan import Plan
from ur10_reach_env.robots.joints import JOINTS, Array
from ur10_reach_env.scene.mujoco import describe_scene
from ur10_reach_env.scene.scene import Scene

LEAST_RAD_S2 = 0.1
"""With less, a stop from full speed would take over 20 s."""
POSES = 1536
SPREADS_RAD = np.geomspace(1, 0.02, 8)
"""Of the rounds that look for a weaker pose near the weakest so far."""
SAMPLE_RAD = 0.2


class Drives:
    """At speed, a heavy tool's centrifugal and Coriolis forces can take the torque that was meant for the stop."""

    def __init__(self, scene: Scene) -> None:
        self._model, self._effort = describe_scene(scene).compile(), scene.robot.effort
        self._data = mujoco.MjData(self._model)

    def can_follow(self, plan: Plan) -> bool:
        """Whether the plan's cycle and its stop keep within the torque limits."""
        start, end = plan.start, plan.end
        if not self._can_give(end.position, end.velocity, (end.velocity - start.velocity) / plan.period):
            return False
        offset, braking = plan.rest - end.position, -end.velocity / (plan.braking_time or 1)
        samples = math.ceil(np.abs(offset).max() / SAMPLE_RAD)
        return all(
            self._can_give(plan.rest - left * offset, math.sqrt(left) * end.velocity, braking)
            for left in (1 - sample / samples for sample in range(samples))
        )

    def _can_give(self, position: Array, velocity: Array, acceleration: Array) -> bool:
        model, data, torque = self._model, self._data, np.empty(6)
        data.qpos, data.qvel, data.qacc = position, velocity, acceleration
        mujoco.mj_kinematics(model, data)
        mujoco.mj_comPos(model, data)
        mujoco.mj_comVel(model, data)
        mujoco.mj_rne(model, data, 1, torque)
        return bool((np.abs(torque) <= self._effort).all())


@lru_cache(maxsize=16)
def attainable_acceleration(scene: Scene) -> float:
    """In rad/s², of all joints at once and against gravity, with the tool's mass, in the cell's weakest pose.

    The torques that come from speed are left to `Drives`. Raises a ValueError if the arm can barely hold its tool.
    """
    accelerations, poses = _weakest(scene)
    if accelerations[joint := accelerations.argmin()] < LEAST_RAD_S2:
        raise ValueError(
            f"a {scene.robot.title} cannot brake a tool_mass of {scene.tool_mass:g} kg at {list(scene.tool_centre)} "
            f"in every pose: in {poses[joint].round(2).tolist()}, {JOINTS[joint]} has no torque to spare. Take a "
            "lighter or shorter tool, or keep the arm from such poses with joint_limits"
        )
    return float(accelerations[joint])


def _weakest(scene: Scene) -> tuple[Array, Array]:
    """The least acceleration that each joint's torque allows, (6,), and the poses in which it does, (6, 6)."""
    model = describe_scene(scene).compile()
    model.opt.disableflags |= mujoco.mjtDisableBit.mjDSBL_CONSTRAINT
    batch, random = Batch(model, POSES, 1, persistent=False), np.random.default_rng(0)
    poses, mass, weight = (batch.bind(name) for name in ("qpos", "M", "qfrc_bias"))
    poses[:] = random.uniform(scene.lower, scene.upper, (POSES, 6))
    for spread in SPREADS_RAD:
        batch.forward(stage=VELOCITY_STAGE)
        accelerations = (scene.robot.effort - np.abs(weight)) / np.abs(mass_matrices(mass)).sum(axis=2)
        weakest = poses[accelerations.argmin(axis=0)]
        nearby = random.normal(weakest, spread, (POSES // 6 - 1, 6, 6)).clip(scene.lower, scene.upper)
        poses[:] = np.vstack([weakest, *nearby])
    return accelerations.min(axis=0), weakest
