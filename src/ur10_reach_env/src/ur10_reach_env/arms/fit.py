"""Whether a robot server's scene is the one that its client needs, and if not, how to start one that is."""

import json
import shlex
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from ur10_reach_env.robots.joints import Array
from ur10_reach_env.scene.bodies import SIZES, Body
from ur10_reach_env.scene.scene import Scene

TOLERANCE = 1e-9
BODY_NUMBERS = 16
MOST_BODIES_TOLD = 8


def mismatch(server: Any, scene: Scene, period: float) -> str:
    """What is wrong with the server of this `Description`, or nothing.

    A simulated one must be the same scene. A real one has its own height and calibration, and its guard may know of a
    tool, of a payload and of obstacles that the client does not.
    """
    boxes, theirs = scene.boxes.reshape(-1, 6), np.reshape(server.boxes, (-1, 6))
    bodies, tool_bodies = (np.reshape(rows, (-1, BODY_NUMBERS)) for rows in (server.bodies, server.tool_bodies))
    own_tool, up = body_rows(scene.tool_bodies), np.array(server.up or (0, 0, 1))
    if server.robot != scene.robot.name:
        return f"has a {server.robot}, not a {scene.robot.name}"
    if not _same(server.period, period):
        return f"runs at {1 / server.period:g} Hz"
    if not (scene.mounting.agrees(up) if server.real else _same(scene.mounting.up, up)):
        return "has its base tilted otherwise"
    same_rod = _same(_tool(server), _tool(scene)) and server.tool_is_cylinder == (scene.cell.tool_shape == "cylinder")
    same_tool = same_rod and _among(own_tool, tool_bodies) and (server.real or _among(tool_bodies, own_tool))
    if (scene.tool or not server.real) and not same_tool:
        return "has another tool" if server.tool_radius or server.tool_bodies else "has no tool"
    if (scene.tool_mass or not server.real) and not _same(server.tool_mass, scene.tool_mass):
        return f"has a tool_mass of {server.tool_mass:g} kg"
    if scene.tool_mass and not _same(server.tool_centre, scene.tool_centre):
        return f"has its tool_centre at {_text(server.tool_centre)}"
    if not _among(boxes, theirs):
        return "lacks a box"
    if not _among(other_obstacles(scene), bodies):
        return "lacks a body"
    if server.real:
        return ""
    if np.greater(server.lower, scene.lower).any() or np.less(server.upper, scene.upper).any():
        return "has narrower joint limits"
    if not _same(server.base_height, scene.mounting_height):
        return f"has its base {server.base_height:g} m up"
    if not _among(theirs, boxes):
        return "has a table" if server.table else "has a box more"
    if not _among(bodies, other_obstacles(scene)):
        return "has a body more"
    if scene.robot.calibration and not _same(server.kinematics, scene.robot.kinematics.terms.ravel()):
        return "has another calibration"
    return ""


def server_options(scene: Scene, period: float) -> str:
    """Of `ur10-rl serve`."""
    cell, bodies = scene.cell, scene.bodies_as_json()
    listed = shlex.quote(json.dumps(bodies)) if len(bodies) <= MOST_BODIES_TOLD else "LIST"
    options = {
        "action-cycle-rate": _text(1 / period),
        "z": _text(scene.mounting_height),
        "base-pose": _text(cell.base_pose or ()),
        "world-name": "empty.world",
        "robot": scene.robot.name,
        "kinematics": scene.robot.calibration and "FILE",
        "gripper": cell.gripper,
        "tool-offset": any(cell.tool_offset) and _text(cell.tool_offset),
        "tool-radius": cell.tool_radius and _text(cell.tool_radius),
        "tool-shape": cell.tool_shape == "cylinder" and cell.tool_shape,
        "tool-mass": scene.tool_mass and _text(scene.tool_mass),
        "tool-centre": scene.tool_mass and _text(scene.tool_centre),
        "boxes": _text(cell.boxes),
        "bodies": bodies and listed,
        "joint-limits": _text(scene.cell.joint_limits or ()),
    }
    return " ".join(f"--{name} {value}" for name, value in options.items() if value)


def body_rows(bodies: Sequence[Body]) -> Array:
    """As a `Description` has them: the shape's number, the half size, and the upper three rows of the pose."""
    rows = [[list(SIZES).index(body.shape), *body.half_size, *body.pose[:3].ravel()] for body in bodies]
    return np.reshape(rows, (-1, BODY_NUMBERS))


def other_obstacles(scene: Scene) -> Array:
    """Those that are not among its `boxes`."""
    return body_rows([body for body in scene.obstacles if not body.is_aligned_box])


def _tool(owner: Any) -> list[float]:
    return [*owner.tool_offset, owner.tool_radius]


def _same(a: ArrayLike, b: ArrayLike) -> bool:
    return np.allclose(a, b, rtol=0, atol=TOLERANCE)


def _among(rows: Array, others: Array) -> bool:
    return bool(np.any(np.abs(rows[:, None] - others).max(axis=2) <= TOLERANCE, axis=1).all())


def _text(values: ArrayLike) -> str:
    return " ".join(f"{value:.12g}" for value in np.ravel(values))
