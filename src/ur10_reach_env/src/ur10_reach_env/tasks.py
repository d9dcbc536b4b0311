"""The three tasks: where the arm stands, where it starts and where its targets lie. Positions are in `base_link`."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from ball_trajectory.area import CATCHING_AREA
from ur10_reach_env.robots.ur10 import Array

WORKSPACE_RADIUS = 1.3
CYLINDER_RADIUS = 0.3


def workspace_targets(rng: np.random.Generator, count: int) -> Array:
    """Uniform in the upper half-ball, outside the cylinder around the base."""
    height_draw, radius_draw, angle_draw = rng.random((count, 3)).T
    top = np.sqrt(WORKSPACE_RADIUS**2 - CYLINDER_RADIUS**2)
    # A slice's area is proportional to top² - z². This inverts the cubic that it sums to.
    z = 2 * top * np.sin(np.arcsin(height_draw) / 3)
    radius = np.sqrt(CYLINDER_RADIUS**2 + radius_draw * (top**2 - z**2))
    angle = 2 * np.pi * angle_draw
    return np.stack([radius * np.cos(angle), radius * np.sin(angle), z], axis=1)


def table_targets(rng: np.random.Generator, count: int) -> Array:
    """Uniform on a 0.5 m by 0.8 m rectangle under the tool's start, 0.35 m above the ground."""
    return rng.uniform((0.45, -0.4, 0.25), (0.95, 0.4, 0.25), (count, 3))


@dataclass(frozen=True)
class Task:
    env_id: str
    targets: Callable[[np.random.Generator, int], Array]
    """The k-th target of a generator is the same however many are drawn at a time."""
    base_height: float
    start_pose: tuple[float, ...]
    action_cycle_rate: float
    speed_scale: float


TASKS = {
    "reach": Task("UR10Reach-v0", workspace_targets, 0.1, (0, -2.5, 1.5, 0, -1.4, 0), 12.5, 0.2),
    "reach-eval": Task("UR10ReachEval-v0", table_targets, 0.1, (-0.24, -1.55, 1.75, -1.77, -1.57, 0), 30, 1),
    "catch": Task("UR10BallCatch-v0", CATCHING_AREA.sample, 1, (-0.2851, -1.0815, 2.3256, -2.47, -1.61, 0), 30, 1),
}
