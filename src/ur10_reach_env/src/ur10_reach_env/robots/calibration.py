"""The file that ur_calibration writes."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np

from rl_base.settings import read_settings_file

ENTRIES = ("shoulder", "upper_arm", "forearm", "wrist_1", "wrist_2", "wrist_3")
KEYS = ("x", "y", "z", "roll", "pitch", "yaw")


def read_calibration(source: Any) -> list[list[float]]:
    """Six rows of six numbers, from the file's path, from what stands under its `kinematics`, or from 36 numbers."""
    if isinstance(source, str | Path):
        path = Path(source).expanduser()
        if not path.is_file():
            raise ValueError(f"there is no file {path}")
        source = read_settings_file(path).get("kinematics")
        if not isinstance(source, Mapping):
            raise ValueError(f"{path} is no file of ur_calibration: it lacks the joints under 'kinematics'")
    if isinstance(source, Mapping):
        source = [[_number(source, entry, key) for key in KEYS] for entry in ENTRIES]
    try:
        numbers = np.array(source, dtype=float).reshape(6, 6)
    except (TypeError, ValueError):
        raise ValueError("must be the path of ur_calibration's file, or its 36 numbers") from None
    if not np.isfinite(numbers).all():
        raise ValueError("the calibration must be finite, but holds NaN or infinity")
    return numbers.tolist()


def _number(kinematics: Mapping[str, Any], entry: str, key: str) -> float:
    try:
        return float(kinematics[entry][key])
    except (KeyError, TypeError, ValueError):
        raise ValueError(f"the calibration has no number for {entry}.{key}") from None
