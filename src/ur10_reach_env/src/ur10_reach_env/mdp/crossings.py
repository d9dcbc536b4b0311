"""Straight lines on which spheres cross an arm's path."""

from typing import Annotated

import numpy as np
from pydantic import Field

from rl_base.settings import Range, Settings, between
from ur10_reach_env.mdp.plant import Plant
from ur10_reach_env.mdp.reachability import nearest_free
from ur10_reach_env.mdp.situation import Goal
from ur10_reach_env.robots.geometry import TINY
from ur10_reach_env.robots.joints import Array
from ur10_reach_env.scene.bodies import OUT_OF_SIGHT
from ur10_reach_env.scene.solids import Solids

DICE = 10
REROLL = np.sqrt([2, 3, 5, 7, 11, 13, 17, 19, 23, 29])
"""Added to the dice, modulo 1, for another try. So an episode's lines do not depend on the other arms'."""
MAX_TRIES = 200
PATH = np.linspace(0, 1, 8)
"""The shares of the straight joint move at which the arm's path is crossed."""
CROSSING_S = (1, 6)
LAST_S = np.array([8.5, 9.25, 10])
"""By then the spheres have left the arm's last pose, or no controller could end on its target."""
ROOM_M = 0.2
"""Between a sphere and the arm, at the start and at the end."""
AXIS_M = (0.12, 0.28)
"""A centre keeps the sum of these from the base's axis. The second is for a UR10."""
STEEPEST = 0.5
"""The sine of the steepest climb."""


class CrossingSettings(Settings):
    sphere_speed: Annotated[Range, between(0, 2)] = (0.15, 0.4)
    """In m/s: a value, or the bounds between which each sphere draws one."""
    sphere_scatter: float = Field(0.3, ge=0, le=1)
    """A sphere aims at a point of the arm's path, and is off by up to this much on each axis, in m for a UR10."""


def crossing(plant: Plant, settings: CrossingSettings, start: Array, goal: Goal, radius: Array, dice: Array) -> Array:
    """Where each sphere starts, and its velocity: (n, k, 2, 3).

    They are for arms at (n, 6) joints, spheres of (n, k) radii, and (n, k, DICE) numbers between 0 and 1.
    """
    lines = np.zeros((*radius.shape, 2, 3))
    lines[:, :, 0] = OUT_OF_SIGHT
    if not radius.size:
        return lines
    end = nearest_free(plant, goal.position, goal.rotation, start, clearance=0)
    poses = start + PATH[:, None, None] * np.nan_to_num(end - start)
    own = plant.collision_spheres
    centres = own.centres(plant.kinematics.frames(poses.reshape(-1, 6))).reshape(3, -1, len(PATH), len(start))
    outer = np.flatnonzero(own.part > 1)  # The upper arm is mostly too near the axis.
    arm, sphere = np.indices(radius.shape).reshape(2, -1)
    for attempt in range(MAX_TRIES):
        (where, when), aside, rest = np.split(((dice[arm, sphere] + attempt * REROLL) % 1).T, [2, 5])
        size = radius[arm, sphere]
        point = centres[:, outer[(where * len(outer)).astype(int)], (when * len(PATH)).astype(int), arm]
        point = point + (2 * aside - 1) * settings.sphere_scatter * plant.size
        origin, velocity = _through(plant, point, size, settings.sphere_speed, *rest)
        late = origin[:, None] + LAST_S[:, None] * velocity[:, None]
        first = own.gaps(centres[:, :, 0, arm], Solids(origin[:, None, None])).size
        last = own.gaps(centres[:, :, -1, arm], Solids(late[:, :, None])).size
        fits = np.concatenate([first, last]).min(axis=(0, 1)) >= ROOM_M + size
        lines[arm[fits], sphere[fits]] = np.stack([origin.T, velocity.T], axis=1)[fits]
        if not len(arm := arm[~fits]):
            break
        sphere = sphere[~fits]
    return lines


def _through(plant: Plant, point: Array, radius: Array, speeds: tuple[float, ...], *dice: Array) -> tuple[Array, Array]:
    """Lines through (3, m) points, or as near to them as the base's axis and the floor allow. Each result is (3, m)."""
    time, pace, heading, sense, climb = dice
    time, speed = np.interp(time, (0, 1), CROSSING_S), np.interp(pace, (0, 1), (speeds[0], speeds[-1]))
    floor = -plant.scene.mounting_height * plant.scene.mounting.upright  # For a tilted arm, what it is mounted on.
    least, lowest = AXIS_M[0] + AXIS_M[1] * plant.size, radius + floor
    out, bearing = np.maximum(np.hypot(*point[:2]), least), np.arctan2(point[1], point[0])
    point = np.array([out * np.cos(bearing), out * np.sin(bearing), np.maximum(point[2], lowest)])
    heading = bearing + np.where(sense < 0.5, np.pi, -np.pi) / 2 + (2 * heading - 1) * np.arccos(least / out)
    height = point[2] - lowest
    rise = np.clip((2 * climb - 1) * STEEPEST * speed, -height / (LAST_S[-1] - time + TINY), height / time)
    level = np.sqrt(speed**2 - rise**2)
    velocity = np.array([level * np.cos(heading), level * np.sin(heading), rise])
    return point - time * velocity, velocity
