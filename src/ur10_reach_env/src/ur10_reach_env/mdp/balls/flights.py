"""Throws, cycle by cycle: where the ball is, and what the predictor expects of it."""

from collections.abc import Callable
from itertools import pairwise
from typing import Any

import numpy as np

from ball_trajectory.area import CatchingArea
from ball_trajectory.ballistics import GRAVITY, BallState, drag_per_unit
from ball_trajectory.prediction import SAME_INSTANT_S, Predictor, in_reach
from ball_trajectory.throws import Throws
from ur10_reach_env.mdp.situation import Goal
from ur10_reach_env.robots.joints import Array

FOLLOW_THROUGH_S = 0.25
"""This long after a ball is expected at the plane, the arm has no target any more."""
LAST_CHORD_S = 0.03
NO_BALL = np.array([0.3, 0, 0.3, -5, 0, -5, *GRAVITY, 1])
"""Stands in while no ball is expected, so that everything stays finite."""


def expectation(state: BallState, age: Array, area: CatchingArea) -> Array:
    """From estimates that are (n,) seconds old: position, velocity and acceleration at the plane, and the time left.

    That is (n, 10), and NaN for a ball that does not come down within the arm's reach.
    """
    duration, point, velocity = state.descend(area.plane_z)
    pushed = state.acceleration + state.drag[:, None] * drag_per_unit(velocity) + np.cross(state.spin, velocity)
    rows = np.column_stack([point, velocity, pushed, duration - age])
    return np.where(in_reach(point, area)[:, None], rows, np.nan)


def goal_of(expected: Array) -> Goal:
    """An arm waits unless a ball is expected."""
    waiting = ~(expected[:, 9] > -FOLLOW_THROUGH_S)
    rows = np.where(waiting[:, None], NO_BALL, expected)
    extra = {"ball_velocity": rows[:, 3:6], "ball_acceleration": rows[:, 6:9], "time_left": rows[:, 9:]}
    return Goal(rows[:, :3], waiting=waiting, extra=extra)


def predictions(throws: Throws, predictor: Predictor, times: Array, read: Callable[..., Array]) -> Array:
    """What `read` makes of the predictor at each of these times, with the samples until then, (n, times, k).

    It also gets what it gave the time before, and at first NaN.
    """
    seen = np.searchsorted(throws.sample_times, times + SAME_INSTANT_S)
    rows: list[Any] = [np.nan]
    for time, (fed, last) in zip(times, pairwise([0, *seen]), strict=True):
        rows.append(read(predictor.feed(throws.sample_times[fed:last], throws.samples[:, fed:last]), time, rows[-1]))
    return np.stack(rows[1:], axis=1)


def free_flight(throws: Throws, times: Array, period: float) -> Array:
    """The positions and velocities of balls that nothing stops, (n, times, 2, 3).

    Each velocity is the one with which a ball falls to the next position. Past its end, a throw falls on.
    """
    times = np.append(times, times[-1] + period)[:, None]
    chord = throws.position(throws.end_time) - throws.position(throws.end_time - LAST_CHORD_S)
    last_velocity = chord / LAST_CHORD_S + GRAVITY * LAST_CHORD_S / 2
    past = np.maximum(times - throws.end_time, 0)[..., None]
    position = throws.position(times) + past * (last_velocity + GRAVITY * past / 2)
    velocity = np.diff(position, axis=0) / period - GRAVITY * period / 2
    return np.stack([position[:-1], velocity], axis=2).swapaxes(0, 1)
