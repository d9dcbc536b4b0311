"""What a user says about a recording, where the file itself does not."""

from collections.abc import Collection
from dataclasses import dataclass

from ball_trajectory.conventions import TimeUnit, Unit, Up

_MOST_LISTED = 60


@dataclass(frozen=True)
class Reading:
    """How to read a recording. A tracker's own export or a bag with one body needs none of this.

    Attributes:
        body: The ball's name in a recording that holds several: a body, a marker, a topic or a frame on /tf.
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


def listed(names: Collection[str]) -> str:
    shown = ", ".join(name[:80] for name in list(names)[:_MOST_LISTED])
    return shown + (f" and {len(names) - _MOST_LISTED} more" if len(names) > _MOST_LISTED else "")


def choose_body(names: Collection[str], wanted: str | None) -> str:
    """The only one, or the one that is wanted: by its whole name, or else by its last part in any case."""
    if not names:
        raise ValueError("it holds no positions")
    if wanted is None:
        if len(names) > 1:
            raise ValueError(f"it holds several bodies; choose the ball with --body from {listed(names)}")
        return next(iter(names))
    whole = [name for name in names if name.lstrip("/") == wanted.lstrip("/")]
    part = [name for name in names if wanted.lower() in (name.lower(), name.lower().rpartition(":")[2])]
    if not whole and len(part) != 1:
        raise ValueError(f"it has no single body '{wanted}'; choose from {listed(names)}")
    return (whole or part)[0]
