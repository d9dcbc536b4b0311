"""A scene as a Gazebo world."""

from dataclasses import replace
from pathlib import Path
from xml.etree.ElementTree import Element, SubElement, parse, tostring

import numpy as np
from numpy.typing import ArrayLike

from ball_trajectory.ballistics import GRAVITY
from ur10_reach_env.robots.joints import JOINTS, LINKS, Array
from ur10_reach_env.robots.poses import to_numbers
from ur10_reach_env.scene.bodies import Body
from ur10_reach_env.scene.grippers import Gripper
from ur10_reach_env.scene.looks import FINGER, Solid, body_solid, link_solids, text, tool_looks, tool_solids
from ur10_reach_env.scene.mounting import Mounting
from ur10_reach_env.scene.parts import tool_meets_wrist
from ur10_reach_env.scene.scene import Scene

WORLD = Path(__file__).parents[1] / "worlds/ground.world"
MODEL, GROUND = "robot", "ground"
FINGERS = ("finger_1", "finger_2")
FINGER_MASS_KG = 0.001
"""The tool's mass has the true one."""
SLAB = Body("ground", "box", (40, 40, 2), (0, 0, -1), colour=(0.4, 0.42, 0.45, 1))
# Two shapes collide if their masks share a bit, unless a joint joins their links. Any contact counts as a collision,
# so the base shares none with what it stands on.
SURROUNDINGS, ARM, TOOL, BALL = 1, 2, 4, 8
# A contact as stiff as this does not yield, and undoes its overlap so slowly that only the restitution makes a bounce.
DAMPING_N_S_PER_M, PUSH_OUT_PER_S = 1e5, 10
FASTEST_BOUNCE_M_S = 100


def describe_world(scene: Scene) -> str:
    """The world's frame is `base_link`."""
    sdf = parse(WORLD).getroot()
    (ground,) = sdf.findall(f"world/model[@name='{GROUND}']")
    _add(ground, pose=(0, 0, -scene.mounting_height, 0, 0, 0))
    _set_mask(ground.findall("link/collision")[0], SURROUNDINGS)
    if not scene.mounting.upright:
        _tilt(sdf[0], scene.mounting)
    sdf[0].extend(map(_body, (*scene.obstacles, *scene.markers.values())))
    sdf[0].extend(map(_object, scene.objects))
    sdf[0].append(_robot(scene))
    return tostring(sdf, encoding="unicode")


def model_name(body: Body) -> str:
    return f"{body.kind} {body.name}"


def _tilt(world: Element, mounting: Mounting) -> None:
    """Gazebo does not turn a plane with its model, so a slab takes the place of the ground and the pedestal."""
    for model in world.findall("model"):
        world.remove(model)
    world.append(_body(SLAB.moved(mounting.floor), GROUND))
    world.findall("gravity")[0].text = text(np.linalg.norm(GRAVITY) * -mounting.up)


def _body(body: Body, name: str = "") -> Element:
    free = body.kind == "free"
    model = _add(Element("model", name=name or model_name(body)), static=int(not free), pose=(*body.position, 0, 0, 0))
    solids = [body_solid(replace(body, position=(0, 0, 0)))]  # It stays turned when its model is moved.
    link = SubElement(model, "link", name="body")
    _add_solids(link, solids if body.kind == "fixed" else [], solids, SURROUNDINGS)
    if free:
        moments = dict.fromkeys(("ixx", "iyy", "izz"), 2 / 3 * body.mass * body.half_size[0] ** 2)
        _add_inertial(link, body.mass, (0, 0, 0), moments)
        _add_bouncing(link, solids, body.restitution)
    return model


def _object(body: Body) -> Element:
    model = _add(Element("model", name=model_name(body)), pose=to_numbers(body.pose))
    _add_rigid_body(SubElement(model, "link", name="body"), body, SURROUNDINGS | ARM)
    return model


