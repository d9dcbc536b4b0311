"""A scene as a Gazebo world."""

from pathlib import Path
from xml.etree.ElementTree import Element, SubElement, parse, tostring

import numpy as np
from numpy.typing import ArrayLike

from ur10_reach_env.robots.joints import JOINTS, Array
from ur10_reach_env.robots.model import Link
from ur10_reach_env.robots.poses import to_numbers
from ur10_reach_env.scene.bodies import Body
from ur10_reach_env.scene.looks import Solid, link_solids, text, tool_solids
from ur10_reach_env.scene.parts import tool_meets_wrist
from ur10_reach_env.scene.scene import Scene

WORLD = Path(__file__).parents[1] / "worlds/ground.world"
MODEL = "robot"
# Two shapes collide if their masks share a bit, unless a joint joins their links. Any contact counts as a collision,
# so the base shares none with what it stands on.
SURROUNDINGS, ARM, TOOL = 1, 2, 4


def describe_world(scene: Scene) -> str:
    """The world's frame is `base_link`."""
    sdf = parse(WORLD).getroot()
    (ground,) = sdf.findall("world/model[@name='ground']")
    _add(ground, pose=(0, 0, -scene.mounting_height, 0, 0, 0))
    _set_mask(ground.findall("link/collision")[0], SURROUNDINGS)
    sdf[0].extend(map(_body, (*scene.obstacles, *scene.markers.values())))
    sdf[0].append(_robot(scene))
    return tostring(sdf, encoding="unicode")


def model_name(body: Body) -> str:
    return f"{body.kind} {body.name}"


def _body(body: Body) -> Element:
    model = _add(Element("model", name=model_name(body)), static="true", pose=(*body.position, 0, 0, 0))
    solids = [Solid(body.shape, {"size" if body.shape == "box" else "radius": body.size}, np.eye(4), body.colour)]
    _add_solids(SubElement(model, "link", name="body"), solids if body.kind == "fixed" else [], solids, SURROUNDINGS)
    return model


def _robot(scene: Scene) -> Element:
    robot = scene.robot
    model = _add(Element("model", name=MODEL), self_collide="true")
    links = [SubElement(model, "link", name="base_link")]
    _add(SubElement(model, "joint", name="mount", type="fixed"), parent="world", child="base_link")
    for index, frame in enumerate(robot.kinematics.frames(np.zeros((1, 6)))[:, 0]):
        links.append(_link(model, robot.links[index], frame))
        joint = SubElement(model, "joint", name=JOINTS[index], type="revolute")
        _add(joint, parent=links[-2].attrib["name"], child=links[-1].attrib["name"])
        axis = _add(SubElement(joint, "axis"), xyz=(0, 0, 1))
        _add(SubElement(axis, "limit"), lower=robot.lower[index], upper=robot.upper[index], effort=robot.effort[index])
    last_to_meet_tool = 4 if tool_meets_wrist(scene) else 3
    for joints, (link, solids) in enumerate(zip(links, link_solids(scene), strict=True)):
        _add_solids(link, *solids, ARM | SURROUNDINGS * (joints > 0) | TOOL * (joints <= last_to_meet_tool))
    _add_solids(links[-1], tool_solids(scene), tool_solids(scene), SURROUNDINGS | TOOL)
    return model


def _link(model: Element, link: Link, frame: Array) -> Element:
    element = _add(SubElement(model, "link", name=link.name), pose=to_numbers(frame))
    inertial = _add(SubElement(element, "inertial"), pose=(*link.centre, 0, 0, 0), mass=link.mass)
    _add(SubElement(inertial, "inertia"), **link.moments)
    return element


def _add_solids(link: Element, collisions: list[Solid], visuals: list[Solid], mask: int) -> None:
    for solid in collisions:
        _set_mask(_solid(link, "collision", solid), mask)
    for solid in visuals:
        visual = _solid(link, "visual", solid)
        if colour := solid.colour:
            _add(SubElement(_add(visual, transparency=1 - colour[3]), "material"), ambient=colour, diffuse=colour)


def _solid(link: Element, tag: str, solid: Solid) -> Element:
    element = _add(SubElement(link, tag, name=f"{tag}_{len(link)}"), pose=to_numbers(solid.pose))
    _add(SubElement(SubElement(element, "geometry"), solid.geometry), **solid.size)
    return element


def _set_mask(collision: Element, mask: int) -> None:
    _add(SubElement(SubElement(collision, "surface"), "contact"), collide_bitmask=mask)


def _add(element: Element, /, **children: ArrayLike) -> Element:
    for tag, value in children.items():
        SubElement(element, tag).text = text(value)
    return element
