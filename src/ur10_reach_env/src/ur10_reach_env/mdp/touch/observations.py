"""What a policy sees of free bodies. No term tells which robot it drives, so one policy serves them all.

For grasping, vectors are along the tool's level x, its left and up. For pushing, they are along the line from the tip
to the body and to the left of that. Offsets are magnified, so that the last millimetres show.
"""

import numpy as np

from ur10_reach_env.mdp.situation import Situation
from ur10_reach_env.mdp.terms import term
from ur10_reach_env.mdp.touch.quantities import (
    finger_clearance,
    grasp_yaw,
    is_between_fingers,
    is_placed,
    rod_gap,
    up_to_symmetry,
    yaw_error,
    yaw_of,
)
from ur10_reach_env.robots.geometry import length, turned
from ur10_reach_env.robots.joints import Array

LEAD_S = 0.08


def _magnified(offset: Array, coarse: float, fine: float) -> Array:
    """A vector by two scales, the second for its level part alone, and how long each is."""
    whole, level = length(offset)[:, None], length(offset[:, :2])[:, None]
    sizes = np.log(np.minimum(np.concatenate([whole, level], axis=1), 0.3) + fine) / 1.5 + 2
    return np.concatenate([2 * offset / (whole + coarse), 2 * offset[:, :2] / (level + fine), sizes], axis=1)


def _angle(now: Situation, angle: Array, fine: float) -> Array:
    """One that is already `up_to_symmetry`: round its period, and magnified."""
    turn = now.plant.scene.objects_by_name[now.goal.body or ""].symmetry * angle
    return np.stack([np.sin(turn), np.cos(turn), 2 * angle / (np.abs(angle) + fine)], axis=1)


def _motion(now: Situation, frame: Array, speed: float) -> Array:
    tool = now.commanded
    velocity, lead = tool.tool_velocity, (tool.tool_position - now.tool_position) / LEAD_S
    return np.arcsinh(np.concatenate([turned(velocity, -frame), turned(lead, -frame)], axis=1) / speed)


@term("share of the distance, and its logarithm")
def body_offset(now: Situation, *, coarse: float = 0.02, fine: float = 0.005) -> Array:
    """From the tip to the goal's body."""
    return _magnified(turned(now.body.position - now.tool_position, -now.tool_yaw), coarse, fine)


@term("sine and cosine, share of the angle")
def body_turn(now: Situation, *, fine: float = 0.1) -> Array:
    """From the fingers to the body's nearest faces."""
    return _angle(now, grasp_yaw(now), fine)


@term("share of the distance, and its logarithm")
def goal_offset(now: Situation, *, coarse: float = 0.02, fine: float = 0.005) -> Array:
    """From the body to its goal."""
    return _magnified(turned(now.error, -now.tool_yaw), coarse, fine)


@term("mixed")
def fingers(now: Situation) -> Array:
    """The body's size, the fingers' room beside it, the commanded width, and whether it is between, held and placed."""
    size = now.body_size[:, 0]
    room = now.gripper_width - size
    widths = [size * 60 - 2.7, np.tanh(room / 0.005), room * 30, now.grip * 24 - 1]
    return np.stack([*widths, is_between_fingers(now), now.holds, is_placed(now)], axis=1)


@term("share of the scale")
def finger_room(now: Situation, *, beside: float = 0.01, above: float = 0.03) -> Array:
    """How far the open fingers would pass beside the body, and how far they are above it."""
    return np.tanh(np.stack(finger_clearance(now), axis=1) / (beside, above))


@term("logarithm of m/s, rad/s")
def tool_motion(now: Situation, *, speed: float = 0.05) -> Array:
    """The tip's commanded velocity, how far the command leads it, and the commanded turn about the vertical."""
    turning = np.vecdot(now.commanded.axes[..., 2].T, now.arm.reference.velocity)[:, None]
    return np.concatenate([_motion(now, now.tool_yaw, speed), turning], axis=1)


@term("logarithm of N and Nm")
def wrench(now: Situation, *, force: float = 5, torque: float = 0.5) -> Array:
    """The force and the torque on the tool, in `tool0`."""
    return np.arcsinh(now.wrench / np.repeat([force, torque], 3))


@term("mixed")
def rod_and_body(now: Situation) -> Array:
    """The body's size, its distance from the tip, the rod's gap to it by two scales, and how it is turned."""
    distance, gap = length((now.body.position - now.tool_position)[:, :2]), rod_gap(now)
    lengths = [
        now.body_size[:, 0] * 60 - 2.7,
        np.log(np.minimum(distance, 0.3)) + 3,
        np.tanh(gap / 0.005),
        np.tanh(gap / 0.03),
    ]
    angle = up_to_symmetry(now, yaw_of(now.body.rotation) - now.body_bearing[:, 0])
    return np.concatenate([np.stack(lengths, axis=1), _angle(now, angle, 0.3)], axis=1)


@term("share of the distance, and its logarithm")
def push_error(now: Situation, *, coarse: float = 0.05, fine: float = 0.008, fine_angle: float = 0.12) -> Array:
    """From the body's pose to its goal's."""
    offset = _magnified(turned(now.error * (1, 1, 0), -now.body_bearing), coarse, fine)[:, [0, 1, 3, 4, 5]]
    return np.concatenate([offset, _angle(now, yaw_error(now), fine_angle)], axis=1)


@term("logarithm of m/s")
def rod_motion(now: Situation, *, speed: float = 0.08) -> Array:
    """The tip's commanded velocity, and how far the command leads it."""
    return _motion(now, now.body_bearing, speed)[:, [0, 1, 3, 4]]


GRASPING = (body_offset, body_turn, goal_offset, fingers, finger_room, tool_motion)
PUSHING = (rod_and_body, push_error, rod_motion)
ALL = (*GRASPING, *PUSHING, wrench)
