"""Where a table keeps the ball: from a tracker's header, from the usual names, or from --columns."""

import re
from collections.abc import Sequence
from itertools import chain, islice
from typing import TextIO

from ball_trajectory.conventions import METRES, SECONDS
from ball_trajectory.recordings.exports import export_layout
from ball_trajectory.recordings.headers import MISSING, NUMBER, Layout, Rows, cell_at, split, stated_unit
from ball_trajectory.recordings.reading import Reading, listed

_HEADER_WITHIN_LINES = 100
_MAX_LINE = 100_000
_FEWEST_COLUMNS = 3  # of what is taken for a table
_SEPARATORS = ",;\t| "
_USUAL_NAMES = {
    "time": r"t|time|time_?stamp|stamp|seconds",
    **{axis: rf"(pos_?|position_?|ball_?)?{axis}" for axis in "xyz"},
}
_UNIT = re.compile(r"\s*[(\[](.*)[)\]]$|[ _/](s|ms|us|ns|m|mm|cm)$")


def find_layout(file: TextIO, reading: Reading) -> Layout:
    lines = iter(lambda: file.readline(_MAX_LINE), "")
    head = list(islice(lines, _HEADER_WITHIN_LINES))
    tables = {separator: [split(line, separator) for line in head] for separator in _SEPARATORS}
    if reading.columns is None:
        for separator, rows in tables.items():
            if layout := export_layout(rows, separator, chain(head, lines), reading.body):
                return layout
    layout = _plain(tables, reading.columns)
    if reading.body is not None:
        raise ValueError("this table names no bodies; choose the ball with --columns instead of --body")
    return layout


def _plain(tables: dict[str, Rows], wanted: Sequence[str] | None) -> Layout:
    if wanted and len(set(wanted)) < len(wanted):
        raise ValueError(f"--columns names one column twice: {' '.join(wanted)}")
    numbered = [int(each) - 1 for each in wanted or () if each.isdecimal()]
    for number, candidates in enumerate(zip(*tables.values(), strict=True)):
        for separator, cells in zip(tables, candidates, strict=True):
            if len(numbered) == len(_USUAL_NAMES):
                if min(numbered) >= 0 and _starts_data(tables[separator], number, numbered):
                    return Layout(separator, number, numbered[0], {"": numbered[1:]}, width=len(cells))
            elif columns := _named(cells, wanted):
                time_unit, *units = (_name_and_unit(cells[column])[1] for column in columns)
                unit, time_unit = stated_unit(units, METRES), stated_unit([time_unit], SECONDS, "s")
                return Layout(separator, number + 1, columns[0], {"": columns[1:]}, unit, time_unit, width=len(cells))
    raise ValueError(_what_it_has(tables, wanted))


def _starts_data(rows: Rows, number: int, columns: Sequence[int]) -> bool:
    """Whether a row has numbers in these columns, and no words follow them, as they follow numbers in a header."""
    if not all(NUMBER.fullmatch(cell_at(rows[number], column)) for column in columns):
        return False
    below = next(filter(any, rows[number + 1 :]), [])
    return all(cell.lower() in MISSING or NUMBER.fullmatch(cell) for cell in (cell_at(below, at) for at in columns))


def _name_and_unit(cell: str) -> tuple[str, str]:
    name = cell[:100].lower()
    match = _UNIT.search(name)
    return (name[: match.start()], match[1] or match[2] or "") if match else (name, "")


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
            numeric = [column for column, cell in enumerate(cells) if NUMBER.fullmatch(cell)]
            if len(numeric) >= _FEWEST_COLUMNS and _starts_data(tables[separator], number, numeric):
                headers = [names for names in tables[separator][:number] if len(names) >= _FEWEST_COLUMNS]
                named = headers and all(cell_at(headers[-1], column) for column in numeric[1:])
                has = listed(headers[-1]) if named else f"the numbers 1 to {len(cells)}"
                return f"{lacks}; give --columns TIME X Y Z from {has}"
    return f"{lacks}; it must be a table in UTF-8, a .c3d file or a ROS bag"
