"""What stands around the robot, as plain data for pictures and for RViz's markers."""

from dataclasses import replace

import numpy as np

from ur10_reach_env.robots.joints import Array
from ur10_reach_env.scene.bodies import Body
from ur10_reach_env.scene.looks import FINGER
from ur10_reach_env.scene.scene import Scene

OBSTACLE_OPACITY = 0.45
FLOOR_COLOUR = (0.35, 0.37, 0.4, 0.6)
REGION_COLOUR = (0.3, 0.75, 0.45, 0.12)
THINNEST_M = 0.004
GHOST_COLOUR = (0.1, 0.65, 0.35, 0.25)
GHOST_SCALE = 1.03
"""A ghost still shows around a body that is at its goal."""


def cell_markers(scene: Scene) -> list[Body]:
    """The floor, the obstacles and the target region, all translucent so that none hides the arm."""
    side, height = 2.4 * scene.robot.reach, -scene.mounting_height - THINNEST_M / 2
    floor = Body("floor", "box", (side, side, THINNEST_M), (0, 0, height), colour=FLOOR_COLOUR)
    bodies = [floor.moved(scene.mounting.level)]
    bodies += [replace(body, colour=(*body.colour[:3], OBSTACLE_OPACITY)) for body in scene.obstacles]
    if scene.cell.target_region:
        low, high = np.reshape(scene.cell.target_region, (2, 3))
        size = np.maximum(high - low, THINNEST_M)
        bodies.append(Body("target region", "box", size, (low + high) / 2, colour=REGION_COLOUR))
    return bodies


def placed(body: Body, position: Array, rotation: Array, scale: float = 1) -> list[Body]:
    """The solids of a free body that is there, turned by (3, 3), and that many times as large."""
    pose = np.vstack([np.column_stack([rotation, position]), (0, 0, 0, 1)])
    return [
        replace(
            solid, name=body.name, size=np.multiply(solid.size, scale), position=np.multiply(solid.position, scale)
        ).moved(pose)
        for solid in body.solids
    ]


def ghost(body: Body, position: Array, rotation: Array, scale: float = 1) -> list[Body]:
    """The same in glass, to show its goal."""
    return placed(replace(body, name="target", colour=GHOST_COLOUR), position, rotation, GHOST_SCALE * scale)


def fingers(scene: Scene, tool_pose: Array, width: float | None = None) -> list[Body]:
    """Those that move, on a `tool0` at that (4, 4) pose. Without a `width` they are open."""
    if not (scene.gripper and scene.touches):
        return []
    pads = scene.gripper.fingers(scene.gripper.stroke if width is None else width)
    return [replace(pad, name="fingers", colour=FINGER).moved(tool_pose) for pad in pads]
