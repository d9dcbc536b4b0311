"""Reads the markers of a C3D file."""

import warnings
from pathlib import Path

import c3d
import numpy as np

from ball_trajectory.conventions import METRES
from ball_trajectory.recordings.headers import cell_at, stated_unit
from ball_trajectory.recordings.reading import Reading, Recording, candidates, check_size


def read_c3d(path: Path, reading: Reading) -> Recording:
    """With z up: the file's Y_SCREEN is no guide, as Qualisys writes -Z there."""
    if reading.columns:
        raise ValueError("a C3D file has no columns; choose the ball with --body")
    # The library warns of whatever a file lacks, such as analog channels.
    with path.open("rb") as file, warnings.catch_warnings(action="ignore"):
        try:
            reader = c3d.Reader(file)
            labels, units = (_strings(reader, f"POINT:{name}") for name in ("LABELS", "UNITS"))
            count, rate, promised = int(reader.point_used), float(reader.point_rate), int(reader.frame_count)
        except Exception as error:  # Damage surfaces as whatever the parser then raises.
            raise _unreadable(error) from None
        markers = candidates([cell_at(labels, index) for index in range(count)], reading.body)
        check_size(path, markers)
        if not 0 < rate < np.inf:
            raise ValueError(f"its frame rate is {rate:g}, which is no positive number")
        try:
            indices = list(markers.values())
            points = np.array([frame[indices] for _, frame, _ in reader.read_frames(copy=False)])
        except Exception as error:
            raise _unreadable(error) from None
    # The library counts one too many in a file whose frames are numbered from 0.
    if len(points) < max(promised - 1, 1):
        raise ValueError(f"only {len(points):,} of its {promised:,} frames can be read; copy or export it again")
    times = (int(reader.first_frame) - 1 + np.arange(len(points))) / rate
    positions = np.where(points[..., 3:4] < 0, np.nan, points[..., :3])  # A negative residual marks a lost marker.
    bodies = {name: np.column_stack([times, positions[:, at]]) for at, name in enumerate(markers)}
    return Recording(bodies, stated_unit(map(str.lower, units), METRES))


def _strings(reader: c3d.Reader, name: str) -> list[str]:
    parameter = reader.get(name)
    return [] if parameter is None else [text.strip(" \0") for text in parameter.string_array.ravel().tolist()]


def _unreadable(error: Exception) -> ValueError:
    return ValueError(f"it is no readable C3D file ({' '.join(str(error).split())[:200]}); copy or export it again")
