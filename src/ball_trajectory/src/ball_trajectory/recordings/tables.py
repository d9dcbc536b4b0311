"""Reads the ball's columns from a table of any size."""

import csv
import re
from itertools import islice
from pathlib import Path

import numpy as np

from ball_trajectory.recordings.layouts import Layout, find_layout
from ball_trajectory.recordings.reading import Reading

MAX_BYTES = 4_000_000_000
_CHUNK = 2_000_000  # characters
_MISSING = {"", "na", "n/a", "#n/a", "null", "none", "-"}


def read_table(path: Path, reading: Reading) -> tuple[np.ndarray, Layout]:
    """Rows of time, x, y and z, in the layout's units and axes."""
    if path.stat().st_size > MAX_BYTES:
        raise ValueError(f"it is larger than {MAX_BYTES // 10**9} GB; export fewer bodies, or a shorter time")
    with path.open(encoding="utf-8-sig", errors="replace") as file:
        layout = find_layout(file, reading)
        file.seek(0)
        line, parts, ended = sum(1 for _ in islice(file, layout.header_lines)), [np.empty((0, 4))], None
        while not ended and (text := file.read(_CHUNK) + file.readline(_CHUNK)):
            if layout.ends_at and (ended := layout.ends_at.search(text)):
                text = text[: ended.start()]
            parts.append(_numbers(text, layout, line))
            line += text.count("\n")
    rows = np.concatenate(parts)
    if layout.frame_rate:
        rows[:, 0] = (np.arange(len(rows)) if layout.time is None else rows[:, 0] - 1) / layout.frame_rate
    return rows, layout


def _numbers(text: str, layout: Layout, lines_before: int) -> np.ndarray:
    separator, columns = layout.separator, [layout.time or 0, *layout.position]
    if separator != ",":
        text = text.replace(",", ".")
    if separator == " ":
        text = re.sub(r"(?m)^ +| +$", "", text)
    # NumPy reads a regular table several times faster; the loop takes the rest, and can name the line that is wrong.
    try:
        return _regular(text, separator, columns, layout.width)
    except ValueError:
        pass
    reader = csv.reader(text.split("\n"), delimiter=separator, skipinitialspace=True)
    try:
        rows = [_row(cells, columns, layout.width) for cells in reader if "".join(cells).strip()[:1] not in ("", "#")]
    except (ValueError, csv.Error) as error:
        raise ValueError(f"line {lines_before + reader.line_num}: {error}") from None
    return np.reshape(rows, (-1, 4))


def _regular(text: str, separator: str, columns: list[int], width: int | None) -> np.ndarray:
    if not text.strip():
        return np.empty((0, 4))
    if separator != " ":
        gap, filled = 2 * separator, f"{separator}nan{separator}"
        text = text.replace(gap, filled).replace(gap, filled).replace(f"{separator}\n", f"{separator}nan\n")
    lines = text.split("\n")
    if width is None:
        return np.loadtxt(lines, delimiter=separator, quotechar='"', comments=None, usecols=columns, ndmin=2)
    fields = [(f"column{index}", "f8" if index in columns else "U1") for index in range(width)]
    table = np.loadtxt(lines, fields, delimiter=separator, quotechar='"', comments=None, ndmin=1)
    return np.column_stack([table[f"column{index}"] for index in columns])


def _row(cells: list[str], columns: list[int], width: int | None) -> list[float]:
    if width is None:  # A tracker may end a row where it sees nothing more.
        cells += [""] * (max(columns) + 1 - len(cells))
    elif len(cells) <= max(columns) or any(cells[width:]):
        raise ValueError(f"it has {len(cells)} values, but the header has {width} columns")
    numbers = []
    for name, column in zip(("time", "x", "y", "z"), columns, strict=True):
        cell = cells[column].strip()
        try:
            numbers.append(
                np.nan if cell.lower() in _MISSING else float(cell.replace(",", ".").replace("\N{MINUS SIGN}", "-"))
            )
        except ValueError:
            raise ValueError(f"{name} is {cell!r:.40}, which is no number") from None
    return numbers
