"""Vectors and angles, in batches, with little overhead for a batch of one."""

import numpy as np

from ur10_reach_env.robots.joints import Array

TINY = 1e-9
SPARE_SHARE = 0.3
SPARE_RAD = 0.03
_CROSS = np.cross(np.eye(3)[:, None], np.eye(3)[None]).reshape(3, 9)


def _rotation_terms() -> Array:
    """A rotation matrix is linear in the products of its unit quaternion's parts. This is that map, (16, 9)."""
    terms, eye = np.zeros((4, 4, 3, 3)), np.eye(3)
    terms[:3, :3] = 2 * eye[:, None, :, None] * eye[None, :, None, :] - eye[:, :, None, None] * eye
    terms[:3, 3] = terms[3, :3] = -_CROSS.reshape(3, 3, 3)
    terms[3, 3] = eye
    return ((terms + terms.swapaxes(0, 1)) / 2).reshape(16, 9)


_ROTATION = _rotation_terms()


def rotation_of(quaternions: Array) -> Array:
    """(n, 3, 3), for (n, 4) quaternions x, y, z, w of any length."""
    unit = quaternions / length(quaternions)[:, None]
    return ((unit[:, :, None] * unit[:, None, :]).reshape(-1, 16) @ _ROTATION).reshape(-1, 3, 3)


def quaternion_of(rotations: Array) -> Array:
    """The inverse. Each row of the products is a multiple of the quaternion, and the largest is the most exact."""
    products = (rotations.reshape(-1, 9) @ _ROTATION.T).reshape(-1, 4, 4) + np.eye(4)
    rows, largest = products[:, 0], products[:, 0, :1]
    for row in range(1, 4):
        size = products[:, row, row, None]
        rows, largest = np.where(size > largest, products[:, row], rows), np.maximum(size, largest)
    return rows / length(rows)[:, None]


def length(vectors: Array) -> Array:
    return np.sqrt(np.vecdot(vectors, vectors))


def angle_between(first: Array, second: Array) -> Array:
    """In rad, for rotation matrices as (..., 9). It stays exact where they nearly agree."""
    return 2 * np.arcsin(np.minimum(length(first - second) / np.sqrt(8), 1))


def cross(first: Array, second: Array) -> Array:
    """As np.cross, in a fifth of its time for one arm."""
    return np.vecdot((second @ _CROSS).reshape(*second.shape, 3), first[..., None, :])


def polar(points: Array) -> tuple[Array, Array]:
    """The distance of (n, 3) points from the z axis, and their bearing. Each is (n, 1)."""
    x, y = points[:, :1], points[:, 1:2]
    return np.hypot(x, y), np.arctan2(y, x)


def turned(vectors: Array, angle: Array) -> Array:
    """(n, 3) vectors, turned about z by (n, 1) angles."""
    x, y, sine, cosine = vectors[:, :1], vectors[:, 1:2], np.sin(angle), np.cos(angle)
    return np.concatenate([cosine * x - sine * y, sine * x + cosine * y, vectors[:, 2:]], axis=1)


def yawed(angle: Array) -> Array:
    """The (n, 3, 3) rotations about z by (n,) angles."""
    return rotation_of(np.stack([angle * 0, angle * 0, np.sin(angle / 2), np.cos(angle / 2)], axis=1))


def wrapped(angle: Array) -> Array:
    """Within ±π."""
    return (angle + np.pi) % (2 * np.pi) - np.pi


def open_turn(turn: Array, joint: Array, lower: Array | float, upper: Array | float) -> Array:
    """The short way through `turn`, or the long way round where the joint's range ends before the short one does.

    A longer turn wants more room to spare, as it is known less well. So a joint seldom changes its mind on the way.
    """
    short = wrapped(turn)
    end, spare = joint + short, SPARE_SHARE * np.abs(short) + SPARE_RAD
    over = end > np.maximum(upper - spare, lower + 2 * np.pi)
    under = end < np.minimum(lower + spare, upper - 2 * np.pi)
    return short + 2 * np.pi * under - 2 * np.pi * over
