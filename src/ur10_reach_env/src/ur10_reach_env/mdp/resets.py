"""The terms that an episode's start is drawn from: the arm's pose, and a target's orientation."""

import math

import numpy as np

from ur10_reach_env.mdp.reachability import CLEARANCE_M, wrist_lean
from ur10_reach_env.robots.geometry import rotation_of
from ur10_reach_env.robots.joints import Array
from ur10_reach_env.scene.contacts import first_contact, is_free
from ur10_reach_env.scene.scene import Scene

START_CANDIDATES = 4096
START_CLEARANCES_M = (0.1, 0.05, CLEARANCE_M)
LIMIT_MARGIN_RAD = 0.05
SCATTER_RAD, PARTWAY_CLEARANCE_M = 0.05, 0.008


def pointing_down(scene: Scene, rng: np.random.Generator, count: int, max_tilt: float) -> Array:
    """Uniform among the (count, 3, 3) orientations whose z axis is within `max_tilt` of the room's straight down."""
    lean, yaw = rng.uniform(-np.pi, np.pi, (2, count))
    half_tilt = np.arccos(rng.uniform(math.cos(max_tilt), 1, count)) / 2
    upright, leaning = np.cos(half_tilt), np.sin(half_tilt)
    parts = upright * np.cos(yaw), upright * np.sin(yaw), leaning * np.cos(lean), leaning * np.sin(lean)
    return scene.mounting.level[:3, :3] @ rotation_of(np.stack(parts, axis=1))


def turned_base(scene: Scene, rng: np.random.Generator, joints: Array, most: float) -> Array:
    """(n, 6) poses with their bases turned by up to `most` rad, where that is free."""
    turned = joints.copy()
    turned[:, 0] = np.clip(joints[:, 0] + rng.uniform(-most, most, len(joints)), scene.lower[0], scene.upper[0])
    return np.where(is_free(scene, turned, CLEARANCE_M)[:, None], turned, joints) if scene.obstacles else turned


def free_poses(scene: Scene, rng: np.random.Generator, count: int) -> Array:
    """Up to `count`, uniform within the joints' range."""
    joints = rng.uniform(scene.lower + LIMIT_MARGIN_RAD, scene.upper - LIMIT_MARGIN_RAD, (count, 6))
    return joints[is_free(scene, joints, CLEARANCE_M)]


def partway(scene: Scene, rng: np.random.Generator, start: Array, end: Array) -> Array:
    """Poses between (n, 6) starts and ends, mostly near the end. Where one is not free, the start."""
    poses = rng.normal(end + (start - end) * rng.random((len(start), 1)) ** 2, SCATTER_RAD)
    inside = ((scene.lower < poses) & (poses < scene.upper)).all(axis=1)
    return np.where((inside & is_free(scene, poses, PARTWAY_CLEARANCE_M))[:, None], poses, start)


def as_mounted(scene: Scene, upright: Array) -> Array:
    """A pose of an upright arm, turned to the base's lower side and with its tool pointing as before in the room."""
    lean, flipped = wrist_lean(scene)
    return upright + np.array([scene.mounting.downhill, 0, 0, lean, np.pi * flipped, 0])


def fitting_start(scene: Scene, wanted: Array) -> Array:
    """The cell's start pose if it has one; else `wanted` if that fits; else the nearest pose with room around it."""
    if scene.cell.start_pose is not None:
        pose = np.array(scene.cell.start_pose)
        if contact := first_contact(scene, pose):
            raise ValueError(f"at start_pose {pose.tolist()} the arm touches itself or its cell: {contact}")
        return pose
    lower, upper = scene.lower + LIMIT_MARGIN_RAD, scene.upper - LIMIT_MARGIN_RAD
    if ((lower <= wanted) & (wanted <= upper)).all() and is_free(scene, wanted[None], CLEARANCE_M)[0]:
        return wanted
    spread = np.linspace(0.1, 2, START_CANDIDATES)[:, None] * [1, 1, 1, 1, 0.5, 0]
    poses = np.clip(wanted + np.random.default_rng(0).normal(0, spread), lower, upper).round(2)
    poses = poses[np.argsort(np.linalg.norm(poses - wanted, axis=1))]
    for clearance in START_CLEARANCES_M:
        if (free := is_free(scene, poses, clearance)).any():
            return poses[free.argmax()]
    contact = first_contact(scene, poses[0]) or "it has under 2 cm of room"
    raise ValueError(f"the {scene.robot.title} does not fit in this cell in any pose that was tried: {contact}")
