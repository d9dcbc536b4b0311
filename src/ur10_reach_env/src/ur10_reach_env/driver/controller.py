"""The rules by which ros_controllers' joint_trajectory_controller follows its command topic."""

import bisect
from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple, Self

import numpy as np

from ur10_reach_env.robots.joints import JOINTS, Array
from ur10_reach_env.robots.motion import Reference

STOP_S = 0.5
MAX_POINTS = 20_000
_POWERS = np.arange(6)
_FACTORS = np.array([np.ones(6), _POWERS, _POWERS * (_POWERS - 1)])


def _basis(share: float) -> Array:
    """From a quintic's coefficients to its value and first two derivatives."""
    return _FACTORS * share ** np.maximum(_POWERS - np.arange(3)[:, None], 0)


# From 1, 2 or 3 derivatives at both ends to the coefficients of a line, a cubic or a quintic.
_FITS = {n: np.linalg.inv(np.concatenate([_basis(0.0)[:n, : 2 * n], _basis(1.0)[:n, : 2 * n]])) for n in (1, 2, 3)}


class Point(NamedTuple):
    time: float
    """From the trajectory's start, in s."""
    derivatives: Sequence[Sequence[float]]
    """Positions, and perhaps velocities, and then perhaps accelerations."""


class Segment(NamedTuple):
    start: float
    duration: float
    coefficients: Array

    @classmethod
    def between(cls, start: float, first: Array, end: float, last: Array) -> Self:
        order, duration = min(len(first), len(last)), end - start
        scale = duration ** _POWERS[:order, None]
        return cls(start, duration, _FITS[order] @ np.concatenate([first[:order] * scale, last[:order] * scale]))

    def at(self, time: float) -> Array:
        """Position, velocity and acceleration. Past its end, the last two are zero at once."""
        share = (time - self.start) / self.duration
        state = _basis(min(share, 1.0))[:, : len(self.coefficients)] @ self.coefficients
        return state / self.duration ** _POWERS[:3, None] if share <= 1 else state * [[1], [0], [0]]


class TrajectoryController:
    def __init__(self, measured: Reference, scaled: bool) -> None:
        """It starts from the measured joints, and brakes. UR's scaled one runs on a clock that the robot slows."""
        self.scaled, self.desired = scaled, measured
        self.publishes = False
        """Whether the last update publishes its state, which it does by its own clock."""
        self._time = self._last_step = self._published = 0.0
        self.stop()

    def update(self, period: float, scaling: float) -> None:
        # The scaled one too samples a whole period past its last time.
        self.desired = Reference(*self._state(self._time + period)[:2])
        self._last_step = period * (scaling if self.scaled else 1)
        self._time += self._last_step
        del self._segments[: self._index(self._time)]
        self.publishes = self._published + period < self._time
        self._published += period * self.publishes

    def stop(self) -> None:
        position, velocity = self.desired
        rest = np.array([position + velocity * (STOP_S / 2), np.zeros(6)])
        self._segments = [Segment.between(self._time, np.array(self.desired), self._time + STOP_S, rest)]

    def command(self, names: Sequence[str], points: Sequence[Point], start: float | None) -> None:
        """Replaces the trajectory from `start` on, or raises a ValueError and keeps it.

        The start counts from the last update. Without one, it is the next update.
        """
        if not points:
            self.stop()
            return
        states = _checked_states(names, points)
        next_update = self._last_step
        start = next_update if start is None else start
        ahead = [
            (self._time + start + point.time, state)
            for point, state in zip(points, states, strict=True)
            if start + point.time > next_update + 1e-9
        ]
        if not ahead:
            raise ValueError("all of its points lie in the past")
        # The new trajectory starts from where the old one wants the arm to be, not from where it is.
        junction = self._time + max(start, next_update)
        bridge = [(junction, self._state(junction))] if ahead[0][0] > junction else []
        added = [Segment.between(*first, *last) for first, last in pairwise(bridge + ahead)]
        self._segments[self._index(junction) + 1 :] = added or [Segment(junction, 1.0, ahead[0][1][:1])]

    def _index(self, time: float) -> int:
        return max(bisect.bisect_right(self._segments, time, key=lambda segment: segment.start) - 1, 0)

    def _state(self, time: float) -> Array:
        return self._segments[self._index(time)].at(time)


def _checked_states(names: Sequence[str], points: Sequence[Point]) -> list[Array]:
    if sorted(names) != sorted(JOINTS):
        raise ValueError(f"it must name the joints {', '.join(JOINTS)}")
    if len(points) > MAX_POINTS:
        raise ValueError(f"it has over {MAX_POINTS} points")
    if any(later.time <= earlier.time for earlier, later in pairwise(points)):
        raise ValueError("its times do not increase")
    if any({len(values) for values in point.derivatives} != {6} for point in points):
        raise ValueError("a point lacks a value for a joint")
    order = [list(names).index(name) for name in JOINTS]
    states = [np.array(point.derivatives, dtype=float)[:, order] for point in points]
    if not all(np.isfinite(state).all() for state in states):
        raise ValueError("it holds NaN or infinity")
    return states
