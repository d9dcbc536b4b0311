"""Reads the throws in a recording: a table, a C3D file or a bag."""

from contextlib import suppress
from pathlib import Path

from ball_trajectory.conventions import SECONDS, WORDS
from ball_trajectory.flight import Flight
from ball_trajectory.recordings.reading import Reading, Recording, listed
from ball_trajectory.recordings.survey import survey
from ball_trajectory.recordings.tables import read_table

_BAG_SUFFIXES = (".bag", ".db3", ".mcap")


def is_bag(path: Path) -> bool:
    return path.is_dir() or path.suffix.lower() in _BAG_SUFFIXES or path.name == "metadata.yaml"


def read_throws(path: Path, reading: Reading | None = None, only: int | None = None) -> list[Flight]:
    """At least one, in the order of time: in seconds on the file's clock, and in metres with z up.

    `only` picks one by its number, from 1.
    """
    reading = reading or Reading()
    recording = _read(path, reading)
    throws = (_of_only_body if len(recording.bodies) == 1 else _of_flying_body)(path, recording, reading)
    if only is not None and not 1 <= only <= len(throws):
        raise ValueError(f"--throw must be from 1 to {len(throws)}, the number of throws in {path}, not {only}")
    return throws if only is None else [throws[only - 1]]


def _read(path: Path, reading: Reading) -> Recording:
    path.stat()
    try:
        if is_bag(path):
            from ball_trajectory.recordings.bags import read_bag

            return read_bag(path, reading)
        if path.suffix.lower() == ".c3d":
            from ball_trajectory.recordings.c3d_files import read_c3d

            return read_c3d(path, reading)
        return read_table(path, reading)
    except ValueError as error:
        raise ValueError(f"{path}: {error}") from None


def _of_only_body(path: Path, recording: Recording, reading: Reading) -> list[Flight]:
    ((body, rows),) = recording.bodies.items()
    track = Flight.from_rows(str(path), rows, body)
    found = survey(track, recording, reading)
    if found.advice:
        raise ValueError(f"{path}: {found.advice}")
    if not found.throws:
        duration = track.duration * SECONDS[recording.convention(reading).time_unit]
        raise ValueError(
            f"{path}: in {len(track):,} samples over {duration:.3g} s, {body or 'the ball'} is not in free flight at "
            f"any time; are these the ball's own positions, {_convention(recording, reading)}?"
        )
    return found.throws


def _of_flying_body(path: Path, recording: Recording, reading: Reading) -> list[Flight]:
    found = {}
    for body, rows in recording.bodies.items():
        with suppress(ValueError):  # Some markers are hardly ever seen.
            found[body] = survey(Flight.from_rows(str(path), rows, body), recording, reading)
    flying = [body for body, each in found.items() if each.flown]
    if len(flying) == 1:
        return found[flying[0]].throws
    if flying:
        raise ValueError(f"{path}: several of its bodies fly; choose the ball with --body from {listed(flying)}")
    for body, each in found.items():
        if each.advice:
            raise ValueError(f"{path}: if it is {body}, {each.advice}")
    raise ValueError(
        f"{path}: {_convention(recording, reading)}, none of its bodies is clearly in free flight; if one is the "
        f"ball, choose it with --body from {listed(recording.bodies)}"
    )


def _convention(recording: Recording, reading: Reading) -> str:
    unit, up, _ = recording.convention(reading)
    return f"in {WORDS[unit]} with {up} up"
