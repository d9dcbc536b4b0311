"""Forward kinematics, for many arms at once."""

from typing import Self, cast

import numpy as np
from numpy.typing import ArrayLike

from ur10_reach_env.robots.joints import JOINTS, Array
from ur10_reach_env.robots.poses import rotation_terms, to_numbers, to_transform
from ur10_reach_env.robots.urdf import Tree

Origin = tuple[float, float, float, float, float, float]
Calibration = tuple[Origin, Origin, Origin, Origin, Origin, Origin]
"""Each joint's x, y, z, roll, pitch and yaw in the link before it, as ur_calibration writes them."""

HALF_TURN = np.diag([-1.0, -1, 1, 1])
"""From `base_link` to the controller's base frame, where a calibration starts, and back."""


def nominal_calibration(lengths: ArrayLike) -> Array:
    """The 36 numbers of a flawless arm with these Denavit-Hartenberg lengths."""
    d1, a2, a3, d4, d5, d6 = np.asarray(lengths)
    quarter = np.pi / 2
    positions = [(0, 0, d1), (0, 0, 0), (a2, 0, 0), (a3, 0, d4), (0, -d5, 0), (0, d6, 0)]
    return np.column_stack([positions, (0, quarter, 0, 0, quarter, -quarter), np.zeros((6, 2))])


class Kinematics:
    """The chain from `base_link` to `tool0`. Each joint turns its link's frame about z, and the last is `tool0`."""

    def __init__(self, terms: ArrayLike) -> None:
        """For each joint, three transforms that are weighted with 1 and with its angle's sine and cosine."""
        self.terms = np.reshape(terms, (6, 3, 16))

    @classmethod
    def from_calibration(cls, calibration: ArrayLike) -> Self:
        origins = np.array([to_transform(numbers) for numbers in np.asarray(calibration)])
        origins[0] = HALF_TURN @ origins[0]
        return cls(origins[:, None] @ rotation_terms(np.array([0.0, 0, 1])))

    @classmethod
    def from_urdf(cls, tree: Tree, prefix: str = "", flange: str = "tool0") -> Self:
        """`prefix` stands before the name of each link and joint. The URDF may lay its links' frames in any way."""
        up, chain = tree.between(base := f"{prefix}base_link", prefix + flange)
        if up or not chain or chain[0].parent != base:
            raise ValueError(f"it has no chain from {base} to {prefix}{flange}")
        if (names := [joint.name for joint in chain if joint.kind != "fixed"]) != [prefix + name for name in JOINTS]:
            raise ValueError(f"it is no UR arm: its joints are {names}")
        origin, terms, axes = np.eye(4), [], []
        for joint in chain:
            origin = origin @ joint.origin
            if joint.kind != "fixed":
                axes.append(joint.axis)
                terms.append(origin @ rotation_terms(joint.axis))
                origin = np.eye(4)
        theirs = cls(terms).frames(np.zeros((1, 6)))[:, 0]
        shifts = [np.eye(4), *(np.linalg.inv(theirs[:5]) @ _standard_frames(theirs, np.array(axes))), origin]
        return cls([np.linalg.inv(shifts[joint]) @ terms[joint] @ shifts[joint + 1] for joint in range(6)])

    @property
    def origins(self) -> Array:
        """Each link's frame in the one before it, with its joint at zero, (6, 4, 4)."""
        return (self.terms[:, 0] + self.terms[:, 2]).reshape(6, 4, 4)

    @property
    def calibration(self) -> Calibration:
        first, *others = self.origins
        return cast(Calibration, tuple(tuple(to_numbers(pose).tolist()) for pose in (HALF_TURN @ first, *others)))

    def frames(self, joints: Array) -> Array:
        """The six moving links in `base_link` as (6, n, 4, 4) transforms, for (n, 6) joint positions."""
        links = self._links(joints)
        frames = [links[:1]]
        for joint in range(1, 6):
            frames.append(frames[-1] @ links[joint])
        return np.concatenate(frames)

    def tool_pose(self, joints: Array) -> Array:
        """`tool0` in `base_link` as (n, 4, 4) transforms, for (n, 6) joint positions."""
        links = self._links(joints)
        pairs = links[::2] @ links[1::2]
        return pairs[0] @ pairs[1] @ pairs[2]

    def tool_position(self, joints: Array) -> Array:
        return self.tool_pose(joints)[:, :3, 3]

    def _links(self, joints: Array) -> Array:
        """Each link in the one before it."""
        angles = joints.T[..., None]
        weights = np.concatenate([np.sin(angles), np.cos(angles)], axis=-1)
        return (weights @ self.terms[:, 1:] + self.terms[:, :1]).reshape(6, -1, 4, 4)


def _standard_frames(frames: Array, axes: Array) -> Array:
    """The first five links' frames at zero as UR lays them today, from any frames that have the joints' `axes`."""
    z = np.vecdot(frames[:, :3, :3], axes[:, None]) / np.linalg.norm(axes, axis=1, keepdims=True)
    # Each origin is the point of its joint's axis that is nearest to a point of a neighbour's.
    origins = frames[:, :3, 3].copy()
    for joint, neighbour in ((0, 1), (1, 0), (2, 1), (3, 4), (4, 5)):
        origins[joint] += z[joint] * (z[joint] @ (origins[neighbour] - origins[joint]))
    y = np.cross(z, (-1, 0, 0))
    y /= np.linalg.norm(y, axis=1, keepdims=True)
    standard = frames.copy()
    standard[:, :3] = np.stack([np.cross(y, z), y, z, origins], axis=-1)
    return standard[:5]
