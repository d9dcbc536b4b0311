"""What counts as a catch. The offline evaluation and the demo's judge both score here."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from ball_trajectory.prediction import in_reach
from ball_trajectory.throws import SAMPLE_PERIOD_S, Throws
from rl_base.tables import TextEnum
from rl_training.evaluation import Table
from ur10_reach_env.robots.joints import Array
from ur10_reach_env.robots.motion import Reference, interpolate

_SPEED_WINDOW_S = 1e-4


class Outcome(TextEnum):
    CAUGHT = 0
    MISSED = 1
    COLLISION = 2
    OUT_OF_REACH = 3
    NEVER_CROSSES = 4


class Motion(NamedTuple):
    """The measured joints of n arms, on their throws' clock."""

    times: Array
    """(T,), ascending."""
    position: Array
    """(T, n, 6)."""
    velocity: Array
    """(T, n, 6)."""

    def at(self, time: Array) -> Array:
        """The joints (..., n, 6) at times (..., n): a cubic between measurements, and at rest beyond them."""
        time = np.clip(time, self.times[0], self.times[-1])
        index = np.clip(np.searchsorted(self.times, time), 1, len(self.times) - 1)
        arms = np.arange(self.position.shape[1])
        start, end = (Reference(self.position[knot, arms], self.velocity[knot, arms]) for knot in (index - 1, index))
        since = self.times[index - 1, None]
        return interpolate(start, end, self.times[index, None] - since, time[..., None] - since).position


def score(
    throws: Throws, motion: Motion, collision: np.ndarray, catch_radius: float, tip_position: Callable[[Array], Array]
) -> Table:
    """A row for each throw. Where a ball never crosses the plane, `intercept` and `intercept_error` are NaN."""

    def tool(time: Array) -> Array:
        return tip_position(motion.at(time).reshape(-1, 6)).reshape(*time.shape, 3)

    ticks = np.arange(0, throws.end_time.max() + 2 * SAMPLE_PERIOD_S, SAMPLE_PERIOD_S)
    times = np.minimum(ticks[:, None], throws.end_time)
    path = tool(times)
    closest = _time_of_closest_approach(times, throws.position(times) - path)
    crosses = np.isfinite(throws.arrival_time)
    arrival = np.where(crosses, throws.arrival_time, 0)
    at_closest, just_before, at_arrival = tool(np.stack([closest, closest - _SPEED_WINDOW_S, arrival]))
    distance, intercept = np.linalg.norm(throws.position(closest) - at_closest, axis=1), throws.intercept
    outcome = np.select(
        [collision, distance <= catch_radius, ~crosses, ~in_reach(intercept, throws.area)],
        [Outcome.COLLISION, Outcome.CAUGHT, Outcome.NEVER_CROSSES, Outcome.OUT_OF_REACH],
        Outcome.MISSED,
    )
    return {
        "outcome": outcome,
        "closest_approach": distance,
        "closest_time": closest,
        "tool_speed": np.linalg.norm(at_closest - just_before, axis=1) / _SPEED_WINDOW_S,
        "tool_travel": np.linalg.norm(path - path[0], axis=-1).max(axis=0),
        "intercept": intercept,
        "intercept_error": np.linalg.norm(intercept - at_arrival, axis=1),
        "arrival_time": throws.arrival_time,
    }


def _time_of_closest_approach(times: Array, offsets: Array) -> Array:
    """When the polylines (T, n, 3) come nearest to zero. A ball strays 0.1 mm from its chord over one sample."""
    start, way = offsets[:-1], np.diff(offsets, axis=0)
    share = np.clip(-np.vecdot(start, way) / np.maximum(np.vecdot(way, way), 1e-18), 0, 1)
    nearest = start + share[..., None] * way
    best = np.vecdot(nearest, nearest).argmin(axis=0)
    return (times[:-1] + share * np.diff(times, axis=0))[best, np.arange(len(best))]
