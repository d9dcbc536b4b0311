"""Resolved-rate control: damped least squares on the task's error, under velocity dampers for all that is near.

It has no goal configuration and no plan, so it can stick behind an obstacle.
"""

import numpy as np

from ur10_reach_env.judging.dampers import dampers
from ur10_reach_env.mdp.situation import Situation
from ur10_reach_env.robots.geometry import TINY, length, open_turn, turned
from ur10_reach_env.robots.joints import Array

GAIN_PER_S, GAIN_PER_CYCLE = 6, 0.5
"""The lower one holds, or long cycles would make the arm swing."""
BRAKING_SHARE = 0.5
"""Of the acceleration limit. The rest is for the servos' lag and for the error of a linear model."""
METRES_PER_RADIAN = 0.3
"""What an error of orientation weighs against one of position, on a UR10."""
LEAST_DAMPING, DAMPING_PER_SQUARE_ERROR = 1e-4, 0.1
FACING_RAD = 0.3
"""The tip heads straight for a target this far beside the arm. For the rest the base turns, as it is in the way."""
STIFFNESS = 17
"""What a damper's shortfall of 1 m/s weighs against a change of 1 rad/s. Dampers may contradict each other."""
BOUND_WEIGHT = 3
"""The limits of speed and acceleration weigh this much more."""


def joint_velocity(now: Situation) -> Array:
    """For the next cycle, (n, joints), within the limits of speed and acceleration."""
    driven, limits = now.plant.joints, now.plant.limits
    speed, change = limits.speed[:driven], limits.acceleration * limits.period
    before = now.arm.reference.velocity[:, :driven]
    lower, upper = np.maximum(before - change, -speed), np.minimum(before + change, speed)
    velocity = before + _shortened(_shortened(_toward_the_goal(now), speed) - before, change)

    slope, least = dampers(now)
    slope, bounds = slope[..., :driven], BOUND_WEIGHT * np.concatenate([np.eye(driven), -np.eye(driven)])
    shortfall = least - np.vecdot(slope, velocity[:, None])
    beyond_bounds = BOUND_WEIGHT * np.concatenate([lower - velocity, velocity - upper], axis=1)
    can_bind = np.minimum(slope * lower[:, None], slope * upper[:, None]).sum(axis=-1) < least
    for arm in np.flatnonzero((shortfall > 0).any(axis=1)):
        rows = can_bind[arm]
        velocity[arm] += _least_change(np.r_[slope[arm, rows], bounds], np.r_[shortfall[arm, rows], beyond_bounds[arm]])
    return velocity.clip(lower, upper)


def _toward_the_goal(now: Situation) -> Array:
    """The joints' speeds that close the error, and those that follow the target's own motion."""
    plant, base_turn = now.plant, _base_turn(now)
    rotation = now.goal.rotation
    if rotation is not None:
        rotation = np.stack([turned(column, -base_turn) for column in rotation.transpose(2, 0, 1)], axis=-1)
    ahead = now.toward(now.goal._replace(position=turned(now.sought, -base_turn), rotation=rotation))
    jacobian, error = now.jacobian / plant.size, ahead.error / plant.size
    drift = np.zeros(error.shape) if now.goal.velocity is None else now.goal.velocity / plant.size
    if rotation is not None:
        axes, pointing = now.axes, now.axes[5]
        if plant.joints < 6:  # The tool is then free to spin.
            axes = axes - np.vecdot(axes, pointing)[..., None] * pointing
        jacobian = np.concatenate([jacobian, METRES_PER_RADIAN * axes], axis=-1)
        error = np.concatenate([error, METRES_PER_RADIAN * (ahead.swing + ahead.twist * pointing)], axis=-1)
        drift = np.pad(drift, ((0, 0), (0, 3)))
    transpose = jacobian[: plant.joints].swapaxes(0, 1)
    damping = LEAST_DAMPING + DAMPING_PER_SQUARE_ERROR * np.vecdot(error, error)
    square = transpose @ transpose.mT + damping[:, None, None] * np.eye(plant.joints)
    step, following = np.linalg.solve(square, transpose @ np.stack([error, drift], axis=-1)).transpose(2, 0, 1)
    step[:, :1] += base_turn
    longest = np.abs(step).max(axis=1, keepdims=True) + TINY
    gain = min(GAIN_PER_S, GAIN_PER_CYCLE / plant.limits.period)
    return following + step * np.minimum(gain, np.sqrt(2 * BRAKING_SHARE * plant.limits.acceleration / longest))


def _base_turn(now: Situation) -> Array:
    """What brings the target before the arm, on the side where its elbow is up, (n, 1)."""
    base, elbow, limits = now.arm.position[:, :1], now.arm.position[:, 2:3], now.plant.limits
    turn = open_turn(now.polar[3] - base - np.pi * (elbow < 0), base, limits.lower[0], limits.upper[0])
    *_, aside, _, flange = now.plant.scene.robot.lengths
    widest = aside + flange + length(now.plant.tip)
    facing = FACING_RAD + np.arcsin(widest / np.maximum(now.polar[2], widest))
    return turn - turn.clip(-facing, facing)


def _shortened(vectors: Array, most: Array | float) -> Array:
    """In their own direction, until no joint has more than that."""
    return vectors / np.maximum(np.abs(vectors / most).max(axis=1, keepdims=True), 1)


def _least_change(rows: Array, shortfall: Array) -> Array:
    """The shortest x for which `rows @ x` is about `shortfall` or more. Its dual is non-negative least squares."""
    from scipy.optimize import nnls  # It would add a third to the start of every command.

    matrix = np.concatenate([rows.T, np.eye(len(rows)) / STIFFNESS])
    return nnls(matrix, np.r_[np.zeros(rows.shape[1]), STIFFNESS * shortfall])[0] @ rows
