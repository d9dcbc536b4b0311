"""Joint positions that attain targets. Drawing episodes and the `ik` baseline use these; no policy does."""

import numpy as np

from ur10_reach_env.mdp.plant import Plant
from ur10_reach_env.robots.geometry import rotation_of
from ur10_reach_env.robots.inverse import solve
from ur10_reach_env.robots.joints import Array
from ur10_reach_env.scene.contacts import is_free
from ur10_reach_env.scene.scene import Scene

CLEARANCE_M = 0.02
"""A target counts if some joint position attains it with this much room."""
ORIENTATIONS = rotation_of(np.random.default_rng(0).normal(size=(48, 4)))
"""Those that are tried for a target that has none."""
HANGING_RAD = 0.75 * np.pi


def solutions(plant: Plant, position: Array, rotation: Array, near: Array) -> Array:
    """(n, 8k, 6) for (n, 3) tips in (n or 1, k, 3, 3) orientations, wound to lie near (n, 6) joints. NaN: none."""
    poses = np.zeros((len(position), rotation.shape[1], 4, 4))
    poses[..., :3, :3], poses[..., :3, 3], poses[..., 3, 3] = rotation, position[:, None] - rotation @ plant.tip, 1
    joints = solve(plant.scene.robot, poses.reshape(-1, 4, 4)).reshape(len(position), -1, 6)
    return wound(plant, joints, near[:, None])


def wound(plant: Plant, joints: Array, near: Array) -> Array:
    """The same poses, with each joint wound by whole turns to lie near the given one within its range, or NaN."""
    lower, upper, circle = plant.limits.lower, plant.limits.upper, 2 * np.pi
    fewest, most = np.ceil((lower - joints) / circle), np.floor((upper - joints) / circle)
    turns = np.minimum(np.maximum(np.rint((near - joints) / circle), fewest), most)
    return np.where(fewest <= most, joints + circle * turns, np.nan)


def nearest_free(plant: Plant, position: Array, rotation: Array | None, near: Array, clearance: float) -> Array:
    """The free joint positions (n, 6) that attain the targets and are the quickest to move to from `near`, or NaN."""
    joints = solutions(plant, position, ORIENTATIONS[None] if rotation is None else rotation[:, None], near)
    seconds = (np.abs(joints - near[:, None]) / plant.limits.speed)[..., : plant.joints].max(axis=-1)
    return _first_free(plant.scene, joints, seconds, clearance)


def attainable(plant: Plant, position: Array, rotation: Array | None = None) -> np.ndarray:
    """Whether some joint position attains each target with 2 cm of clearance."""
    found = np.zeros(len(position), dtype=bool)
    for some in np.split(ORIENTATIONS[None], [2, 10], axis=1) if rotation is None else [rotation[:, None]]:
        if len(ids := np.flatnonzero(~found)):
            joints = solutions(plant, position[ids], some, np.zeros((len(ids), 6)))
            found[ids] = np.isfinite(_first_free(plant.scene, joints, joints.sum(axis=-1) * 0, CLEARANCE_M)[:, 0])
    return found


def _first_free(scene: Scene, joints: Array, rank: Array, clearance: float) -> Array:
    """Of (n, m, 6) candidates, in the order of their (n, m) rank, which is NaN for none."""
    order, chosen = np.argsort(rank, axis=1, kind="stable"), np.full((len(joints), 6), np.nan)
    ids, first = np.arange(len(joints)), 0
    while len(ids) and first < order.shape[1]:
        some = joints[ids[:, None], order[ids, first : 2 * first + 1]]
        free = is_free(scene, some.reshape(-1, 6), clearance).reshape(len(ids), -1)
        done = free.any(axis=1)
        chosen[ids[done]] = some[done, free[done].argmax(axis=1)]
        ids, first = ids[~done], 2 * first + 1
    return chosen


def wrist_lean(scene: Scene) -> tuple[float, bool]:
    """What keeps a tool pointing down when the base is tilted: a turn of wrist 1, and whether wrist 2 turns over."""
    tilt = scene.mounting.tilt
    return (np.pi - tilt, True) if tilt > HANGING_RAD else (-tilt, False)
