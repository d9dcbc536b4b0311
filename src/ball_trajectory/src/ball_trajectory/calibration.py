"""What the filter knows of a ball and its tracker before a throw, and the file that holds it."""

import json
from dataclasses import asdict, dataclass, field, fields
from pathlib import Path
from typing import Any, Self

from rl_base.files import atomic_write
from rl_base.formats import check_version

VERSION = 1


@dataclass(frozen=True)
class Calibration:
    """The defaults suit a level tracker and a ball between a baseball and a tennis ball.

    The bounds are checked in `load`. Predicting without a file then needs no pydantic, which is slow to import.
    """

    acceleration: tuple[float, float, float] = (0.0, 0.0, -9.81)
    """Gravity as the tracker sees it, in m/s²: a tracking frame is neither level nor to scale."""
    acceleration_spread: float = field(default=0.1, metadata={"ge": 0, "le": 10})
    """Its standard deviation between flights, and its drift in a second, in m/s²."""
    drag: float = field(default=0.0125, metadata={"ge": 0, "le": 1})
    """Deceleration over speed squared, per metre."""
    drag_spread: float = field(default=0.006, metadata={"gt": 0, "le": 1})
    """Its standard deviation between flights, per metre."""
    noise: float = field(default=0.002, metadata={"ge": 1e-5, "le": 1})
    """Standard deviation of a sample on each axis, in metres."""
    wobble: float = field(default=0.0, metadata={"ge": 0, "le": 1})
    """Standard deviation of the tracked point about the centre of a spinning ball, in metres."""
    wobble_hz: float = field(default=2.0, metadata={"gt": 0, "le": 100})
    """How fast that point circles."""

    def save(self, path: Path) -> None:
        with atomic_write(path) as file:
            file.write(json.dumps({"version": VERSION, **asdict(self)}, indent=2).encode() + b"\n")

    @classmethod
    def load(cls, path: Path) -> Self:
        from pydantic import Field, create_model

        from rl_base.settings import Settings, read_settings_file

        values = read_settings_file(path)
        check_version(path, values.pop("version", None), VERSION)
        keys: dict[str, Any] = {each.name: (each.type, Field(each.default, **each.metadata)) for each in fields(cls)}
        try:
            return cls(**dict(create_model(cls.__name__, __base__=Settings, **keys).parse(values)))
        except ValueError as error:
            raise ValueError(f"{path}: {error}") from None
