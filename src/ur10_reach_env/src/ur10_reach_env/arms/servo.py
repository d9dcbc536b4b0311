"""The joints' servo, which is the same in both simulators.

torque = stiffness * (reference speed + position gain * position error - speed) + what holds the nominal arm's weight,
up to the joint's effort limit.
"""

import numpy as np

from ur10_reach_env.robots.ur10 import Array

STIFFNESS_NM_PER_RAD_S = np.array([10_000.0, 10_000, 5_000, 1_000, 1_000, 1_000])
POSITION_GAIN_PER_S = 12.5
EFFORT_NM = np.array([330.0, 330, 150, 54, 54, 54])
MAX_ROUNDS = 8


def saturate(mass: Array, load: Array, demand: Array, damping: Array) -> tuple[Array, Array]:
    """The accelerations of n arms under the effort limits, and the torques that the limits cut off, both (n, 6).

    It solves mass @ acceleration + load = clip(demand - damping * acceleration) by guessing which joints saturate.
    """
    side = np.zeros(load.shape)
    for _ in range(MAX_ROUNDS):
        inertia = mass + np.eye(6) * np.where(side, 0, damping)[:, None]
        torque: Array = np.where(side, side * EFFORT_NM, demand) - load
        acceleration = np.linalg.solve(inertia, torque[..., None])[..., 0].astype(np.float64)
        wanted = demand - damping * acceleration
        # A joint leaves one limit before it may take the other, or the guesses would swing between the two.
        side, before = np.sign(wanted) * (np.abs(wanted) > EFFORT_NM) * (side * wanted >= 0), side
        if (side == before).all():
            break
    return acceleration, wanted - np.clip(wanted, -EFFORT_NM, EFFORT_NM)
