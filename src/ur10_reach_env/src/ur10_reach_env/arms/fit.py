"""Whether a robot server's scene is the one that its client needs, and if not, how to start one that is."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from ur10_reach_env.robots.joints import Array
from ur10_reach_env.scene.scene import Scene

TOLERANCE = 1e-9


def misfit(server: Any, scene: Scene, period: float) -> str:
    """What is wrong with the server of this `Description`, or nothing.

    A simulated one must be the same scene. A real one has its own height and calibration, and its guard may know of a
    tool, of a payload and of boxes that the client does not.
    """
    theirs = np.reshape(server.boxes, (-1, 2, 3))
    if server.robot != scene.robot.name:
        return f"has a {server.robot}, not a {scene.robot.name}"
    if not _same(server.period, period):
        return f"runs at {1 / server.period:g} Hz"
    if (scene.tool or not server.real) and not _same(_tool(server), _tool(scene)):
        return "has another tool" if server.tool_radius else "has no tool"
    if (scene.tool_mass or not server.real) and not _same(server.tool_mass, scene.tool_mass):
        return f"has a tool_mass of {server.tool_mass:g} kg"
    if scene.tool_mass and not _same(server.tool_centre, scene.tool_centre):
        return f"has its tool_centre at {_text(server.tool_centre)}"
    if not _among(scene.boxes, theirs):
        return "lacks a box"
    if server.real:
        return ""
    if np.greater(server.lower, scene.lower).any() or np.less(server.upper, scene.upper).any():
        return "has narrower joint limits"
    if not _same(server.base_height, scene.mounting_height):
        return f"has its base {server.base_height:g} m up"
    if not _among(theirs, scene.boxes):
        return "has a table" if server.table else "has a box more"
    if scene.robot.calibration and not _same(server.kinematics, scene.robot.kinematics.terms.ravel()):
        return "has another calibration"
    return ""


def server_options(scene: Scene, period: float) -> str:
    """Of `ur10-rl serve`."""
    options = {
        "action-cycle-rate": _text(1 / period),
        "z": _text(scene.mounting_height),
        "world-name": "empty.world",
        "robot": scene.robot.name,
        "kinematics": scene.robot.calibration and "FILE",
        "tool-offset": scene.tool and _text(scene.tool_offset),
        "tool-radius": scene.tool and _text(scene.tool_radius),
        "tool-mass": scene.tool_mass and _text(scene.tool_mass),
        "tool-centre": scene.tool_mass and _text(scene.tool_centre),
        "boxes": _text(scene.boxes),
        "joint-limits": _text(scene.cell.joint_limits or ()),
    }
    return " ".join(f"--{name} {value}" for name, value in options.items() if value)


def _tool(owner: Any) -> list[float]:
    return [*owner.tool_offset, owner.tool_radius]


def _same(a: ArrayLike, b: ArrayLike) -> bool:
    return np.allclose(a, b, rtol=0, atol=TOLERANCE)


def _among(boxes: Array, others: Array) -> bool:
    return all(any(_same(box, other) for other in others) for box in boxes)


def _text(values: ArrayLike) -> str:
    return " ".join(f"{value:.12g}" for value in np.ravel(values))
