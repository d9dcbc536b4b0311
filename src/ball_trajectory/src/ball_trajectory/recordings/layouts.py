"""Where a table keeps the ball, from its header: Motive, Vicon, Qualisys, rostopic, or any other with --columns."""

import csv
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import chain, islice
from typing import Any, TextIO

from ball_trajectory.conventions import METRES, SECONDS, TimeUnit, Unit, Up
from ball_trajectory.recordings.reading import Reading, choose_body, listed

_HEADER_WITHIN_LINES = 100
_MAX_LINE = 100_000
_FEWEST_COLUMNS = 3  # of what is taken for a table
_SEPARATORS = ",;\t| "
_USUAL_NAMES = {
    "time": r"t|time|time_?stamp|stamp|seconds",
    **{axis: rf"(pos_?|position_?|ball_?)?{axis}" for axis in "xyz"},
}
_UNIT = re.compile(r"\s*[(\[](.*)[)\]]$|[ _/](s|ms|us|ns|m|mm|cm)$")
_NUMBER = re.compile(r"[-+]?(\d+[.,]?\d*|\.\d+)([eE][-+]?\d+)?")
_MOTIVE_UNITS: dict[str, Unit] = {"Meters": "m", "Centimeters": "cm", "Millimeters": "mm"}
_VICON_POSITIONS = ("Trajectories", "Objects")
_VICON_SECTIONS = (*_VICON_POSITIONS, "Devices", "Events", "Joints", "Model Outputs", "Segments")
_VICON_TITLE = re.compile(f'^"?({"|".join(_VICON_SECTIONS)})', re.MULTILINE)

Rows = list[list[str]]


@dataclass(frozen=True)
class Layout:
    separator: str
    header_lines: int
    time: int | None
    """The column of the time; None if the rows are the frames."""
    position: Sequence[int]
    unit: Unit = "m"
    time_unit: TimeUnit = "s"
    up: Up = "z"
    frame_rate: float | None = None
    """If given, `time` holds frame numbers, from 1."""
    width: int | None = None
    """How many columns a row may have, in a table that people may have edited."""
    ends_at: re.Pattern[str] | None = None
    """The start of the next section."""


def find_layout(file: TextIO, reading: Reading) -> Layout:
    lines = iter(lambda: file.readline(_MAX_LINE), "")
    head = list(islice(lines, _HEADER_WITHIN_LINES))
    tables = {separator: [_cells(line, separator) for line in head] for separator in _SEPARATORS}
    if reading.columns is None:
        for separator, rows in tables.items():
            # A line that does not split at this separator proves nothing.
            keys = {cells[0] for cells in rows if len(cells) > 1}
            if "Format Version" in keys:
                return _motive(rows, separator, reading.body)
            if "NO_OF_FRAMES" in keys:
                return _qualisys(rows, separator, reading.body)
            if "%time" in keys:
                return _rostopic(rows, separator, reading.body)
            if "Frame" in keys and any(cells[0] in _VICON_SECTIONS for cells in rows):
                return _vicon(chain(head, lines), separator, reading.body)
    layout = _plain(tables, reading.columns)
    if reading.body is not None:
        raise ValueError("this table names no bodies; choose the ball with --columns instead of --body")
    return layout


def _cells(line: str, separator: str) -> list[str]:
    cells = next(csv.reader([line.lstrip("# ").rstrip(" \n")], delimiter=separator, skipinitialspace=True), [])
    return [cell.strip() for cell in cells] or [""]


def _row(rows: Rows, key: str, column: int = 0) -> int:
    for number, cells in enumerate(rows):
        if cells[column : column + 1] == [key]:
            return number
    raise ValueError(f"its header lacks the line '{key}'; export it with the whole header, or give --columns")


def _cell(cells: list[str], column: int) -> str:
    return cells[column] if column < len(cells) else ""


def _rate(text: str) -> float:
    if not _NUMBER.fullmatch(text) or (rate := float(text.replace(",", "."))) <= 0:
        raise ValueError(f"its frame rate is {text!r:.40}, which is no positive number")
    return rate


def _position(bodies: Iterable[tuple[str, int]], wanted: str | None) -> range:
    """From each body's name and first column. Those with no name of their own go by their number."""
    columns: dict[str, int] = {}
    for number, (name, column) in enumerate(bodies, 1):
        columns[f"{name} {number}".strip() if not name or name in columns else name] = column
    first = columns[choose_body(columns, wanted)]
    return range(first, first + 3)


def _motive(rows: Rows, separator: str, wanted: str | None) -> Layout:
    facts, last = rows[_row(rows, "Format Version")], _row(rows, "Frame")
    unit = dict(zip(facts[::2], facts[1::2], strict=False)).get("Length Units", "Meters")
    if unit not in _MOTIVE_UNITS:
        raise ValueError(f"its Length Units are {unit!r:.40}, and none of {listed(_MOTIVE_UNITS)}")
    names, measures = rows[_row(rows, "Name", 1)], next((cells for cells in rows[:last] if "Position" in cells), [])
    bodies = [
        (_cell(names, column), column)
        for column, axis in enumerate(rows[last])
        if axis == "X" and _cell(measures, column) == "Position"
    ]
    if wanted is None:  # A rigid body's own markers, such as Ball:Marker1, are no other bodies.
        bodies = [(name, column) for name, column in bodies if ":" not in name or name.partition(":")[0] not in names]
    return Layout(separator, last + 1, 1, _position(bodies, wanted), _MOTIVE_UNITS[unit], up="y")


