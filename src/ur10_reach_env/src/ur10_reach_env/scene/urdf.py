"""A scene's robot as URDF, for robot_state_publisher and RViz. Its frames have the names of UR's own description."""

from collections.abc import Sequence
from xml.etree.ElementTree import Element, SubElement, tostring

import numpy as np
from numpy.typing import ArrayLike

from ur10_reach_env.robots.joints import JOINTS, Array
from ur10_reach_env.robots.kinematics import HALF_TURN
from ur10_reach_env.robots.model import Link
from ur10_reach_env.robots.poses import to_numbers, to_transform
from ur10_reach_env.scene import looks
from ur10_reach_env.scene.scene import Scene

FLANGE = to_transform([0, 0, 0, 0, -np.pi / 2, -np.pi / 2])


def describe_robot(scene: Scene) -> str:
    """With its calibration, its cell's joint limits and its tool, whose tip is the frame `tool_tip`.

    A cell with a `base_pose` adds the frame `room`, below `base_link`, which is thus free to have another parent.
    """
    robot = scene.robot
    urdf = Element("robot", name=robot.name)
    links = [SubElement(urdf, "link", name="base_link")]
    for index, (link, origin) in enumerate(zip(robot.links, robot.kinematics.origins, strict=True)):
        joint = _attach(urdf, JOINTS[index], "revolute", links[-1].attrib["name"], link.name, origin)
        _add(joint, "axis", xyz=(0, 0, 1))
        ends = {"lower": scene.lower[index], "upper": scene.upper[index]}
        _add(joint, "limit", **ends, effort=robot.effort[index], velocity=robot.speed[index])
        links.append(_link(urdf, link))
    for element, (collisions, visuals) in zip(links, looks.link_solids(scene), strict=True):
        _add_solids(element, "collision", collisions)
        _add_solids(element, "visual", visuals)
    for name, parent, origin in (
        ("base", "base_link", HALF_TURN),
        ("flange", "wrist_3_link", FLANGE),
        ("tool0", "wrist_3_link", np.eye(4)),
        ("tool_tip", "tool0", to_transform([*scene.tool_offset, 0, 0, 0])),
        *([("room", "base_link", scene.mounting.room)] if scene.cell.base_pose else ()),
    ):
        _attach(urdf, f"{parent}-{name}", "fixed", parent, name, origin)
        frame = SubElement(urdf, "link", name=name)
        if name == "tool0":
            _add_solids(frame, "collision", looks.tool_solids(scene))
            _add_solids(frame, "visual", looks.tool_looks(scene))
    return tostring(urdf, encoding="unicode")


def _attach(urdf: Element, name: str, kind: str, parent: str, child: str, origin: Array) -> Element:
    joint = SubElement(urdf, "joint", name=name, type=kind)
    SubElement(joint, "parent", link=parent)
    SubElement(joint, "child", link=child)
    _place(joint, origin)
    return joint


def _link(urdf: Element, link: Link) -> Element:
    element = SubElement(urdf, "link", name=link.name)
    inertial = SubElement(element, "inertial")
    _add(inertial, "origin", xyz=link.centre)
    _add(inertial, "mass", value=link.mass)
    _add(inertial, "inertia", **link.moments)
    return element


def _add_solids(link: Element, tag: str, solids: Sequence[looks.Solid]) -> None:
    for geometry, size, pose, colour in solids:
        element = SubElement(link, tag)
        _place(element, pose)
        _add(SubElement(element, "geometry"), geometry, **({"filename": size["uri"]} if geometry == "mesh" else size))
        if colour and tag == "visual":
            _add(_add(element, "material", name=colour), "color", rgba=colour)


def _place(element: Element, pose: Array) -> None:
    xyz, rpy = to_numbers(pose).round(12).reshape(2, 3)
    _add(element, "origin", xyz=xyz, rpy=rpy)


def _add(parent: Element, tag: str, /, **attributes: ArrayLike) -> Element:
    return SubElement(parent, tag, {name: looks.text(value) for name, value in attributes.items()})
