"""Forward kinematics from a URDF, for many arms at once."""

from functools import cache
from typing import Self
from xml.etree import ElementTree

import numpy as np
from numpy.typing import ArrayLike

from ur10_reach_env.robots.ur10 import JOINTS, Array, urdf


class Kinematics:
    """The chain from `base_link` to `tool0`."""

    def __init__(self, terms: ArrayLike) -> None:
        """For each joint, three transforms that are weighted with 1 and with its angle's sine and cosine."""
        self.terms = np.reshape(terms, (6, 3, 16))

    @classmethod
    def from_urdf(cls, description: str, prefix: str = "") -> Self:
        """`prefix` stands before the name of each link and joint."""
        origin, terms, names = np.eye(4), [], []
        for joint in _chain(description, f"{prefix}base_link", f"{prefix}tool0"):
            origin = origin @ _origin(joint)
            if joint.get("type") != "fixed":
                terms.append(origin @ _rotation_terms(_vector(joint, "axis", "xyz", default="1 0 0")))
                names.append(joint.get("name"))
                origin = np.eye(4)
        if names != [prefix + name for name in JOINTS]:
            raise ValueError(f"the robot description is no UR arm: its joints are {names}")
        terms[-1] = terms[-1] @ origin
        return cls(terms)

    def tool_pose(self, joints: Array) -> Array:
        """`tool0` in `base_link` as (n, 4, 4) transforms, for (n, 6) joint positions."""
        weights = np.ones((6, len(joints), 3))
        np.sin(joints.T, out=weights[..., 1])
        np.cos(joints.T, out=weights[..., 2])
        links = (weights @ self.terms).reshape(6, -1, 4, 4)
        pairs = links[::2] @ links[1::2]
        return pairs[0] @ pairs[1] @ pairs[2]

    def tool_position(self, joints: Array) -> Array:
        return self.tool_pose(joints)[:, :3, 3]


@cache
def nominal_kinematics() -> Kinematics:
    return Kinematics.from_urdf(urdf())


def _chain(description: str, root: str, tip: str) -> list[ElementTree.Element]:
    try:
        robot = ElementTree.fromstring(description)
    except ElementTree.ParseError as error:
        raise ValueError(f"the robot description is not valid XML: {error}") from None
    above = {child.get("link"): joint for joint in robot.findall("joint") for child in joint.findall("child")}
    chain, link = [], tip
    while link != root:
        if link not in above:
            raise ValueError(f"the robot description has no chain from {root} to {tip}")
        chain.append(above.pop(link))
        link = chain[-1].findall("parent")[0].attrib["link"]
    return chain[::-1]


def _vector(joint: ElementTree.Element, tag: str, attribute: str, default: str = "0 0 0") -> Array:
    element = joint.find(tag)
    return np.array((default if element is None else element.get(attribute, default)).split(), dtype=float)


def _rotation_terms(axis: Array) -> Array:
    """Rodrigues' formula as three transforms, to be weighted with 1 and the angle's sine and cosine."""
    cross = np.zeros((4, 4))
    cross[:3, :3] = np.cross(np.eye(3), axis / np.linalg.norm(axis))
    return np.stack([np.eye(4) + cross @ cross, cross, -cross @ cross])


def _origin(joint: ElementTree.Element) -> Array:
    pose = np.eye(4)
    for axis, angle in zip(np.eye(3), _vector(joint, "origin", "rpy"), strict=True):
        pose = np.tensordot([1, np.sin(angle), np.cos(angle)], _rotation_terms(axis), 1) @ pose
    pose[:3, 3] = _vector(joint, "origin", "xyz")
    return pose