def _vicon(lines: Iterator[str], separator: str, wanted: str | None) -> Layout:
    for number, line in enumerate(lines, 1):
        if line.lstrip('"').startswith(_VICON_POSITIONS):
            rate, names, axes, units = (_cells(next(lines, ""), separator) for _ in range(4))
            # A name stands over a body's first column, which for an object is a rotation's.
            starts = [column for column, axis in enumerate(axes) if axis in ("X", "TX")]
            bodies = [(next(filter(None, names[column::-1]), ""), column) for column in starts]
            position = _position(bodies, wanted)
            unit = _known([_cell(units, position[0])], METRES, "mm")
            return Layout(separator, number + 4, 0, position, unit, frame_rate=_rate(rate[0]), ends_at=_VICON_TITLE)
    raise ValueError("this Vicon export has no section Trajectories; export the markers too")


def _qualisys(rows: Rows, separator: str, wanted: str | None) -> Layout:
    rate = _rate(_cell(rows[_row(rows, "FREQUENCY")], 1))
    first = next((number for number, cells in enumerate(rows) if _NUMBER.fullmatch(cells[0])), len(rows))
    for names in rows[:first]:
        if bodies := [(name[:-1].strip(), column) for column, name in enumerate(names) if name.split()[-1:] == ["X"]]:
            break
    else:
        raise ValueError("this Qualisys export has no column header; export it with one, or give --columns")
    position = _position(bodies, wanted)
    if "Time" in names:
        return Layout(separator, first, names.index("Time"), position, "mm")
    return Layout(separator, first, None, position, "mm", frame_rate=rate)


def _rostopic(rows: Rows, separator: str, wanted: str | None) -> Layout:
    number = _row(rows, "%time")
    names, first_row = [*rows, []][number : number + 2]
    bodies = [
        (name.removesuffix(".x"), column)
        for column, name in enumerate(names)
        if re.search(r"(field|point|position|translation)\.x$", name)
    ]
    position = _position(bodies, wanted)
    stamps = [column for column, name in enumerate(names[: position[0]]) if name.endswith("header.stamp")]
    # %time is when a message arrived, which must do where the sender gave no stamp.
    time = stamps[-1] if stamps and _cell(first_row, stamps[-1]) != "0" else 0
    return Layout(separator, number + 1, time, position, time_unit="ns")


def _plain(tables: dict[str, Rows], wanted: Sequence[str] | None) -> Layout:
    if wanted and len(set(wanted)) < len(wanted):
        raise ValueError(f"--columns names one column twice: {' '.join(wanted)}")
    numbered = [int(each) - 1 for each in wanted or () if each.isdecimal()]
    for number, candidates in enumerate(zip(*tables.values(), strict=True)):
        for separator, cells in zip(tables, candidates, strict=True):
            if len(numbered) == len(_USUAL_NAMES):
                if min(numbered) >= 0 and all(_NUMBER.fullmatch(_cell(cells, each)) for each in numbered):
                    return Layout(separator, number, numbered[0], numbered[1:], width=len(cells))
            elif columns := _named(cells, wanted):
                time_unit, *units = (_name_and_unit(cells[column])[1] for column in columns)
                unit, time_unit = _known(units, METRES, "m"), _known([time_unit], SECONDS, "s")
                return Layout(separator, number + 1, columns[0], columns[1:], unit, time_unit, width=len(cells))
    raise ValueError(_what_it_has(tables, wanted))


def _name_and_unit(cell: str) -> tuple[str, str]:
    name = cell[:100].lower()
    match = _UNIT.search(name)
    return (name[: match.start()], match[1] or match[2] or "") if match else (name, "")


def _known(stated: list[str], known: Iterable[str], default: str) -> Any:
    units = set(stated) & set(known)
    if len(units) > 1:
        raise ValueError(f"its positions are in different units: {listed(sorted(units))}")
    return units.pop() if units else default


def _named(cells: list[str], wanted: Sequence[str] | None) -> list[int] | None:
    """The columns of time, x, y and z, if these cells are the header."""
    names = [_name_and_unit(cell)[0] for cell in cells]
    found = {}
    for name, pattern in zip(wanted or _USUAL_NAMES, _USUAL_NAMES.values(), strict=True):
        exact = [column for column, each in enumerate(cells if wanted else names) if each == name]
        pattern = re.escape(name.lower()) if wanted else pattern
        found[name] = exact or [column for column, each in enumerate(names) if re.fullmatch(pattern, each)]
        if not found[name]:
            return None
    for name, columns in found.items():
        if len(columns) > 1:
            raise ValueError(f"it has more than one column for {name}; give the four columns' numbers with --columns")
    return [columns[0] for columns in found.values()]


def _what_it_has(tables: dict[str, Rows], wanted: Sequence[str] | None) -> str:
    lacks = f"it has no header with the columns {', '.join(wanted or _USUAL_NAMES)}"
    for number, candidates in enumerate(zip(*tables.values(), strict=True)):
        for separator, cells in zip(tables, candidates, strict=True):
            if sum(bool(_NUMBER.fullmatch(cell)) for cell in cells) >= _FEWEST_COLUMNS:
                headers = [names for names in tables[separator][:number] if len(names) >= _FEWEST_COLUMNS]
                has = listed(headers[-1]) if headers else f"the numbers 1 to {len(cells)}"
                return f"{lacks}; give --columns TIME X Y Z from {has}"
    return f"{lacks}; it must be a table in UTF-8, or a ROS bag"
