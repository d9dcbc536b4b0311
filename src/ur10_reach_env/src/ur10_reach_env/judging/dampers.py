"""Velocity dampers: a gap may close only in proportion to what is left of it, and one that is too small must open."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from ur10_reach_env.mdp.situation import Situation
from ur10_reach_env.robots.geometry import TINY, cross, length
from ur10_reach_env.robots.joints import Array
from ur10_reach_env.scene.solids import Gaps

CLOSING_PER_S, SPHERE_CLOSING_PER_S = 3, 1.5
MARGIN_RAD = 0.05
FIXED_MARGIN_M, SPHERE_MARGIN_M, PATH_MARGIN_M = 0.005, 0.08, 0.05
"""From the arm's collision spheres, which stand out from it."""
DODGE_S, DODGE_SHARE = 0.3, 0.5
"""The arm leaves a sphere's path within this time, and this share of the time until the sphere is there."""
FOLDS_AGAINST = {0: 2, 1: 3, 2: 5}
"""For the shoulder, the upper arm and the forearm, the first link that can touch it."""


class Dampers(NamedTuple):
    slope: Array
    """How each of m gaps grows with each joint, (n, m, 6)."""
    least: Array
    """The lowest rate at which it is to grow, (n, m)."""


def dampers(now: Situation) -> Dampers:
    """For the joints' ranges, the floor, the fixed obstacles, the arm itself and the moving spheres."""
    carried = np.arange(6)[:, None, None] <= now.plant.collision_spheres.part
    jacobian = cross(now.axes[:, :, None], now.collision_centres.T - now.frames[:, :, None, :3, 3]) * carried[..., None]
    jacobian = jacobian.transpose(1, 2, 0, 3)  # Of each collision sphere's centre, (n, b, 6, 3).
    found = (*_of_joints(now), *_of_cell(now, jacobian), *_of_arm(now, jacobian), *_of_spheres(now, jacobian))
    return Dampers(*(np.concatenate(each, axis=1) for each in zip(*found, strict=True)))


def _of_joints(now: Situation) -> Iterator[Dampers]:
    """A straight elbow counts as an end of its range too: it is singular, and the elbow would hang down beyond."""
    joints, limits = now.arm.position, now.plant.limits
    each = np.broadcast_to(np.eye(6), (len(joints), 6, 6))
    yield Dampers(each, CLOSING_PER_S * (MARGIN_RAD - (joints - limits.lower)))
    yield Dampers(-each, CLOSING_PER_S * (MARGIN_RAD - (limits.upper - joints)))
    elbow = joints[:, 2:3]
    yield Dampers(np.sign(elbow)[..., None] * each[:, 2:3], CLOSING_PER_S * (MARGIN_RAD - np.abs(elbow)))


def _of_cell(now: Situation, jacobian: Array) -> Iterator[Dampers]:
    scene = now.plant.scene
    height = (
        scene.mounting.height(now.collision_centres.T) - now.plant.collision_spheres.radius.T + scene.mounting_height
    )
    yield Dampers(jacobian @ scene.mounting.up, CLOSING_PER_S * (FIXED_MARGIN_M - height))
    if scene.obstacles:
        gap, away, _ = _nearest(now.box_gaps)
        yield Dampers(_slope(jacobian, away), CLOSING_PER_S * (FIXED_MARGIN_M - gap))


def _of_arm(now: Situation, jacobian: Array) -> Iterator[Dampers]:
    own, capsules = now.plant.collision_spheres, now.plant.scene.robot.capsules
    for link, ends, radius in zip(capsules.link, capsules.ends, capsules.radius, strict=True):
        if link not in FOLDS_AGAINST:
            continue
        outer = own.part >= FOLDS_AGAINST[link]
        start, end = ((now.frames[link, :, :3] @ np.append(each, 1))[:, None] for each in ends)
        offset, along = now.collision_centres.T[:, outer] - start, end - start
        offset -= (np.vecdot(offset, along) / (np.vecdot(along, along) + TINY)).clip(0, 1)[..., None] * along
        gap, away = length(offset) - own.radius[outer, 0] - radius, offset / (length(offset)[..., None] + TINY)
        yield Dampers(_slope(jacobian[:, outer], away) * (np.arange(6) > link), -CLOSING_PER_S * gap)


def _of_spheres(now: Situation, jacobian: Array) -> Iterator[Dampers]:
    """Where they are, and where they are about to pass."""
    if now.goal.spheres is None:
        return
    gap, away, which = _nearest(now.sphere_gaps)
    approach = np.vecdot(away, np.take_along_axis(now.spheres.velocity, which, axis=1))
    yield Dampers(_slope(jacobian, away), SPHERE_CLOSING_PER_S * (SPHERE_MARGIN_M - gap) + approach)
    gaps, seconds = now.passing
    gap, away, which = _nearest(gaps)
    allowed = DODGE_S + DODGE_SHARE * np.take_along_axis(seconds.T, which, axis=2)[..., 0]
    yield Dampers(_slope(jacobian, away), (PATH_MARGIN_M - gap) / allowed)


def _nearest(gaps: Gaps) -> tuple[Array, Array, np.ndarray]:
    """For each collision sphere: its least gap (n, b), the direction that opens it (n, b, 3), and whose (n, b, 1)."""
    which = gaps.size.argmin(axis=0, keepdims=True)
    return gaps.size.min(axis=0).T, np.take_along_axis(gaps.direction, which[None], axis=1)[:, 0].T, which.T


def _slope(jacobian: Array, away: Array) -> Array:
    return np.vecdot(jacobian, away[:, :, None])
