"""Turns recorded flights into throws at a robot."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from ball_trajectory.area import CATCHING_AREA, CatchingArea
from ball_trajectory.ball_filter import BallFilter
from ball_trajectory.flight import Flight, stacked
from ball_trajectory.throws import DEPTH_M, SAMPLE_PERIOD_S, Throws, crossing_time

_MAX_SAMPLES = 1000
_EXTRAPOLATED_S = 2.0
_TICK_S = 0.001


class Placement(NamedTuple):
    """Where base_link is in a recording's frame, and how far it is turned about the vertical."""

    position: tuple[float, float, float] = (0.0, 0.0, 0.0)
    yaw: float = 0.0

    def in_base_frame(self, flight: Flight) -> Flight:
        cos, sin = np.cos(self.yaw), np.sin(self.yaw)
        axes = np.array([[cos, -sin, 0], [sin, cos, 0], [0, 0, 1]])
        return replace(flight, positions=(flight.positions - self.position) @ axes)


def replay(flights: Sequence[Flight], area: CatchingArea = CATCHING_AREA) -> Throws:
    """The truth is the recording without its outliers, and the filter's forecast from where it stops.

    Where the samples are too rough to be the truth, it is the filter's path throughout.
    """
    from scipy.interpolate import CubicSpline

    times, positions = stacked([flight.thinned(_MAX_SAMPLES) for flight in flights])
    times -= times[:, :1]
    tracked = BallFilter(len(flights)).feed(times, positions)
    grid = np.arange(0, tracked.time.max() + _EXTRAPOLATED_S, SAMPLE_PERIOD_S)
    path = tracked.ahead(grid[:, None] - tracked.time).swapaxes(0, 1).copy()
    used = tracked.used_by_kalman
    for ball in np.flatnonzero(~tracked.kalman.in_doubt()):
        known = times[ball, used[ball]]
        recorded = grid <= known[-1]
        path[ball, recorded] = CubicSpline(known, positions[ball, used[ball]])(grid[recorded])

    crossing = crossing_time(path, area.plane_z - DEPTH_M)
    end_time = np.where(np.isnan(crossing), tracked.time, crossing)
    positions[times > end_time[:, None]] = np.nan
    sample_times, samples = (times[0], positions) if len(flights) == 1 else _on_one_clock(times, positions, path)
    return Throws(sample_times, samples, path, crossing_time(path, area.plane_z), end_time, area)


def _on_one_clock(times: np.ndarray, positions: np.ndarray, path: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Throws share their sample times, so each sample moves along its path to the nearest tick."""
    seen = np.isfinite(positions[..., 0])
    balls, times = np.nonzero(seen)[0], times[seen]
    ticks, columns = np.unique(np.round(times / _TICK_S) * _TICK_S, return_inverse=True)
    steps = (times / SAMPLE_PERIOD_S).astype(int)
    velocity = (path[balls, steps + 1] - path[balls, steps]) / SAMPLE_PERIOD_S
    samples = np.full((len(path), len(ticks), 3), np.nan)
    samples[balls, columns] = positions[seen] + velocity * (ticks[columns] - times)[:, None]
    return ticks, samples
