"""What a user says about a recording, and what a reader makes of the file."""

from collections.abc import Collection, Iterable
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from ball_trajectory.conventions import Convention, TimeUnit, Unit, Up

MAX_BYTES = 4_000_000_000
MAX_SEARCHED_BYTES = 200_000_000
_MOST_LISTED = 60


@dataclass(frozen=True)
class Reading:
    """How to read a recording. A tracker's own export or a bag needs none of this, if one body in it flies.

    Attributes:
        body: The ball's name in a recording in which several fly: a body, a marker, a topic or a frame on /tf.
        columns: The columns of time, x, y and z in any other table: their names, or their numbers from 1.
        unit: Of the recorded positions. By default what the file says, or m.
        time_unit: Of the recorded times. By default what the file says, or s.
        up: The recorded axis that points up. By default y for Motive, and else z. Write --up=-y for a negative one.
        frame: The frame into which to transform a bag's positions.
    """

    body: str | None = None
    columns: tuple[str, str, str, str] | None = None
    unit: Unit | None = None
    time_unit: TimeUnit | None = None
    up: Up | None = None
    frame: str | None = None


@dataclass(frozen=True)
class Recording:
    bodies: dict[str, np.ndarray]
    """Rows of time, x, y and z, as recorded, of each body that may be the ball."""
    unit: Unit | None = None
    """None if the file does not say."""
    time_unit: TimeUnit = "s"
    up: Up = "z"

    def convention(self, reading: Reading) -> Convention:
        """What the user says goes before what the file says."""
        return Convention(reading.unit or self.unit or "m", reading.up or self.up, reading.time_unit or self.time_unit)


def listed(names: Collection[str]) -> str:
    shown = ", ".join(name[:80] for name in list(names)[:_MOST_LISTED])
    return shown + (f" and {len(names) - _MOST_LISTED} more" if len(names) > _MOST_LISTED else "")


def candidates(names: Iterable[str], wanted: str | None) -> dict[str, int]:
    """The name and index of each body that may be the ball: all, unless one is wanted.

    That one is found by its whole name, or else by its last part in any case. A body with no name of its own goes by
    its number.
    """
    bodies: dict[str, int] = {}
    for index, name in enumerate(names):
        bodies[f"{name} {index + 1}".strip() if not name or name in bodies else name] = index
    if not bodies:
        raise ValueError("it holds no positions")
    if wanted is None:
        return bodies
    whole = [name for name in bodies if name.lstrip("/") == wanted.lstrip("/")]
    part = [name for name in bodies if wanted.lower() in (name.lower(), name.lower().rpartition(":")[2])]
    if not whole and len(part) != 1:
        raise ValueError(f"it has no single body '{wanted}'; choose from {listed(bodies)}")
    return {name: bodies[name] for name in (whole or part)[:1]}


def check_size(path: Path, bodies: Collection[str] = ()) -> None:
    """Of a file whose bodies are all held in memory."""
    size = path.stat().st_size
    if size > MAX_BYTES:
        raise ValueError(f"it is larger than {MAX_BYTES // 10**9} GB; export fewer bodies, or a shorter time")
    if size > MAX_SEARCHED_BYTES and len(bodies) > 1:
        raise ValueError(
            f"it is larger than {MAX_SEARCHED_BYTES // 10**6} MB, too large to search for the body that flies; "
            f"choose the ball with --body from {listed(bodies)}"
        )
