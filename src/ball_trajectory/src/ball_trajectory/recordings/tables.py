"""Reads the ball's columns from a table of any size."""

import csv
import re
from itertools import chain, cycle, islice
from pathlib import Path

import numpy as np

from ball_trajectory.recordings.headers import MISSING, Layout
from ball_trajectory.recordings.layouts import find_layout
from ball_trajectory.recordings.reading import Reading, Recording, check_size

_CHUNK = 2_000_000  # characters


def read_table(path: Path, reading: Reading) -> Recording:
    check_size(path)
    with path.open(encoding="utf-8-sig", errors="replace") as file:
        layout = find_layout(file, reading)
        check_size(path, layout.bodies)
        columns = [layout.time or 0, *chain.from_iterable(layout.bodies.values())]
        file.seek(0)
        line, parts, ended = sum(1 for _ in islice(file, layout.header_lines)), [np.empty((0, len(columns)))], None
        while not ended and (text := file.read(_CHUNK) + file.readline(_CHUNK)):
            if layout.ends_at and (ended := layout.ends_at.search(text)):
                text = text[: ended.start()]
            parts.append(_numbers(text, layout, columns, line))
            line += text.count("\n")
    rows = np.concatenate(parts)
    if layout.frames not in (None, len(rows)):
        raise ValueError(f"it has no times, and {len(rows)} rows for its {layout.frames} frames; export the times too")
    if layout.frame_rate:
        rows[:, 0] = (np.arange(len(rows)) if layout.time is None else rows[:, 0] - 1) / layout.frame_rate
    bodies = {name: rows[:, [0, *range(3 * at + 1, 3 * at + 4)]] for at, name in enumerate(layout.bodies)}
    return Recording(bodies, layout.unit, layout.time_unit, layout.up)


def _numbers(text: str, layout: Layout, columns: list[int], lines_before: int) -> np.ndarray:
    separator = layout.separator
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
    return np.reshape(rows, (-1, len(columns)))


def _regular(text: str, separator: str, columns: list[int], width: int | None) -> np.ndarray:
    if not text.strip():
        return np.empty((0, len(columns)))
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
    for name, column in zip(chain(["time"], cycle("xyz")), columns, strict=False):
        cell = cells[column].strip()
        try:
            numbers.append(
                np.nan if cell.lower() in MISSING else float(cell.replace(",", ".").replace("\N{MINUS SIGN}", "-"))
            )
        except ValueError:
            raise ValueError(f"{name} is {cell!r:.40}, which is no number") from None
    return numbers