def _add_rigid_body(link: Element, body: Body, mask: int) -> None:
    centre, inertia = body.inertia
    moments = {f"i{'xyz'[i]}{'xyz'[j]}": inertia[i, j] for i in range(3) for j in range(i, 3)}
    _add_inertial(link, body.mass, centre, moments)
    solids = [body_solid(solid) for solid in body.solids]
    _add_solids(link, solids, solids, mask)


def _add_bouncing(link: Element, solids: list[Solid], restitution: float) -> None:
    """The ball, or the cup as the ball meets it. Of a pair's values ODE takes the lower, so both get the same."""
    for solid in solids:
        surface = _set_mask(_solid(link, "collision", solid), BALL)
        _add(SubElement(surface, "bounce"), restitution_coefficient=restitution, threshold=0)
        _add(SubElement(SubElement(surface, "friction"), "ode"), mu=0, mu2=0)
        spring = {"kp": 4 * PUSH_OUT_PER_S * DAMPING_N_S_PER_M, "kd": DAMPING_N_S_PER_M}  # In series, and side by side.
        _add(SubElement(surface[0], "ode"), **spring, max_vel=FASTEST_BOUNCE_M_S, min_depth=0)


def _robot(scene: Scene) -> Element:
    robot = scene.robot
    model = _add(Element("model", name=MODEL), self_collide="true")
    links = [SubElement(model, "link", name="base_link")]
    _add(SubElement(model, "joint", name="mount", type="fixed"), parent="world", child="base_link")
    for index, frame in enumerate(robot.kinematics.frames(np.zeros((1, 6)))[:, 0]):
        own = robot.links[index]
        links.append(_add(SubElement(model, "link", name=own.name), pose=to_numbers(frame)))
        _add_inertial(links[-1], own.mass, own.centre, own.moments)
        joint = SubElement(model, "joint", name=JOINTS[index], type="revolute")
        _add(joint, parent=links[-2].attrib["name"], child=links[-1].attrib["name"])
        axis = _add(SubElement(joint, "axis"), xyz=(0, 0, 1))
        _add(SubElement(axis, "limit"), lower=robot.lower[index], upper=robot.upper[index], effort=robot.effort[index])
    last_to_meet_tool = 4 if tool_meets_wrist(scene) else 3
    for joints, (link, solids) in enumerate(zip(links, link_solids(scene), strict=True)):
        _add_solids(link, *solids, ARM | SURROUNDINGS * (joints > 0) | TOOL * (joints <= last_to_meet_tool))
    tool = tool_solids(scene)
    if scene.gripper and scene.touches:
        _add_fingers(model, scene.gripper, robot.kinematics.tool_pose(np.zeros((1, 6)))[0])
        tool = tool_looks(scene)  # Without the box around them.
    _add_solids(links[-1], tool, tool_looks(scene), SURROUNDINGS | TOOL)
    if scene.ball:
        _add_bouncing(links[-1], tool_looks(scene), scene.ball.restitution)
    return model


def _add_fingers(model: Element, gripper: Gripper, flange: Array) -> None:
    """They are closed."""
    for name, pad in zip(FINGERS, gripper.fingers(0), strict=True):
        link = _add(SubElement(model, "link", name=name), pose=to_numbers(flange @ pad.pose), gravity=0)
        _add_rigid_body(link, replace(pad, mass=FINGER_MASS_KG, colour=FINGER), SURROUNDINGS | TOOL)
        joint = _add(SubElement(model, "joint", name=f"{name}_joint", type="prismatic"), parent=LINKS[-1], child=name)
        _add(SubElement(joint, "axis"), xyz=(1, 0, 0))


def _add_inertial(link: Element, mass: float, centre: ArrayLike, moments: dict[str, float]) -> None:
    inertial = _add(SubElement(link, "inertial"), pose=np.append(centre, (0, 0, 0)), mass=mass)
    _add(SubElement(inertial, "inertia"), **moments)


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


def _set_mask(collision: Element, mask: int) -> Element:
    surface = SubElement(collision, "surface")
    _add(SubElement(surface, "contact"), collide_bitmask=mask)
    return surface


def _add(element: Element, /, **children: ArrayLike) -> Element:
    for tag, value in children.items():
        SubElement(element, tag).text = text(value)
    return element
