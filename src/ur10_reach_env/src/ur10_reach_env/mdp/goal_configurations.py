"""The goal configurations of a pose, which are its inverse-kinematics solutions, and how near an arm is to the best.

A UR arm attains a pose with its shoulder on either side and its wrist turned either way, and often only some of these
are free. The tool's distance cannot pay for changing sides, as the tool first moves away. Which of them are
free is known to the reward and the curriculum alone.
"""

import numpy as np

from ur10_reach_env.mdp.plant import Plant
from ur10_reach_env.mdp.reachability import solutions, wound, wrist_lean
from ur10_reach_env.mdp.situation import FINEST_GAIN_M, Flags, GoalConfigurations, Situation
from ur10_reach_env.robots.geometry import TINY, length, open_turn
from ur10_reach_env.robots.inverse import ELBOW, SHOULDER, WRIST
from ur10_reach_env.robots.joints import Array
from ur10_reach_env.scene.contacts import is_free
from ur10_reach_env.scene.scene import Scene

ELBOW_UP = np.flatnonzero(SHOULDER == ELBOW)
TURNED_IN = (SHOULDER == WRIST)[ELBOW_UP]
"""Those whose wrist points back at the base. Wrist 1 is then near 90°, and otherwise near -90°."""
METRES_PER_JOINT_RAD = np.array([0.5, 0.5, 0.4, 0.35, 0.35, 0.2])
GAIN_PER_METRE = 5
"""With much less, a change of sides drowns in the noise of the last millimetres."""
CLEARANCE_M, ROOMY_M = 0.008, 0.06
FOLDED_RAD = (2.55, 2.8)
"""Between these, an elbow goes from roomy to cramped. A little farther, the forearm meets the shoulder."""
TURNED_IN_M, CRAMPED_M, BLOCKED_M = 1, 3, 50
"""The detour that it is worth to avoid such a configuration. A change of the shoulder's side is about 2.3 m."""
BLEND_M = 0.4
"""Within this of a goal configuration, the tool's own error takes over."""
WOUND_RAD = np.array([4.2, np.pi])
"""Wrist 1 and wrist 2 are not asked to unwind from beyond these, as the tool would sweep the forearm."""


def goal_configurations(plant: Plant, position: Array, rotation: Array, start: Array) -> GoalConfigurations:
    """For (n, 3) tips in (n, 3, 3) orientations, and arms that start at (n, 6) joints."""
    near = np.repeat(start[:, None], len(ELBOW_UP), axis=1)
    usual, turned_in = usual_wrist(plant.scene)
    near[..., 3] -= usual.mean()
    near[..., 3:5] = 2 * np.pi * np.clip(np.trunc(near[..., 3:5] / WOUND_RAD), -1, 1)
    near[..., 3] += usual
    joints = wound(plant, solutions(plant, position, rotation[:, None], start)[:, ELBOW_UP], near).reshape(-1, 6)
    free, joints = is_free(plant.scene, joints, CLEARANCE_M), np.nan_to_num(joints)
    detour = np.where(free, _cramped(plant, joints), BLOCKED_M).reshape(near.shape[:2]) + TURNED_IN_M * turned_in
    return GoalConfigurations(_pose(position, rotation), joints.reshape(near.shape), detour)


def usual_wrist(scene: Scene) -> tuple[Array, Flags]:
    """The angle about which wrist 1 is wound in each configuration, and which of these are turned in.

    It takes only half of a tilted arm's lean, or on a wall some would lie at the very end of that joint's range.
    """
    lean, flipped = wrist_lean(scene)
    turned_in = flipped != TURNED_IN
    return (np.where(turned_in, np.pi, -np.pi) + lean) / 2, turned_in


def are_valid(now: Situation) -> Flags:
    """Whether the goal is still the one that its configurations are for, and one of them is free."""
    goals, rotation = now.goal.configurations, now.goal.rotation
    assert goals is not None and rotation is not None
    return (length(_pose(now.target, rotation) - goals.pose) < TINY) & (goals.detour.min(axis=1) < BLOCKED_M)


def potential(now: Situation) -> Array:
    """Rises toward the best goal configuration, and by as much for each halving of what is left. (n,)."""
    goals, limits = now.goal.configurations, now.plant.limits
    assert goals is not None
    joints = now.arm.position[:, None]
    turns = goals.joints - joints
    turns[..., ::5] = open_turn(turns[..., ::5], joints[..., ::5], limits.lower[::5], limits.upper[::5])  # 0 and 5.
    far = _metres(now.plant, turns)
    share = np.minimum(far / BLEND_M, 1)
    return _worth(share * far + (1 - share) * now.remaining[:, None] / now.plant.size, goals).max(axis=1)


def best(plant: Plant, goals: GoalConfigurations, start: Array) -> Array:
    """The (n, 6) goal configurations that are worth most from (n, 6) starts."""
    return goals.joints[np.arange(len(start)), _worth(_metres(plant, goals.joints - start[:, None]), goals).argmax(1)]


def _worth(left: Array, goals: GoalConfigurations) -> Array:
    return -GAIN_PER_METRE * (left + goals.detour) - np.log(left + FINEST_GAIN_M)


def _metres(plant: Plant, turns: Array) -> Array:
    return length((turns * METRES_PER_JOINT_RAD)[..., : plant.joints])


def _cramped(plant: Plant, joints: Array) -> Array:
    """A policy cannot tell exactly where a configuration stops being free, so it learns to change sides before that."""
    folded, own = np.interp(np.abs(joints[:, 2]), FOLDED_RAD, (0, CRAMPED_M)), plant.collision_spheres
    if not plant.scene.obstacles:
        return folded
    gaps = own.gaps(own.centres(plant.kinematics.frames(joints)), plant.obstacles, ROOMY_M).size
    return np.maximum(folded, np.interp(gaps[:, own.part < 5].min(axis=(0, 1)), (0, ROOMY_M), (CRAMPED_M, 0)))


def _pose(position: Array, rotation: Array) -> Array:
    return np.concatenate([position, rotation.reshape(-1, 9)], axis=1)
