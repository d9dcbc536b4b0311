"""The units and up axes that trackers use, and which of them a flight shows."""

from collections.abc import Iterable
from dataclasses import replace
from typing import Literal, NamedTuple

import numpy as np

from ball_trajectory.flight import Flight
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
    time_unit: TimeUnit = "s"

    def to_standard(self, flight: Flight) -> Flight:
        """In seconds and metres, with z up."""
        positions = flight.positions @ (METRES[self.unit] * TURNS[self.up].T)
        return replace(flight, times=flight.times * SECONDS[self.time_unit], positions=positions)

    def falls(self, arcs: Arc) -> int:
        """How many of the arcs are a free fall, if they are in this convention."""
        return int(arcs.scaled(METRES[self.unit], TURNS[self.up]).falls_freely().sum())

    def corrected(self, arcs: Arc, units: Iterable[Unit] = METRES) -> "Convention":
        """This one, unless another in one of the units makes far more of the arcs a free fall."""
        others = (self._replace(unit=unit, up=up) for unit in units for up in TURNS)
        best = max(others, key=lambda other: other.falls(arcs))
        return best if best.falls(arcs) > _CLEARLY_MORE * self.falls(arcs) else self

    def differences(self, assumed: "Convention") -> dict[str, str]:
        """In words, each under the option that would say so."""
        said = (
            (f"--unit={self.unit}", f"its positions are in {WORDS[self.unit]}"),
            (f"--up={self.up}", f"its {self.up} axis points up"),
            (f"--time-unit={self.time_unit}", f"its times are in {WORDS[self.time_unit]}"),
        )
        return dict(each for each, own, other in zip(said, self, assumed, strict=True) if own != other)
