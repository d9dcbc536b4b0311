"""Actions that are a twist of the tool. They mean the same on every robot."""

import numpy as np

from ur10_reach_env.mdp.situation import Situation
from ur10_reach_env.mdp.touch.quantities import finger_clearance
from ur10_reach_env.robots.geometry import TINY, cross, length, turned
from ur10_reach_env.robots.joints import Array
from ur10_reach_env.robots.motion import Reference

HOLDING_GAIN_PER_S = 5
"""Brings back what an action holds constant."""
METRES_PER_RADIAN = 0.3
SINGULAR_RAD = 0.3
"""From this near to a singular pose on, the Jacobian's inverse is damped."""
DAMPING_M2 = 0.01
"""At that pose, for a UR10."""
DOWN = np.array([0.0, 0, -1])


def twist(
    now: Situation, action: Array, *, speed: float = 0.25, turn_rate: float = 1, acceleration: float = 2
) -> Reference:
    """The tip's velocity and the tool's angular velocity, along the axes of `tool0`."""
    axes = now.commanded.tool_pose[:, :3, :3]
    linear, angular = np.vecdot(axes, action[:, None, :3]), np.vecdot(axes, action[:, None, 3:6])
    return resolved(now.commanded, speed * _within_one(linear), turn_rate * _within_one(angular), acceleration)


def upright_twist(
    now: Situation,
    action: Array,
    *,
    speed: float = 0.5,
    turn_rate: float = 1.5,
    acceleration: float = 2,
    slow_radius: float = 0.15,
    creep: float = 0.02,
    least_height: float = 0.005,
    least_room: float = 0.002,
) -> Reference:
    """Along the tool's level x, its left and up, and about the vertical. The tool points down, and keeps off the floor.

    Within `slow_radius` of where the tool is to go, the speed shrinks with that distance plus `creep`.
    Fingers go below the top of the goal's body only with `least_room` beside it, as landing on it would be a hard blow.
    """
    tool = now.commanded
    allowed = speed * np.minimum((now.to_go[:, None] + creep) / slow_radius, 1)
    linear = turned(allowed * _within_one(action[:, :3]), tool.tool_yaw)
    lowest = HOLDING_GAIN_PER_S * (least_height - tool.tool_height)
    if now.plant.scene.gripper and now.goal.body:
        beside, above = finger_clearance(tool)
        over_the_body = np.minimum(HOLDING_GAIN_PER_S * (least_height - above), 0)
        lowest = np.where(beside < least_room, np.maximum(lowest, over_the_body), lowest)
    linear[:, 2] = np.maximum(linear[:, 2], lowest)
    return resolved(tool, linear, _pointing_down(tool) - turn_rate * action[:, 3:4] * DOWN, acceleration)


def planar_twist(
    now: Situation, action: Array, *, speed: float = 0.16, acceleration: float = 2, height: float = 0.012
) -> Reference:
    """Toward the goal's body and to the left of that. The tool points down, with its tip at one `height`."""
    tool, rising = now.commanded, HOLDING_GAIN_PER_S * (height - now.commanded.tool_height)
    linear = turned(np.column_stack([speed * _within_one(action[:, :2]), rising]), now.body_bearing)
    with_the_base = -tool.arm.reference.velocity[:, :1] * DOWN  # So that wrist 3 stands.
    return resolved(tool, linear, _pointing_down(tool) + with_the_base, acceleration)


def resolved(tool: Situation, linear: Array, angular: Array, acceleration: float) -> Reference:
    """The limited reference for (n, 3) velocities of the `commanded` tool, by damped least squares.

    Where a joint is at its limit of speed, acceleration or range, all slow down, so that the tool keeps its direction.
    """
    limits, reference = tool.plant.limits, tool.arm.reference
    change = linear - tool.tool_velocity
    linear = tool.tool_velocity + change / np.maximum(length(change)[:, None] / (acceleration * limits.period), 1)
    weight = METRES_PER_RADIAN * tool.plant.size
    transpose = np.concatenate([tool.jacobian, weight * tool.axes], axis=2).swapaxes(0, 1)
    square = transpose @ transpose.mT + _damping(tool)[:, None, None] * np.eye(6)
    wanted = np.concatenate([linear, weight * angular], axis=1)[..., None]
    velocity = np.linalg.solve(square, transpose @ wanted)[..., 0]
    sign = np.sign(velocity)
    room = np.where(sign > 0, limits.upper - reference.position, reference.position - limits.lower)
    allowed = np.minimum(limits.speed, limits.stopping_speed(room / 2, sign * reference.velocity))
    velocity /= np.maximum((np.abs(velocity) / (allowed + TINY)).max(axis=1, keepdims=True), 1)
    change = velocity - reference.velocity
    change /= np.maximum(np.abs(change).max(axis=1, keepdims=True) / (limits.acceleration * limits.period), 1)
    return limits.advance(reference, reference.velocity + change)


def _damping(tool: Situation) -> Array:
    """A UR arm is singular with its elbow or wrist 2 straight, and with its wrist over the shoulder."""
    robot, wrist = tool.plant.scene.robot, tool.frames[4, :, :2, 3]
    ahead = np.sqrt(np.maximum(np.vecdot(wrist, wrist) - robot.lengths[3] ** 2, 0)) / (robot.reach / 2)
    nearest = np.minimum(np.abs(np.sin(tool.arm.position[:, 2:5:2])).min(axis=1), ahead)
    return DAMPING_M2 * tool.plant.size * np.square(np.maximum(1 - nearest / SINGULAR_RAD, 0.001))


def _pointing_down(tool: Situation) -> Array:
    return HOLDING_GAIN_PER_S * cross(tool.axes[5], DOWN)


def _within_one(vectors: Array) -> Array:
    return vectors / np.maximum(length(vectors)[:, None], 1)
