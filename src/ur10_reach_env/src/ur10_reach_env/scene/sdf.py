"""A scene as a Gazebo world."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from xml.etree.ElementTree import Element, SubElement, parse, tostring

import numpy as np
from numpy.typing import ArrayLike

from ur10_reach_env.robots.joints import JOINTS, Array
from ur10_reach_env.robots.model import Link
from ur10_reach_env.robots.poses import to_numbers
from ur10_reach_env.robots.shapes import Mesh, Shape
from ur10_reach_env.scene import looks
from ur10_reach_env.scene.bodies import Body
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
    link = SubElement(model, "link", name="body")
    size = {"size" if body.shape == "box" else "radius": body.size}
    _paint(_solid(link, "visual", np.eye(4), body.shape, size), body.colour)
    if body.kind == "fixed":
        _set_mask(_solid(link, "collision", np.eye(4), body.shape, size), SURROUNDINGS)
    return model


def _robot(scene: Scene) -> Element:
    robot = scene.robot
    model = _add(Element("model", name=MODEL), self_collide="true")
    link = SubElement(model, "link", name="base_link")
    _add_shapes(link, robot.base, 0, ARM | TOOL)
    _add(SubElement(model, "joint", name="mount", type="fixed"), parent="world", child="base_link")
    last_to_meet_tool = 3 if tool_meets_wrist(scene) else 2
    for index, frame in enumerate(robot.kinematics.frames(np.zeros((1, 6)))[:, 0]):
        parent, link = link, _link(robot.links[index], frame)
        model.append(link)
        _add_shapes(
            link, robot.links[index].shapes, index + 1, SURROUNDINGS | ARM | TOOL * (index <= last_to_meet_tool)
        )
        joint = SubElement(model, "joint", name=JOINTS[index], type="revolute")
        axis = _add(
            SubElement(_add(joint, parent=parent.attrib["name"], child=link.attrib["name"]), "axis"), xyz="0 0 1"
        )
        _add(SubElement(axis, "limit"), lower=robot.lower[index], upper=robot.upper[index], effort=robot.effort[index])
    for rod in scene.tool:
        for solid in _solids(link, "collision", rod):
            _set_mask(solid, SURROUNDINGS | TOOL)
        for solid in _solids(link, "visual", rod):
            _paint(solid, looks.TOOL)
    return model


def _link(link: Link, frame: Array) -> Element:
    element = _add(Element("link", name=link.name), pose=to_numbers(frame))
    inertial = _add(SubElement(element, "inertial"), pose=(*link.centre, 0, 0, 0), mass=link.mass)
    moments = zip(("ixx", "ixy", "ixz", "iyy", "iyz", "izz"), link.inertia[np.triu_indices(3)], strict=True)
    _add(SubElement(inertial, "inertia"), **dict(moments))
    return element


def _add_shapes(link: Element, shapes: Sequence[Shape], joints: int, mask: int) -> None:
    for piece, shape in enumerate(shapes):
        for solid in _solids(link, "collision", shape):
            _set_mask(solid, mask)
        if isinstance(shape, Mesh):
            _solids(link, "visual", shape)
            continue
        for rod, colour in looks.painted(shape, joints, piece):
            for solid in _solids(link, "visual", rod):
                _paint(solid, colour)


def _solids(link: Element, tag: str, shape: Shape) -> list[Element]:
    if isinstance(shape, Mesh):
        file = shape.visual if tag == "visual" else shape.file
        return [_solid(link, tag, shape.pose, "mesh", {"uri": f"file://{file}"})]
    return [
        _solid(link, tag, pose, "cylinder", {"radius": radius, "length": length})
        if length
        else _solid(link, tag, pose, "sphere", {"radius": radius})
        for pose, radius, length in looks.primitives(shape)
    ]


def _solid(link: Element, tag: str, pose: Array, geometry: str, size: Mapping[str, ArrayLike]) -> Element:
    solid = _add(SubElement(link, tag, name=f"{tag}_{len(link)}"), pose=to_numbers(pose))
    _add(SubElement(SubElement(solid, "geometry"), geometry), **size)
    return solid


def _set_mask(collision: Element, mask: int) -> None:
    _add(SubElement(SubElement(collision, "surface"), "contact"), collide_bitmask=mask)


def _paint(visual: Element, colour: Sequence[float]) -> None:
    _add(SubElement(_add(visual, transparency=1 - colour[3]), "material"), ambient=colour, diffuse=colour)


def _add(element: Element, /, **children: ArrayLike) -> Element:
    for tag, value in children.items():
        SubElement(element, tag).text = " ".join(map(str, np.ravel(value)))
    return element
