"""Poses as 4 by 4 transforms, and as URDF writes them: x, y, z, roll, pitch, yaw."""

import numpy as np
from numpy.typing import ArrayLike

from ur10_reach_env.robots.joints import Array


def rotation_terms(axis: Array) -> Array:
    """Rodrigues' formula as three transforms, to be weighted with 1 and the angle's sine and cosine."""
    cross = np.zeros((4, 4))
    cross[:3, :3] = np.cross(np.eye(3), axis / np.linalg.norm(axis))
    return np.stack([np.eye(4) + cross @ cross, cross, -cross @ cross])


def to_transform(numbers: ArrayLike) -> Array:
    position, angles = np.reshape(numbers, (2, 3))
    pose = np.eye(4)
    for axis, angle in zip(np.eye(3), angles, strict=True):
        pose = np.tensordot([1, np.sin(angle), np.cos(angle)], rotation_terms(axis), 1) @ pose
    pose[:3, 3] = position
    return pose


def shift(position: ArrayLike) -> Array:
    return to_transform(np.append(position, np.zeros(3)))


def to_numbers(pose: Array) -> Array:
    yaw = np.arctan2(pose[1, 0], pose[0, 0])
    # With the yaw taken out, roll and pitch stay exact where a pitch of a quarter turn leaves the yaw arbitrary.
    rest = to_transform([0, 0, 0, 0, 0, -yaw]) @ pose
    return np.array([*pose[:3, 3], np.arctan2(-rest[1, 2], rest[1, 1]), np.arctan2(-rest[2, 0], rest[0, 0]), yaw])


def along(ends: Array) -> Array:
    """A pose midway between two points, whose z axis runs from the first to the second."""
    x, y, z = ends[1] - ends[0]
    return to_transform([*ends.mean(axis=0), 0, np.arctan2(np.hypot(x, y), z), np.arctan2(y, x)])
