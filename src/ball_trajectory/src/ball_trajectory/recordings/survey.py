"""Finds one body's throws, or else the units and the axis with which it would fly."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from ball_trajectory.conventions import METRES, SECONDS, WORDS, Convention, TimeUnit
from ball_trajectory.finding import curved_windows, falls_steadily, find_throws
from ball_trajectory.flight import Flight
from ball_trajectory.free_fall import Arc
from ball_trajectory.recordings.reading import Reading, Recording

_CHECKED_WINDOW_S = 0.16
_CHECKED_WINDOWS = 3000
_SLOWEST_PERIOD_S = 0.2
_MAX_SPEED = 100.0
_SURE_FLIGHT_S = 0.3


class Survey(NamedTuple):
    throws: list[Flight]
    flown: float = 0.0
    """For how many seconds the body is surely in free flight."""
    advice: str = ""
    """The options that the file needs."""


def survey(track: Flight, recording: Recording, reading: Reading) -> Survey:
    """Of a track as it is recorded. No unit is advised against the file's own word."""
    assumed = recording.convention(reading)
    time_unit = _tracker_time_unit(track, assumed.time_unit)
    found = _survey_as(track, assumed)
    if (arcs := _arcs(replace(track, times=track.times * SECONDS[time_unit]))) is None:
        return found
    shown = assumed._replace(time_unit=time_unit).corrected(arcs, [recording.unit] if recording.unit else METRES)
    if causes := shown.differences(assumed):
        # Some moments of any motion look like a fall in some unit, so it takes whole flights to tell.
        if _survey_as(track, shown).flown > found.flown:
            return Survey([], advice=f"the ball falls as if {' and '.join(causes.values())}; give {' '.join(causes)}")
        if not found.flown:
            found = Survey([])
    if np.median(np.linalg.norm(arcs.velocity, axis=-1)) * METRES[assumed.unit] > _MAX_SPEED:
        remedy = (
            f"it says that it is in {WORDS[recording.unit]}" if recording.unit else "for millimetres, give --unit=mm"
        )
        return Survey([], advice=f"the ball is faster than {_MAX_SPEED:g} m/s; {remedy}")
    return found


def _tracker_time_unit(track: Flight, assumed: TimeUnit) -> TimeUnit:
    """The assumed one, or else the largest in which the samples come as often as a tracker's."""
    return next((unit for unit in (assumed, *SECONDS) if track.period * SECONDS[unit] < _SLOWEST_PERIOD_S), assumed)


def _survey_as(track: Flight, convention: Convention) -> Survey:
    track = convention.to_standard(track)
    throws = find_throws(track) if track.period < _SLOWEST_PERIOD_S else []
    shortest = min(_SURE_FLIGHT_S, track.duration / 2)
    return Survey(throws, sum(each.duration for each in throws if each.duration >= shortest and falls_steadily(each)))


def _arcs(track: Flight) -> Arc | None:
    windows = curved_windows(track, _CHECKED_WINDOW_S, least_fall=1.0)
    windows = windows[:: len(windows) // _CHECKED_WINDOWS + 1]
    return track.arcs(windows) if len(windows) else None
