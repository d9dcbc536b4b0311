"""What a policy sees of a ball: the point of its expected path that is nearest to the cup, wherever that is.

Vectors are as the turning base sees them. Once the ball has passed, only the time since then is left of it.
"""

from functools import lru_cache
from typing import NamedTuple

import numpy as np

from ur10_reach_env.mdp.situation import Situation
from ur10_reach_env.mdp.terms import term
from ur10_reach_env.robots.geometry import TINY, cross, length, turned
from ur10_reach_env.robots.joints import Array

PATH_S = (-0.3, 0.15)
"""The part of the path that is looked at, about the time at the plane."""
PASSED_S = -0.03
NEAR_M = 0.04
DRIFT_S = 0.15
SOON_S = 0.2


class Approach(NamedTuple):
    offset: Array
    """From the cup's mouth to the path, (n, 3)."""
    velocity: Array
    """Of the ball there, (n, 3)."""
    heading: Array
    """Its direction."""
    time_left: Array
    """Until it is there, (n, 1)."""
    coming: Array
    """1 while a ball is expected and has not passed, and else 0, (n, 1)."""


@lru_cache(maxsize=1)
def approach(now: Situation) -> Approach:
    velocity, acceleration = now.goal.extra["ball_velocity"], now.goal.extra["ball_acceleration"]
    time, offset, there = 0.0, now.error, velocity
    for _ in range(3):
        time = np.clip(time - (np.vecdot(offset, there) / np.vecdot(there, there))[:, None], *PATH_S)
        there = velocity + time * acceleration
        offset = now.error + time * (velocity + there) / 2
    left = now.goal.extra["time_left"] + time
    assert now.goal.waiting is not None
    coming = (left > PASSED_S) & ~now.goal.waiting[:, None]
    return Approach(offset, there, there / length(there)[:, None], left, coming.astype(float))


def _seen(now: Situation, vector: Array, jacobian: Array) -> Array:
    """A vector, and the Jacobian's transpose times it."""
    return np.concatenate([turned(vector, -now.arm.position[:, :1]), np.vecdot(jacobian[:5], vector).T], axis=1)


def _magnified(now: Situation, offset: Array) -> Array:
    size = length(offset)[:, None] / now.plant.size
    direction = _seen(now, offset * (2 / now.plant.size) / (size + NEAR_M), now.jacobian / now.plant.size)
    return np.concatenate([direction, np.log(size + NEAR_M / 4) / 2 + 1], axis=1)


@term("share of the distance, and its logarithm")
def path_offset(now: Situation) -> Array:
    """From the cup's mouth to the ball's path: as it is, and as the cup's motion is about to make it."""
    near = approach(now)
    across = now.tool_velocity - np.vecdot(now.tool_velocity, near.heading)[:, None] * near.heading
    soon = near.offset - across * np.clip(near.time_left, 0, DRIFT_S)
    return np.concatenate([_magnified(now, near.offset), _magnified(now, soon)], axis=1) * near.coming


@term("unit vector, m/s")
def ball_heading(now: Situation) -> Array:
    """Where the ball flies, the Jacobian's transpose times that, its speed, and the cup's along with it."""
    near = approach(now)
    speeds = np.stack([length(near.velocity) / 2 - 3.5, np.vecdot(now.tool_velocity, near.heading) / 1.5], axis=1)
    return np.concatenate([_seen(now, 2 * near.heading, now.jacobian / now.plant.size), speeds], axis=1) * near.coming


@term("s")
def ball_time(now: Situation) -> Array:
    """Until the ball passes the cup, coarsely and finely, and whether it is still to come."""
    near = approach(now)
    soon = near.time_left / SOON_S
    return np.concatenate([3 * near.time_left - 1, 2 * np.tanh(soon), 2 / (1 + soon * soon), near.coming], axis=1)


@term("reach, rad")
def landing(now: Situation) -> Array:
    """Where the ball comes down, as its distance from the base's axis and its bearing from the base's."""
    _, _, radius, bearing = now.polar
    place = [radius * (3 / now.plant.size) - 2.5, 1.5 * (bearing - now.arm.position[:, :1])]
    return np.concatenate(place, axis=1) * approach(now).coming


@term("sine")
def facing(now: Situation) -> Array:
    """The swing that would open the cup to the ball as it meets it, and the Jacobian's transpose times that."""
    near = approach(now)
    meeting = now.tool_velocity * (near.time_left < SOON_S) - near.velocity
    swing = cross(now.tool_pose[:, :3, 2], meeting / (length(meeting)[:, None] + TINY))
    return _seen(now, 3 * swing, now.axes) * near.coming


@term("unit vector, reach, m/s")
def cup_state(now: Situation) -> Array:
    """Where the cup opens to, where it is, and how it moves."""
    back = -now.arm.position[:, :1]
    place = np.concatenate(
        [now.polar[0] / now.plant.size - 0.85, now.tool_position[:, 2:] / now.plant.size - 0.3], axis=1
    )
    return np.concatenate(
        [2 * turned(now.tool_pose[:, :3, 2], back), 3 * place, turned(now.tool_velocity, back) / 1.5], 1
    )


@term("share of the full speed")
def joint_motion(now: Situation) -> Array:
    """The commanded joint speeds, and how far the command leads the measured joints, over 50 ms at full speed."""
    (position, velocity), speed = now.arm.reference, now.plant.limits.speed
    return np.concatenate([(2 * velocity / speed)[:, :5], ((position - now.arm.position) / (0.05 * speed))[:, :5]], 1)


@term("rad")
def cup_posture(now: Situation) -> Array:
    """The joints from the base to wrist 2, about the middle of a catch."""
    return 1.5 * (now.arm.position[:, :5] - (0, -1.1, 1.6, -1.4, 1.57))


BALL = (path_offset, ball_heading, ball_time, landing, facing, cup_state, joint_motion, cup_posture)
