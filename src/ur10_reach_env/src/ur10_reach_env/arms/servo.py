"""The joints' servo, which is the same in both simulators.

torque = stiffness * (reference speed + position gain * position error - speed) + what holds the nominal arm's weight,
up to the joint's effort limit.

A finger's force = damping * (finger gain * position error), up to the grip's force, - damping * speed.
"""

import numpy as np

from ur10_reach_env.robots.joints import Array
from ur10_reach_env.robots.model import Robot, load_robot
from ur10_reach_env.scene.scene import Scene

UR10_STIFFNESS_NM_PER_RAD_S = np.array([10_000.0, 10_000, 5_000, 1_000, 1_000, 1_000])
UR10_ARMATURE_KG_M2 = 0.1
POSITION_GAIN_PER_S = 12.5
FINGER_GAIN_PER_S = 50
MAX_ROUNDS = 8


def stiffness_of(robot: Robot) -> Array:
    """Of each joint's servo, in Nm per rad/s."""
    return UR10_STIFFNESS_NM_PER_RAD_S * _size(robot)


def armature_of(robot: Robot) -> Array:
    """The inertia of each joint's drive, in kg m²."""
    return UR10_ARMATURE_KG_M2 * _size(robot)


def finger_damping(scene: Scene) -> float:
    """In N per m/s. At the grip's force it leaves the fingers the gripper's speed, half for each."""
    assert scene.gripper
    return scene.cell.grip_force / (scene.gripper.speed / 2)


def _size(robot: Robot) -> Array:
    """A drive grows with the torque that it can give."""
    return robot.effort / load_robot("ur10").effort


def saturate(mass: Array, load: Array, demand: Array, damping: Array, effort: Array) -> tuple[Array, Array]:
    """The accelerations of n arms under the effort limits, and the torques that the limits cut off, both (n, 6).

    It solves mass @ acceleration + load = clip(demand - damping * acceleration) by guessing which joints saturate.
    """
    side = np.zeros(load.shape)
    for _ in range(MAX_ROUNDS):
        inertia = mass + np.eye(6) * np.where(side, 0, damping)[:, None]
        torque: Array = np.where(side, side * effort, demand) - load
        acceleration = np.linalg.solve(inertia, torque[..., None])[..., 0].astype(np.float64)
        wanted = demand - damping * acceleration
        # A joint leaves one limit before it may take the other, or the guesses would swing between the two.
        side, before = np.sign(wanted) * (np.abs(wanted) > effort) * (side * wanted >= 0), side
        if (side == before).all():
            break
    return acceleration, wanted - np.clip(wanted, -effort, effort)
