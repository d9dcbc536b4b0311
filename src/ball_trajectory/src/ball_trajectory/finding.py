"""Finds the throws in a long recording, by the node's tests: speed or a free fall starts one, and outliers end it."""

from itertools import pairwise

import numpy as np

from ball_trajectory.calibration import Calibration
from ball_trajectory.flight import MAX_GAP_S, Flight, evenly
from ball_trajectory.flight_fit import fit_flights
from ball_trajectory.free_fall import (
    ENTRY_SAMPLES,
    LEAP_M,
    MIN_WINDOW_SAMPLES,
    SILENCE_S,
    TOLERANCE,
    WINDOWS_S,
    enters_at_speed,
)
from ball_trajectory.prediction import LOST_AFTER_REJECTIONS

_MAX_RATE_HZ = 500
_WINDOW_SAMPLES = 24
_LEAST_FALL = 4.0  # m/s²; a window with less of any acceleration is not worth a fit
_FITTED_SAMPLES = 40
_ROUNDS = 7
_MAX_FLIGHT_S = 5.0
_BATCH = 200
_PATH_ERROR = 0.3  # m/s², by which a path goes astray beyond the samples that it was fitted to
_RELEASE_S = 0.02  # in which a path may still be the hand's, unnoticed
_BOUNCE_GAIN = 1.1  # Topspin can speed a bouncing ball up a little.
_SHORTEST_THROW_S = 0.06
_LONGEST_HAND_FALL_S = 0.25  # A hand that winds up or gives way moves as if it fell.
_STEADY_TOLERANCE = 1.0  # m/s²
_STEADY_SHARE, _LEAST_SHARE = 0.75, 0.5


def find_throws(track: Flight) -> list[Flight]:
    """The free flights, without those that follow a bounce. A track too short to tell is one, unless it is held."""
    coarse = track.thinned(max(int(track.duration * _MAX_RATE_HZ), _FITTED_SAMPLES))
    taken, flights = np.zeros(len(coarse), dtype=bool), []
    for duration in (*reversed(WINDOWS_S), None):
        seeds = _falls(coarse, duration, taken) if duration else _entries(coarse, taken)
        grown = [each for at in range(0, len(seeds), _BATCH) for each in _grow(coarse, seeds[at : at + _BATCH])]
        for first, last in sorted(grown, key=lambda ends: ends[0] - ends[1]):
            free = first + np.flatnonzero(~taken[first : last + 1])
            # Flights on both sides of a bounce may claim a few of the same samples.
            if len(free) >= max(MIN_WINDOW_SAMPLES, (last - first) / 2):
                taken[first : last + 1] = True
                flights.append(track.between(*coarse.times[free[[0, -1]]]))
    if not flights:
        return [track] if track.duration <= WINDOWS_S[-1] and _may_fall(track) else []
    flights.sort(key=lambda flight: flight.times[0])
    throws = [flight for flight in flights if _long_enough(track, flight) and _may_fall(flight)]
    return [_out_of_hand(track, throw) for throw in _without_bounces(throws) if not _swung(track, throw)]


def falls_steadily(flight: Flight) -> bool:
    """Whether the parts of a flight fall as the whole does. A swinging limb falls only on average."""
    falls = flight.thinned(_FITTED_SAMPLES).arcs().falls_freely()
    return bool(falls) and _falling_share(flight, _STEADY_TOLERANCE) > _STEADY_SHARE


def _falling_share(flight: Flight, tolerance: float) -> float:
    windows = curved_windows(flight, min(WINDOWS_S[2], flight.duration / 2), least_fall=0)
    if not len(windows):  # Gaps leave nothing to hold against it.
        return 1.0
    return float(flight.arcs(windows).may_fall(2, tolerance).mean())


def _swung(track: Flight, throw: Flight) -> bool:
    """Whether a ball that is in view throughout is in a hand for most of the throw."""
    return _amid_others(track, throw) and _falling_share(throw, TOLERANCE) < _LEAST_SHARE


