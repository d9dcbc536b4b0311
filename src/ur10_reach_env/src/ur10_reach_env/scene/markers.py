"""What stands around the robot, as plain data for RViz's markers."""

from dataclasses import replace

import numpy as np

from ur10_reach_env.scene.bodies import Body
from ur10_reach_env.scene.scene import Scene

OBSTACLE_OPACITY = 0.45
FLOOR_COLOUR = (0.35, 0.37, 0.4, 0.6)
REGION_COLOUR = (0.3, 0.75, 0.45, 0.12)
THINNEST_M = 0.004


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
