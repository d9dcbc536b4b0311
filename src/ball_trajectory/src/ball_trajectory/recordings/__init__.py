"""Reads the throws in a recording: a table or a bag."""

from dataclasses import replace
from pathlib import Path

import numpy as np

from ball_trajectory.conventions import METRES, SECONDS, WORDS, Convention, TimeUnit
from ball_trajectory.finding import curved_windows, find_throws
from ball_trajectory.flight import Flight
from ball_trajectory.free_fall import Arc
from ball_trajectory.recordings.reading import Reading
from ball_trajectory.recordings.tables import read_table

_BAG_SUFFIXES = (".bag", ".db3", ".mcap")
_CHECKED_WINDOW_S = 0.16
_CHECKED_WINDOWS = 3000
_SLOWEST_PERIOD_S = 0.2
_MAX_SPEED = 100.0


def is_bag(path: Path) -> bool:
    return path.is_dir() or path.suffix.lower() in _BAG_SUFFIXES or path.name == "metadata.yaml"


def read_throws(path: Path, reading: Reading | None = None, only: int | None = None) -> list[Flight]:
    """At least one, in the order of time: in seconds on the file's clock, and in metres with z up.

    `only` picks one by its number, from 1.
    """
    track, assumed, time_unit = _read(path, reading or Reading())
    _check_convention(track, assumed, time_unit)
    track = replace(track, times=track.times * SECONDS[time_unit], positions=assumed.to_standard(track.positions))
    throws = find_throws(track) if track.period < _SLOWEST_PERIOD_S else []
    if not throws:
        raise ValueError(
            f"{path}: in {len(track):,} samples over {track.duration:.3g} s, the ball is not in free flight at any "
            "time; are these the ball's own positions?"
        )
    if only is not None and not 1 <= only <= len(throws):
        raise ValueError(f"--throw must be from 1 to {len(throws)}, the number of throws in {path}, not {only}")
    return throws if only is None else [throws[only - 1]]


def _read(path: Path, reading: Reading) -> tuple[Flight, Convention, TimeUnit]:
    """The samples as they are recorded, and what the user or else the file says of them."""
    path.stat()
    try:
        if is_bag(path):
            from ball_trajectory.recordings.bags import read_bag

            rows, stated, time_unit = read_bag(path, reading), Convention(), reading.time_unit or "s"
        else:
            rows, layout = read_table(path, reading)
            stated, time_unit = Convention(layout.unit, layout.up), reading.time_unit or layout.time_unit
    except ValueError as error:
        raise ValueError(f"{path}: {error}") from None
    return (
        Flight.from_rows(str(path), rows),
        Convention(reading.unit or stated.unit, reading.up or stated.up),
        time_unit,
    )


def _check_convention(track: Flight, assumed: Convention, assumed_time: TimeUnit) -> None:
    """Raises if other units or another axis up make the ball fall as a ball does, and the assumed ones do not."""
    # The largest unit in which the samples come as often as a tracker's.
    time_unit = assumed_time
    if track.period * SECONDS[time_unit] >= _SLOWEST_PERIOD_S:
        time_unit = next((unit for unit in SECONDS if track.period * SECONDS[unit] < _SLOWEST_PERIOD_S), time_unit)
    track = replace(track, times=track.times * SECONDS[time_unit])
    windows = curved_windows(track, _CHECKED_WINDOW_S, least_fall=1.0)
    if not len(windows):
        return
    windows = windows[:: len(windows) // _CHECKED_WINDOWS + 1]
    arcs = Arc.through(track.times[windows], track.positions[windows])
    shown = assumed.corrected(arcs)
    causes = shown.differences(assumed)
    options = [f"--{name}={new}" for name, new, old in zip(shown._fields, shown, assumed, strict=True) if new != old]
    if time_unit != assumed_time and shown.falls(arcs):
        causes.append(f"its times are in {WORDS[time_unit]}")
        options.append(f"--time-unit={time_unit}")
    if causes:
        raise ValueError(f"{track.name}: the ball falls as if {' and '.join(causes)}; give {' '.join(options)}")
    if np.median(np.linalg.norm(arcs.velocity, axis=-1)) * METRES[assumed.unit] > _MAX_SPEED:
        raise ValueError(f"{track.name}: the ball is faster than {_MAX_SPEED:g} m/s; for millimetres, give --unit=mm")
