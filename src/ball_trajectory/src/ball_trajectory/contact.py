"""Cuts from throws the parts in which something touches the ball.

A hand that dribbles, or lets go slowly, moves the ball too gently to leave the path of a throw. It shows in the
acceleration, beside that of all the other moments of the same ball.
"""

from collections.abc import Sequence

import numpy as np
from scipy.optimize import least_squares

from ball_trajectory.ballistics import GRAVITY, drag_per_unit
from ball_trajectory.calibration import Calibration
from ball_trajectory.finding import curved_windows
from ball_trajectory.flight import Flight
from ball_trajectory.flight_fit import fit_flights
from ball_trajectory.free_fall import Arc

_MIN_FREE_SAMPLES = 10
_MIN_FREE_S = 0.3  # A hand can match a fall for less.
_WINDOW_S = 0.16
_TOUCH = (0.5, 2.0)
"""The push that counts as a touch, in m/s²: the more, the more the marker circles the ball's centre."""
_TOUCH_MEDIANS = 6.0
_NOISE_SIGMAS = 4.5
_ROUNDS = 4
_FEWEST_COMPARED = 3
_OUTLIER_SLACK_M = 0.005
_MOST_SKEW = np.array([1.5, 1.5, 0.5])  # m/s², of gravity as a tracker sees it


def free_parts(throws: Sequence[Flight]) -> list[Flight]:
    """The longest untouched part of each throw, if it is long enough to calibrate from; at least one."""
    clean = [_without_outliers(throw) for throw in throws if _long_enough(throw)]
    windowed = [(throw, curved_windows(throw, _WINDOW_S, least_fall=0)) for throw in clean if _long_enough(throw)]
    windowed = [(throw, windows) for throw, windows in windowed if len(windows)]
    arcs = [throw.arcs(windows) for throw, windows in windowed]
    parts = [_longest_run(*each, free) for each, free in zip(windowed, _untouched(arcs) if arcs else [], strict=True)]
    if parts := list(filter(_long_enough, parts)):
        return parts
    raise ValueError(
        f"the ball is not in free flight for {_MIN_FREE_S} s and {_MIN_FREE_SAMPLES} samples at any time, which "
        "calibrating needs; record longer throws, with little spin and with nothing touching the ball"
    )


def common_push(flights: Sequence[Flight], drag: float) -> float:
    """By how much the start of every flight accelerates otherwise than its end, in m/s².

    This shows a hand that the noise hides in any short window. A wobble differs from flight to flight, so it
    takes several to tell; with fewer the result is 0.
    """
    changes = []
    for flight in flights:
        if len(windows := curved_windows(flight, _WINDOW_S, least_fall=0)) > 1:
            arcs = flight.arcs(windows)
            start, end = np.array_split(arcs.acceleration - drag * drag_per_unit(arcs.velocity), 2)
            changes.append(start.mean(axis=0) - end.mean(axis=0))
    if len(changes) < _FEWEST_COMPARED:
        return 0.0
    error = np.linalg.norm(np.std(changes, axis=0)) / np.sqrt(len(changes))
    return float(np.linalg.norm(np.mean(changes, axis=0)) - 2 * error)


def _long_enough(flight: Flight) -> bool:
    return len(flight) >= _MIN_FREE_SAMPLES and flight.duration >= _MIN_FREE_S


def _without_outliers(throw: Flight) -> Flight:
    """A reflection that the tracker took for the ball is no touch."""
    times, positions = throw.times[None], throw.positions[None]
    fit = fit_flights(times, positions, times[:, 0], times[:, -1], Calibration())
    return throw[fit.agrees(times, positions, _OUTLIER_SLACK_M)[0]]


def _untouched(arcs: Sequence[Arc]) -> list[np.ndarray]:
    """Which windows of each throw have the gravity and the drag on which most agree."""
    pooled = Arc(*map(np.concatenate, zip(*arcs, strict=True)))
    counts = [len(arc.noise) for arc in arcs]
    noise = np.repeat([np.quantile(np.hypot(arc.noise, arc.jitter), 0.25) for arc in arcs], counts)

    def push(unknowns: np.ndarray) -> np.ndarray:
        return pooled.acceleration - unknowns[:3] - unknowns[3] * drag_per_unit(pooled.velocity)

    # The bounds keep a hand that is there most of the time from passing for gravity.
    bounds = np.append(GRAVITY - _MOST_SKEW, 0), np.append(GRAVITY + _MOST_SKEW, np.inf)
    usual, free = np.append(GRAVITY, Calibration().drag), np.ones(len(noise), dtype=bool)
    for _ in range(_ROUNDS):
        fit = least_squares(lambda x, free: push(x)[free].ravel(), usual, bounds=bounds, loss="cauchy", args=(free,))
        pushes = np.linalg.norm(push(fit.x), axis=-1)
        free = pushes < np.maximum(np.clip(_TOUCH_MEDIANS * np.median(pushes[free]), *_TOUCH), _NOISE_SIGMAS * noise)
        if not free.any():
            break
    return np.split(free, np.cumsum(counts)[:-1])


def _longest_run(throw: Flight, windows: np.ndarray, free: np.ndarray) -> Flight:
    runs = np.flatnonzero(np.diff(free, prepend=False, append=False)).reshape(-1, 2)
    if not len(runs):
        return throw[:0]
    first, end = runs[np.diff(runs).argmax()]
    # A window hardly feels a touch at its edge, so next to a touch the edge is left out.
    edge = windows.shape[1] // 4
    return throw[windows[first, edge] if first else 0 : windows[end - 1, -edge] if end < len(windows) else None]
