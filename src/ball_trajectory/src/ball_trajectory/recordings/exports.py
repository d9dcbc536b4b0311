"""The headers that trackers and tools write: Motive, Vicon, Qualisys, TRC and rostopic."""

import re
from collections.abc import Iterator, Sequence

from ball_trajectory.conventions import METRES, Unit
from ball_trajectory.recordings.headers import MISSING, NUMBER, Layout, Rows, cell_at, split, stated_unit
from ball_trajectory.recordings.reading import candidates, listed

_MOTIVE_UNITS: dict[str, Unit] = {"Meters": "m", "Centimeters": "cm", "Millimeters": "mm"}
_VICON_POSITIONS = ("Trajectories", "Objects")
_VICON_SECTIONS = (*_VICON_POSITIONS, "Devices", "Events", "Joints", "Model Outputs", "Segments")
_VICON_TITLE = re.compile(f'^"?({"|".join(_VICON_SECTIONS)})', re.MULTILINE)


def export_layout(rows: Rows, separator: str, lines: Iterator[str], wanted: str | None) -> Layout | None:
    """From a file's first rows and all its lines; None if it is no such export, or has another separator."""
    # A line that does not split at this separator proves nothing.
    keys = {cells[0] for cells in rows if len(cells) > 1}
    if "Format Version" in keys:
        return _motive(rows, separator, wanted)
    if "NO_OF_FRAMES" in keys:
        return _qualisys(rows, separator, wanted)
    if "DataRate" in keys:
        return _trc(rows, separator, wanted)
    if "%time" in keys:
        return _rostopic(rows, separator, wanted)
    if "Frame" in keys and any(cells[0] in _VICON_SECTIONS for cells in rows):
        return _vicon(lines, separator, wanted)
    return None


def _row(rows: Rows, key: str) -> int:
    for number, cells in enumerate(rows):
        if cells[0] == key:
            return number
    raise ValueError(f"its header lacks the line '{key}'; export it with the whole header, or give --columns")


def _positive(name: str, text: str) -> float:
    if not NUMBER.fullmatch(text) or not 0 < (number := float(text.replace(",", "."))) < 1e12:
        raise ValueError(f"its {name} is {text!r:.40}, which is no positive number")
    return number


def _columns(bodies: Sequence[tuple[str, int]], wanted: str | None) -> dict[str, range]:
    """From each body's name and first column."""
    chosen = candidates([name for name, _ in bodies], wanted)
    return {name: range(bodies[index][1], bodies[index][1] + 3) for name, index in chosen.items()}


def _motive(rows: Rows, separator: str, wanted: str | None) -> Layout:
    first, last = _row(rows, "Format Version"), _row(rows, "Frame")
    unit = dict(zip(rows[first][::2], rows[first][1::2], strict=False)).get("Length Units", "Meters")
    if unit not in _MOTIVE_UNITS:
        raise ValueError(f"its Length Units are {unit!r:.40}, and none of {listed(_MOTIVE_UNITS)}")
    # Format 1.21 does not label these lines, so they go by their order.
    labels = [cells for cells in rows[first + 1 : last] if any(cells[2:])]
    if len(labels) < 3:
        raise ValueError("its header lacks the bodies' types or names; export it with the whole header")
    types, names, *_, measures = labels
    bodies = [
        (cell_at(names, column), column)
        for column, axis in enumerate(rows[last])
        if axis == "X" and cell_at(measures, column) == "Position"
    ]
    if wanted is None:  # A rigid body's own markers, such as Ball:Marker1 or Ball_1, are no other bodies.
        rigid = {body for body in bodies if cell_at(types, body[1]) == "Rigid Body"}
        own = tuple(name + joint for name, _ in rigid for joint in ":_")
        bodies = [body for body in bodies if body in rigid or not body[0].startswith(own)]
    return Layout(separator, last + 1, 1, _columns(bodies, wanted), _MOTIVE_UNITS[unit], up="y")


