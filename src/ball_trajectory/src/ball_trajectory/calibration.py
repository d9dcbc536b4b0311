"""What the filter knows of a ball and its tracker before a throw, and the file that holds it."""

import json
from pathlib import Path
from typing import Self

from pydantic import Field

from rl_training.files import atomic_write
from rl_training.formats import check_version
from rl_training.settings import Settings, read_settings_file

VERSION = 1


class Calibration(Settings):
    """The defaults suit a level tracker and a ball between a baseball and a tennis ball."""

    acceleration: tuple[float, float, float] = (0.0, 0.0, -9.81)
    """Gravity as the tracker sees it, in m/s²: a tracking frame is neither level nor to scale."""
    acceleration_spread: float = Field(default=0.1, ge=0, le=10)
    """Its standard deviation between flights, and its drift in a second, in m/s²."""
    drag: float = Field(default=0.0125, ge=0, le=1)
    """Deceleration over speed squared, per metre."""
    drag_spread: float = Field(default=0.006, gt=0, le=1)
    """Its standard deviation between flights, per metre."""
    noise: float = Field(default=0.002, ge=1e-5, le=1)
    """Standard deviation of a sample on each axis, in metres."""
    wobble: float = Field(default=0.0, ge=0, le=1)
    """Standard deviation of the tracked point about the centre of a spinning ball, in metres."""
    wobble_hz: float = Field(default=2.0, gt=0, le=100)
    """How fast that point circles."""

    def save(self, path: Path) -> None:
        with atomic_write(path) as file:
            file.write(json.dumps({"version": VERSION, **self.model_dump()}, indent=2).encode() + b"\n")

    @classmethod
    def load(cls, path: Path) -> Self:
        values = read_settings_file(path)
        check_version(path, values.pop("version", None), VERSION)
        try:
            return cls.parse(values)
        except ValueError as error:
            raise ValueError(f"{path}: {error}") from None
