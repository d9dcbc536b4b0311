"""Whether the arm's own motion takes it into a moving sphere.

A sphere can hit an arm whatever that does, and an arm that is stopped cannot dodge. So only that motion is refused
which closes a gap that is too small. Each sphere counts twice: as going on, and as stopping where it is.
"""

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from ur10_reach_env.robots.joints import Array
from ur10_reach_env.scene.distances import CollisionSpheres, Spheres
from ur10_reach_env.scene.scene import Scene

STEP_M = 0.03
"""No collision sphere moves farther between two samples. That loses under 2 mm of the clearance."""
ROUNDING_M = 1e-6


class Encounter(NamedTuple):
    gradient: Array
    """How the gap grows with each joint there, in m/rad."""
    distance: float
    """The gap at the path's start."""


class SphereClearance:
    def __init__(self, scene: Scene, clearance: float) -> None:
        self._kinematics, self._own, self._wanted = scene.robot.kinematics, CollisionSpheres.of(scene), clearance
        # No collision sphere is farther from a joint than the links between them are long.
        links = np.linalg.norm(self._kinematics.origins[:, :3, 3], axis=1).cumsum()
        offsets = np.linalg.norm(self._own.placement.reshape(-1, 6, 4)[..., :3], axis=(1, 2))
        self._moves = np.arange(6) <= self._own.part[:, None]
        self._lever_arms = ((links[self._own.part] + offsets)[:, None] - links) * self._moves

    def along(self, path: Callable[[Array], Array], seconds: float, speed: Array, spheres: Spheres) -> Encounter | None:
        """`path` gives one arm's joints at some times, and no joint on it is faster than `speed`."""
        position, velocity, radius = (each[0] for each in spheres)
        travel = self._lever_arms @ speed * seconds
        start = self._own.centres(self._kinematics.frames(path(np.zeros(1))))[..., 0].T
        least = self._own.radius + radius
        gaps = np.linalg.norm(start[:, None] - position, axis=-1) - least
        closing = travel[:, None] + np.linalg.norm(velocity, axis=-1) * seconds
        own, sphere = np.nonzero((gaps - closing < self._wanted) & (radius > 0) & (travel[:, None] > 0))
        if not len(own):
            return None
        times = np.linspace(0, seconds, math.ceil(closing[own, sphere].max() / STEP_M) + 1)
        frames = self._kinematics.frames(path(times))
        centres = self._own.centres(frames)[:, own]
        still = position[sphere].T[..., None]
        for middles in (still, still + velocity[sphere].T[..., None] * times[1:]):
            away = centres[..., 1:] - middles
            after, before = np.linalg.norm(away, axis=0), np.linalg.norm(centres[..., :-1] - middles, axis=0)
            gap = np.where(after < before - ROUNDING_M, after - least[own, sphere][:, None], np.inf)
            if (too_near := gap.min(axis=0) < self._wanted).any():
                sample = too_near.argmax()
                pair, links = gap[:, sample].argmin(), frames[:, sample + 1, :3]
                jacobian = np.cross(links[..., 2], centres[:, pair, sample + 1] - links[..., 3])
                normal = away[:, pair, sample] / (after[pair, sample] + ROUNDING_M)
                gradient = jacobian @ normal * self._moves[own[pair]]
                return Encounter(gradient, gaps[own[pair], sphere[pair]])
        return None
