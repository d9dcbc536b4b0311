"""What a table's header says, and the means to read one."""

import csv
import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from ball_trajectory.conventions import TimeUnit, Unit, Up
from ball_trajectory.recordings.reading import listed

NUMBER = re.compile(r"[-+]?(\d+[.,]?\d*|\.\d+)([eE][-+]?\d+)?")
MISSING = {"", "na", "nan", "n/a", "#n/a", "null", "none", "-"}

Rows = list[list[str]]


@dataclass(frozen=True)
class Layout:
    separator: str
    header_lines: int
    time: int | None
    """The column of the time; None if the rows are the frames."""
    bodies: Mapping[str, Sequence[int]]
    """The columns of x, y and z of each body that may be the ball."""
    unit: Unit | None = None
    """None if the file does not say."""
    time_unit: TimeUnit = "s"
    up: Up = "z"
    frame_rate: float | None = None
    """If given, `time` holds frame numbers, from 1."""
    frames: int | None = None
    """How many rows there must be, if they are the frames."""
    width: int | None = None
    """How many columns a row may have, in a table that people may have edited."""
    ends_at: re.Pattern[str] | None = None
    """The start of the next section."""


def split(line: str, separator: str) -> list[str]:
    cells = next(csv.reader([line.lstrip("# ").rstrip(" \n")], delimiter=separator, skipinitialspace=True), [])
    return [cell.strip() for cell in cells] or [""]


def cell_at(cells: list[str], column: int) -> str:
    return cells[column] if column < len(cells) else ""


def stated_unit(stated: Iterable[str], known: Iterable[str], default: str | None = None) -> Any:
    units = set(stated) & set(known)
    if len(units) > 1:
        raise ValueError(f"its positions are in different units: {listed(sorted(units))}")
    return units.pop() if units else default