def _out_of_hand(track: Flight, throw: Flight) -> Flight:
    """Without the ends at which a hand still pushes, or already brakes: too gently to leave the path, but not free."""
    start, end = throw.times[[0, -1]]
    held_before, held_after = _in_view(track, start, -SILENCE_S), _in_view(track, end, SILENCE_S)
    size = max(round(WINDOWS_S[0] / track.period) + 1, MIN_WINDOW_SAMPLES)
    if (held_before or held_after) and len(throw) > 3 * size:
        starts = np.linspace(0, len(throw) - size, 4 * len(throw) // size).round().astype(int)
        windows = starts[:, None] + evenly(np.array([size]), _WINDOW_SAMPLES)[0]
        arcs = throw.arcs(windows)
        free = windows[arcs._replace(noise=np.median(arcs.noise)).may_fall(sigmas=4)]
        if len(free) > len(windows) / 2:
            start, end = throw.times[[free[0, 0] if held_before else 0, free[-1, -1] if held_after else -1]]
    return throw.between(start + _RELEASE_S * held_before, end)


def _may_fall(flight: Flight) -> bool:
    return bool(flight.thinned(_FITTED_SAMPLES).arcs().may_fall(sigmas=10))  # Few samples understate noise.


def _in_view(track: Flight, time: float, span: float) -> bool:
    return len(track.between(*sorted([time, time + span]))) > LOST_AFTER_REJECTIONS


def _amid_others(track: Flight, flight: Flight) -> bool:
    return _in_view(track, flight.times[0], -SILENCE_S) and _in_view(track, flight.times[-1], SILENCE_S)


def _long_enough(track: Flight, flight: Flight) -> bool:
    shortest = _LONGEST_HAND_FALL_S if _amid_others(track, flight) else _SHORTEST_THROW_S
    return flight.duration >= min(shortest, track.duration)


def curved_windows(track: Flight, duration: float, least_fall: float) -> np.ndarray:
    """The indices (window, sample) of overlapping windows in which the ball accelerates, and is not lost."""
    size = min(max(round(duration / track.period) + 1, MIN_WINDOW_SAMPLES), len(track))
    starts = np.arange(0, len(track) - size + 1, max(size // 4, 1))
    thirds = np.add.outer(starts, np.array([0, size // 2, size - 1]))
    times = track.times[thirds]
    speeds = np.diff(track.positions[thirds], axis=1) / np.diff(times)[..., None]
    spans = times[:, 2] - times[:, 0]
    curved = 2 * np.linalg.norm(speeds[:, 1] - speeds[:, 0], axis=-1) > least_fall * spans
    return starts[curved & (spans < 2 * size * track.period), None] + evenly(np.array([size]), _WINDOW_SAMPLES)[0]


def _entries(track: Flight, taken: np.ndarray) -> np.ndarray:
    """First and last index of each start of a ball that comes into view at speed."""
    views = np.flatnonzero(np.diff(track.times, prepend=-np.inf, append=np.inf) > SILENCE_S)
    starts = views[:-1][(np.diff(views) >= MIN_WINDOW_SAMPLES) & ~taken[views[:-1]]]
    entering = [
        at
        for at in starts
        if enters_at_speed(*(each[at : at + ENTRY_SAMPLES] for each in (track.times, track.positions)))
    ]
    return np.add.outer(np.array(entering, dtype=int), np.array([0, MIN_WINDOW_SAMPLES - 1]))


def _falls(track: Flight, duration: float, taken: np.ndarray) -> np.ndarray:
    """First and last index of the middle one of each run of falling windows, the furthest from hands and bounces."""
    windows = curved_windows(track, duration, _LEAST_FALL)
    windows = windows[~taken[windows].any(axis=1)]
    if windows.shape[1] < MIN_WINDOW_SAMPLES or not len(windows):
        return np.empty((0, 2), dtype=int)
    ends = windows[track.arcs(windows).falls_freely()][:, [0, -1]]
    runs = np.flatnonzero(np.diff(ends[:, 0], prepend=-np.inf, append=np.inf) > np.ptp(windows[0]) / 2)
    return ends[(runs[:-1] + runs[1:]) // 2]


def _grow(track: Flight, seeds: np.ndarray) -> list[list[int]]:
    """Widens each seed to all the samples that its path explains."""
    ends, middles, growing = seeds.copy(), seeds.sum(axis=1) // 2, np.arange(len(seeds))
    for _ in range(_ROUNDS):
        wider = _widen(track, ends[growing], middles[growing])
        changed = (wider != ends[growing]).any(axis=1) & (np.diff(track.times[wider])[:, 0] < _MAX_FLIGHT_S)
        ends[growing] = wider
        growing = growing[changed & (np.diff(wider)[:, 0] >= MIN_WINDOW_SAMPLES - 1)]
        if not len(growing):
            break
    return ends.tolist()


def _widen(track: Flight, ends: np.ndarray, middles: np.ndarray) -> np.ndarray:
    first, last = ends.T
    count = last - first + 1
    low, high = np.maximum(first - count, 0), np.minimum(last + count, len(track) - 1)
    since, until = track.times[first], track.times[last]
    start = np.maximum(track.times[low], since - 2 * MAX_GAP_S)
    end = np.minimum(track.times[high], until + 2 * MAX_GAP_S)
    picked, valid = evenly(count, _FITTED_SAMPLES)
    picked += first[:, None]
    fit = fit_flights(np.where(valid, track.times[picked], np.nan), track.positions[picked], start, end, Calibration())

    def reach(step: int, limit: np.ndarray) -> np.ndarray:
        """The furthest sample from the middle, in one direction, before the ball is lost."""
        room = np.abs(limit - middles)[:, None]
        steps = np.arange(room.max() + LOST_AFTER_REJECTIONS + 1)
        indices = middles[:, None] + step * np.minimum(steps, room)
        times = track.times[indices]
        beyond = np.maximum(np.maximum(since[:, None] - times, times - until[:, None]), 0)
        agrees = fit.agrees(times, track.positions[indices], _PATH_ERROR * beyond**2 / 2) & (steps <= room)
        agrees &= ~np.logical_or.accumulate(np.abs(np.diff(times, prepend=times[:, :1])) > MAX_GAP_S, axis=1)
        latest = np.maximum.accumulate(agrees * steps, axis=1)
        lost = (steps - latest >= LOST_AFTER_REJECTIONS).argmax(axis=1)
        return middles + step * latest[np.arange(len(lost)), lost]

    return np.stack([reach(-1, low), reach(1, high)], axis=-1)


def _without_bounces(flights: list[Flight]) -> list[Flight]:
    return flights[:1] + [after for before, after in pairwise(flights) if not _bounces(before, after)]


def _bounces(before: Flight, after: Flight) -> bool:
    """Whether one flight goes on where and when the other ends, and no faster."""
    near = np.linalg.norm(after.positions[0] - before.positions[-1]) < LEAP_M
    if not (near and after.times[0] - before.times[-1] < SILENCE_S):
        return False
    arrival, departure = (
        np.linalg.norm(each.positions[-1] - each.positions[0]) / each.duration
        for each in (before[-MIN_WINDOW_SAMPLES:], after[:MIN_WINDOW_SAMPLES])
    )
    return bool(departure < _BOUNCE_GAIN * arrival)
