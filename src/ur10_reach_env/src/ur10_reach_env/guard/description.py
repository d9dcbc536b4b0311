"""What a real arm's `robot_description` tells: its model, its calibration and its joints' ranges."""

from dataclasses import replace
from xml.etree import ElementTree

import numpy as np

from ur10_reach_env.robots.joints import JOINTS
from ur10_reach_env.robots.kinematics import Kinematics
from ur10_reach_env.robots.model import Robot, identify
from ur10_reach_env.scene.cell import ROUNDING_RAD
from ur10_reach_env.scene.scene import Scene


def described_robots(urdf: str, prefix: str = "") -> list[Robot]:
    """The models that it can be of. Some share their kinematics."""
    if not (robots := identify(Kinematics.from_urdf(urdf, prefix))):
        raise ValueError("robot_description is of no UR model: its joints are over 1 cm from where any has them")
    return robots


def as_described(scene: Scene, urdf: str, prefix: str = "") -> Scene:
    """With that calibration, and within the ranges of both. Refuses another model."""
    robots = described_robots(urdf, prefix)
    if scene.robot.name not in [robot.name for robot in robots]:
        raise ValueError(
            f"robot_description is of a {' or '.join(robot.title for robot in robots)}, but the policy or the cell is "
            f"for a {scene.robot.title}: set robot to {robots[0].name}, with a policy for it"
        )
    joints = ElementTree.fromstring(urdf).findall("joint[limit]")
    limits = {joint.get("name"): joint.findall("limit")[0].attrib for joint in joints}
    lower, upper = (
        np.array([float(limits.get(prefix + name, {}).get(side, default)) for name in JOINTS])
        for side, default in (("lower", "-inf"), ("upper", "inf"))
    )
    cell = scene.cell.replace(kinematics=Kinematics.from_urdf(urdf, prefix).calibration)
    if max((lower - scene.lower).max(), (scene.upper - upper).max()) > ROUNDING_RAD:
        ranges = np.column_stack([np.maximum(lower, scene.lower), np.minimum(upper, scene.upper)])
        cell = cell.replace(joint_limits=ranges.tolist())
    return replace(scene, cell=cell)
