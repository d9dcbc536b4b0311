"""The units and up axes that trackers use, and which of them a flight shows."""

from collections.abc import Iterable
from typing import Literal, NamedTuple

import numpy as np

from ball_trajectory.free_fall import Arc

Unit = Literal["m", "cm", "mm", "in", "ft"]
TimeUnit = Literal["s", "ms", "us", "ns"]
Up = Literal["x", "y", "z", "-x", "-y", "-z"]

METRES: dict[Unit, float] = {"m": 1.0, "cm": 0.01, "mm": 0.001, "in": 0.0254, "ft": 0.3048}
SECONDS: dict[TimeUnit, float] = {"s": 1.0, "ms": 1e-3, "us": 1e-6, "ns": 1e-9}
WORDS = {
    "m": "metres",
    "cm": "centimetres",
    "mm": "millimetres",
    "in": "inches",
    "ft": "feet",
    "s": "seconds",
    "ms": "milliseconds",
    "us": "microseconds",
    "ns": "nanoseconds",
}
_X, _Y, _Z = np.eye(3)
TURNS: dict[Up, np.ndarray] = {
    "z": np.array([_X, _Y, _Z]),
    "y": np.array([_X, -_Z, _Y]),
    "x": np.array([-_Z, _Y, _X]),
    "-z": np.array([_X, -_Y, -_Z]),
    "-y": np.array([_X, _Z, -_Y]),
    "-x": np.array([_Z, _Y, -_X]),
}
"""The shortest turn that brings each axis up."""
_CLEARLY_MORE = 3


class Convention(NamedTuple):
    unit: Unit = "m"
    up: Up = "z"

    def to_standard(self, positions: np.ndarray) -> np.ndarray:
        """In metres, with z up."""
        return positions @ (METRES[self.unit] * TURNS[self.up].T)

    def falls(self, arcs: Arc) -> int:
        """How many of the arcs are a free fall, if they are in this convention."""
        return int(arcs.scaled(METRES[self.unit], TURNS[self.up]).falls_freely().sum())

    def corrected(self, arcs: Arc, units: Iterable[Unit] = METRES) -> "Convention":
        """This one, unless another in one of the units makes far more of the arcs a free fall."""
        best = max((Convention(unit, up) for unit in units for up in TURNS), key=lambda other: other.falls(arcs))
        return best if best.falls(arcs) > _CLEARLY_MORE * self.falls(arcs) else self

    def differences(self, assumed: "Convention") -> list[str]:
        unit = [f"its positions are in {WORDS[self.unit]}"] if self.unit != assumed.unit else []
        return unit + ([f"its {self.up} axis points up"] if self.up != assumed.up else [])