def _vicon(lines: Iterator[str], separator: str, wanted: str | None) -> Layout:
    for number, line in enumerate(lines, 1):
        if line.lstrip('"').startswith(_VICON_POSITIONS):
            rate, names, axes, units = (split(next(lines, ""), separator) for _ in range(4))
            # A name stands over a body's first column, which for an object is a rotation's.
            starts = [column for column, axis in enumerate(axes) if axis in ("X", "TX")]
            bodies = _columns([(next(filter(None, names[column::-1]), ""), column) for column in starts], wanted)
            unit = stated_unit((cell_at(units, columns[0]) for columns in bodies.values()), METRES, "mm")
            frame_rate = _positive("frame rate", rate[0])
            return Layout(separator, number + 4, 0, bodies, unit, frame_rate=frame_rate, ends_at=_VICON_TITLE)
    raise ValueError("this Vicon export has no section Trajectories; export the markers too")


def _qualisys(rows: Rows, separator: str, wanted: str | None) -> Layout:
    def fact(key: str) -> float:
        return _positive(key, cell_at(rows[_row(rows, key)], 1))

    first = next((number for number, cells in enumerate(rows) if _is_frame(cells)), len(rows))
    for names in (cells for cells in rows[:first] if cells[0] != "MARKER_NAMES"):
        if bodies := [(name[:-1].strip(), column) for column, name in enumerate(names) if name.split()[-1:] == ["X"]]:
            time = names.index("Time") if "Time" in names else None
            break
    else:
        names, count = rows[_row(rows, "MARKER_NAMES")], int(fact("NO_OF_MARKERS"))
        start = _qualisys_start([*rows, []][first], count)
        bodies = [(cell_at(names, marker + 1), start + 3 * marker) for marker in range(count)]
        time = 1 if start else None
    if time is not None:
        return Layout(separator, first, time, _columns(bodies, wanted), "mm")
    rate, frames = fact("FREQUENCY"), int(fact("NO_OF_FRAMES"))
    return Layout(separator, first, None, _columns(bodies, wanted), "mm", frame_rate=rate, frames=frames)


def _is_frame(cells: list[str]) -> bool:
    return bool(NUMBER.fullmatch(next((cell for cell in cells if cell.lower() not in MISSING), "")))


def _qualisys_start(frame: list[str], markers: int) -> int:
    """The first marker's column: 2 if the frame's number and time stand before it. A row may end with a separator."""
    for start in (0, 2):
        if len(frame) >= start + 3 * markers and frame[start + 3 * markers :] in ([], [""]):
            return start
    raise ValueError(
        f"its first frame has {len(frame)} values, which do not fit NO_OF_MARKERS {markers}; export it with the "
        "column header, or give --columns"
    )


def _trc(rows: Rows, separator: str, wanted: str | None) -> Layout:
    number = _row(rows, "Frame#")
    # Some writers pad the values, so that they do not stand under their names.
    unit = stated_unit((cell.lower() for cells in rows[_row(rows, "DataRate") : number] for cell in cells), METRES)
    last = next((at for at in range(number + 1, len(rows)) if any(rows[at])), number)
    count = sum(axis.upper().startswith("X") for axis in rows[last])
    # A name stands over its marker's X, unless the writer has left out the empty cells.
    names = rows[number][2:] if any(rows[number][3::3]) else rows[number][2::3]
    bodies = [(cell_at(names, marker), 2 + 3 * marker) for marker in range(count)]
    return Layout(separator, last + 1, 1, _columns(bodies, wanted), unit)


def _rostopic(rows: Rows, separator: str, wanted: str | None) -> Layout:
    number = _row(rows, "%time")
    names, first_row = [*rows, []][number : number + 2]
    bodies = [
        (name.removesuffix(".x"), column)
        for column, name in enumerate(names)
        if re.search(r"(field|point|position|translation)\.x$", name)
    ]
    columns = _columns(bodies, wanted)
    start = min(each.start for each in columns.values())
    stamps = [column for column, name in enumerate(names[:start]) if name.endswith("header.stamp")]
    # %time is when a message arrived, which must do where the sender gave no stamp.
    time = stamps[-1] if stamps and cell_at(first_row, stamps[-1]) != "0" else 0
    return Layout(separator, number + 1, time, columns, time_unit="ns")
