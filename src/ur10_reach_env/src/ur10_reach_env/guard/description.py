"""What the guard takes from a robot's description."""

from typing import NamedTuple, Self
from xml.etree import ElementTree

import numpy as np

from ur10_reach_env.robots.kinematics import Kinematics
from ur10_reach_env.robots.ur10 import JOINT_RANGE, JOINTS, Array, nominal_kinematics

CALIBRATION_TOLERANCE = 0.02
"""A calibration moves the flange by millimetres. The nearest other model, the UR10e, differs by over 5 cm."""


class Description(NamedTuple):
    kinematics: Kinematics
    lower: Array
    """The joints' limits, in rad."""
    upper: Array

    @classmethod
    def nominal(cls) -> Self:
        return cls(nominal_kinematics(), -JOINT_RANGE, JOINT_RANGE)

    @classmethod
    def parse(cls, urdf: str, prefix: str = "") -> Self:
        """Refuses any robot but a UR10, as the guard's shapes and the policies are that robot's."""
        kinematics = Kinematics.from_urdf(urdf, prefix)
        poses = np.random.default_rng(0).uniform(-np.pi, np.pi, (64, 6))
        off = np.linalg.norm(kinematics.tool_position(poses) - nominal_kinematics().tool_position(poses), axis=1).max()
        if not off <= CALIBRATION_TOLERANCE:
            raise ValueError(f"robot_description is no UR10: its flange is up to {off:.3f} m from where a UR10's is")
        joints = ElementTree.fromstring(urdf).findall("joint[limit]")
        limits = {joint.get("name"): joint.findall("limit")[0].attrib for joint in joints}
        lower, upper = (
            np.array([float(limits.get(prefix + name, {}).get(side, default)) for name in JOINTS])
            for side, default in (("lower", "-inf"), ("upper", "inf"))
        )
        return cls(kinematics, np.maximum(lower, -JOINT_RANGE), np.minimum(upper, JOINT_RANGE))
