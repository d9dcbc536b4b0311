"""The joint positions in which an episode of `pose` may end, and how well placed an arm is to get to one.

A UR arm attains a pose with its shoulder on either side and its wrist turned either way, and often only some of these
are free. The tool's distance cannot pay for changing sides, as the tool first moves away. This is for the reward
alone: no policy observes it.
"""

import numpy as np
from numpy.typing import NDArray

from ur10_reach_env.mdp.plant import Plant
from ur10_reach_env.mdp.reachability import solutions, wound, wrist_lean
from ur10_reach_env.mdp.rewards import FINEST_GAIN_M
from ur10_reach_env.mdp.situation import Ends, Flags, Situation
from ur10_reach_env.robots.geometry import TINY, length, open_turn
from ur10_reach_env.robots.inverse import ELBOW, SHOULDER, WRIST
from ur10_reach_env.robots.joints import Array
from ur10_reach_env.scene.contacts import is_free

ELBOW_UP = np.flatnonzero(SHOULDER == ELBOW)
TURNED_IN = (SHOULDER == WRIST)[ELBOW_UP]
"""The ends whose wrist points back at the base. Wrist 1 is then near 90°, and otherwise near -90°."""
METRES_PER_JOINT_RAD = np.array([0.5, 0.5, 0.4, 0.35, 0.35, 0.2])
GAIN_PER_METRE = 5
"""With much less, a change of sides drowns in the noise of the last millimetres."""
CLEARANCE_M, ROOMY_M = 0.008, 0.06
FOLDED_RAD = (2.55, 2.8)
"""Between these, an elbow goes from roomy to cramped. A little farther, the forearm meets the shoulder."""
TURNED_IN_M, CRAMPED_M, BLOCKED_M = 1, 3, 50
"""The detour that it is worth to avoid such an end. A change of the shoulder's side is about 2.3 m."""
BLEND_M = 0.4
"""Within this of an end, the tool's own error takes over."""
WOUND_RAD = np.array([4.2, np.pi])
"""Wrist 1 and wrist 2 are not asked to unwind from beyond these, as the tool would sweep the forearm."""
SCATTER_RAD = 0.05


def ends_of(plant: Plant, position: Array, rotation: Array, start: Array) -> Ends:
    """For (n, 3) tips in (n, 3, 3) orientations, and arms that start at (n, 6) joints."""
    near = np.repeat(start[:, None], len(ELBOW_UP), axis=1)
    lean, flipped = wrist_lean(plant.scene)
    turned_in = flipped != TURNED_IN
    near[..., 3] -= lean
    near[..., 3:5] = 2 * np.pi * np.clip(np.trunc(near[..., 3:5] / WOUND_RAD), -1, 1)
    near[..., 3] += np.where(turned_in, np.pi, -np.pi) / 2 + lean
    joints = wound(plant, solutions(plant, position, rotation[:, None], start)[:, ELBOW_UP], near).reshape(-1, 6)
    free, joints = is_free(plant.scene, joints, CLEARANCE_M), np.nan_to_num(joints)
    detour = np.where(free, _cramped(plant, joints), BLOCKED_M).reshape(near.shape[:2]) + TURNED_IN_M * turned_in
    return Ends(_pose(position, rotation), joints.reshape(near.shape), detour)


def renewed(ends: Ends | None, count: int, ids: NDArray[np.intp], fresh: Ends) -> Ends:
    """Those of `count` arms, with the rows `ids` replaced."""
    result = Ends(*(np.resize(rows, (count, *rows.shape[1:])) for rows in ends or fresh))
    for rows, values in zip(result, fresh, strict=True):
        rows[ids] = values
    return result


def ends_hold(now: Situation) -> Flags:
    """Whether the goal is still the one that its ends are for, and one of them is free."""
    ends, rotation = now.goal.ends, now.goal.rotation
    assert ends is not None and rotation is not None
    return (length(_pose(now.target, rotation) - ends.pose) < TINY) & (ends.detour.min(axis=1) < BLOCKED_M)


def standing(now: Situation) -> Array:
    """Rises on the way to the best end, and by as much for each halving of what is left. (n,)."""
    ends, limits = now.goal.ends, now.plant.limits
    assert ends is not None
    joints = now.arm.position[:, None]
    turns = ends.joints - joints
    base, twist = (open_turn(turns[..., [j]], joints[..., [j]], limits.lower[j], limits.upper[j]) for j in (0, 5))
    far = _metres(now.plant, np.concatenate([base, turns[..., 1:5], twist], axis=-1))
    share = np.minimum(far / BLEND_M, 1)
    return _worth(share * far + (1 - share) * now.remaining[:, None] / now.plant.size, ends).max(axis=1)


def partway(plant: Plant, ends: Ends, start: Array, rng: np.random.Generator) -> Array:
    """Poses between (n, 6) starts and their best ends, mostly near the end. Where one is not free, the start."""
    best = _worth(_metres(plant, ends.joints - start[:, None]), ends).argmax(axis=1)
    end = ends.joints[np.arange(len(start)), best]
    poses = rng.normal(end + (start - end) * rng.random((len(start), 1)) ** 2, SCATTER_RAD)
    inside = ((plant.limits.lower < poses) & (poses < plant.limits.upper)).all(axis=1)
    return np.where((inside & is_free(plant.scene, poses, CLEARANCE_M))[:, None], poses, start)


def _worth(left: Array, ends: Ends) -> Array:
    return -GAIN_PER_METRE * (left + ends.detour) - np.log(left + FINEST_GAIN_M)


def _metres(plant: Plant, turns: Array) -> Array:
    return length((turns * METRES_PER_JOINT_RAD)[..., : plant.joints])


def _cramped(plant: Plant, joints: Array) -> Array:
    """A policy cannot tell exactly where an end stops being free, so it learns to change sides well before that."""
    folded = np.interp(np.abs(joints[:, 2]), FOLDED_RAD, (0, CRAMPED_M))
    if not plant.scene.obstacles:
        return folded
    gaps = plant.collision_spheres.gaps(
        plant.collision_spheres.centres(plant.kinematics.frames(joints)), plant.obstacles, ROOMY_M
    ).size
    return np.maximum(
        folded, np.interp(gaps[:, plant.collision_spheres.part < 5].min(axis=(0, 1)), (0, ROOMY_M), (CRAMPED_M, 0))
    )


def _pose(position: Array, rotation: Array) -> Array:
    return np.concatenate([position, rotation.reshape(-1, 9)], axis=1)
