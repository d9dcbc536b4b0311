"""Reads a recorded flight from a CSV file or a rosbag."""

import csv
import io
import re
from array import array
from collections.abc import Iterable
from pathlib import Path

import numpy as np

from ball_trajectory.flight import Flight
from ball_trajectory.prediction import FEWEST_SAMPLES

MAX_BYTES = 500_000_000
_HEADER_WITHIN_LINES = 100
_SEPARATORS = ",;\t| "
_COLUMNS = {
    "time": r"t|time|time_?stamp|stamp|seconds",
    **{axis: rf"(pos_?|position_?|ball_?)?{axis}" for axis in "xyz"},
}
_UNIT = r"\s*[(\[].*[)\]]$|[ _/](s|ms|m|mm|cm)$"
_MISSING = {"", "na", "n/a", "#n/a", "null", "none", "-"}


def read_flight(path: Path, topic: str | None = None, samples: int | None = None, frame: str | None = None) -> Flight:
    """The flight in a file, or its first `samples`. `topic` and `frame` are for a bag; a CSV file has neither."""
    if samples is not None and samples < FEWEST_SAMPLES:
        raise ValueError(f"samples must be at least {FEWEST_SAMPLES}, not {samples}")
    if path.stat().st_size > MAX_BYTES:
        raise ValueError(f"{path} is larger than {MAX_BYTES // 10**6} MB; cut it to one flight")
    if path.suffix.lower() == ".bag":
        from ball_trajectory.ros.bags import read_rows

        rows = read_rows(path, topic, frame)
    else:
        rows = _read_csv(path)
    flight = Flight.from_rows(str(path), rows)
    flight.check_units()
    flight = flight[:samples]
    flight.check_free_flight()
    return flight


def _read_csv(path: Path) -> np.ndarray:
    with path.open(encoding="utf-8-sig", errors="replace") as file:
        header_line, separator, names = _find_header(path, file)
        body = file.read()
    columns = [_column(path, names, name) for name in _COLUMNS]
    if separator != ",":
        body = body.replace(",", ".")
    if separator == " ":
        body = re.sub(r"(?m)^ +| +$", "", body)
    # NumPy reads a regular table several times faster; the loop takes the rest, and can name the line that is wrong.
    if body.strip():
        try:
            layout = [(f"column{index}", "f8" if index in columns else "U1") for index in range(len(names))]
            table = np.loadtxt(body.split("\n"), layout, delimiter=separator, quotechar='"', comments=None, ndmin=1)
            return np.column_stack([table[f"column{index}"] for index in columns])
        except ValueError:
            pass
    values = array("d")
    reader = csv.reader(io.StringIO(body), delimiter=separator, skipinitialspace=True)
    try:
        for cells in reader:
            if "".join(cells).strip() and not cells[0].startswith("#"):
                values.extend(_numbers(cells, columns, len(names)))
    except (ValueError, csv.Error) as error:
        raise ValueError(f"{path}, line {header_line + reader.line_num}: {error}") from None
    return np.reshape(values, (-1, 4))


def _find_header(path: Path, lines: Iterable[str]) -> tuple[int, str, list[str]]:
    """The header's line number, its separator, and its names without case or unit."""
    for number, line in zip(range(1, _HEADER_WITHIN_LINES + 1), lines, strict=False):
        for separator in _SEPARATORS:
            cells = next(
                csv.reader([line[:10_000].lstrip("# ").rstrip(" \n")], delimiter=separator, skipinitialspace=True), []
            )
            names = [re.sub(_UNIT, "", cell[:100].strip().lower()) for cell in cells]
            if all(any(re.fullmatch(pattern, name) for name in names) for pattern in _COLUMNS.values()):
                return number, separator, names
    raise ValueError(f"{path} has no header with the columns time, x, y and z; it must be UTF-8 CSV, or a .bag")


def _column(path: Path, names: list[str], wanted: str) -> int:
    matches = [index for index, name in enumerate(names) if re.fullmatch(_COLUMNS[wanted], name)]
    exact = [index for index in matches if names[index] == wanted]
    if len(exact or matches) > 1:
        raise ValueError(f"{path} has more than one column for {wanted}; keep one")
    return (exact or matches)[0]


def _numbers(cells: list[str], columns: list[int], width: int) -> list[float]:
    if len(cells) <= max(columns) or any(cells[width:]):
        raise ValueError(f"it has {len(cells)} values, but the header has {width} columns")
    numbers = []
    for name, column in zip(_COLUMNS, columns, strict=True):
        cell = cells[column].strip()
        try:
            numbers.append(
                np.nan if cell.lower() in _MISSING else float(cell.replace(",", ".").replace("\N{MINUS SIGN}", "-"))
            )
        except ValueError:
            raise ValueError(f"{name} is {cell!r:.40}, which is no number") from None
    return numbers
