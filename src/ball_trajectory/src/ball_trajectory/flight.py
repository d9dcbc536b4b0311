"""One recorded flight, and the checks that it is one: in seconds and metres, with z up."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from ball_trajectory.ballistics import GRAVITY, drag_per_unit
from ball_trajectory.prediction import FEWEST_SAMPLES, SAME_INSTANT_S

MAX_SPEED = 100.0
MAX_GAP_S = 1.0
_MAX_DRAG = 0.15  # a table-tennis ball has about 0.12 per metre
_TOLERANCE = 4.0  # m/s²
_CHECKED_SAMPLES = 400
_LOCAL_SPAN_S = 0.08
_UNITS = {
    "its positions are in millimetres; divide them by 1000": 1e3,
    "its positions are in centimetres; divide them by 100": 1e2,
    "its positions are in inches; convert them to metres": 1 / 0.0254,
    "its positions are in feet; convert them to metres": 1 / 0.3048,
    "it is in millimetres and milliseconds; divide all by 1000": 1e-3,
    "its times are in milliseconds; divide them by 1000": 1e-6,
    "its times are in microseconds; divide them by 1e6": 1e-12,
    "its times are in nanoseconds; divide them by 1e9": 1e-18,
}


def departure_from_free_fall(acceleration: np.ndarray, velocity: np.ndarray) -> np.ndarray:
    """The size of the acceleration that neither gravity nor any ball's drag explains."""
    extra, unit = acceleration - GRAVITY, drag_per_unit(velocity)
    drag = np.clip(np.vecdot(extra, unit) / (np.vecdot(unit, unit) + 1e-12), 0, _MAX_DRAG)
    return np.linalg.norm(extra - drag[..., None] * unit, axis=-1)


@dataclass(frozen=True)
class Flight:
    name: str
    times: np.ndarray
    """Rising, on the recording's clock."""
    positions: np.ndarray

    @classmethod
    def from_rows(cls, name: str, rows: np.ndarray) -> Self:
        """From rows of time, x, y and z, as recorded: some may be NaN, repeated or out of order."""
        known = np.abs(rows) < 1e30  # some trackers mark a lost ball with the largest float
        if known.any() and not known.any(axis=0).all():
            raise ValueError(f"{name} has no values for {('time', 'x', 'y', 'z')[known.any(axis=0).argmin()]}")
        rows = rows[known.all(axis=1)]
        steps = np.diff(rows[:, 0])
        back = np.flatnonzero(steps < 0)
        # After a late sample the clock is soon where it was; after a jump it stays behind.
        for index in back[back + 4 < len(rows)] if len(back) <= 3 else ():
            if index >= 3 and rows[index + 4, 0] < rows[index - 3, 0]:
                raise ValueError(
                    f"{name}: the clock jumps back from {rows[index, 0]} to {rows[index + 1, 0]}; keep one side of that"
                )
        rows = rows[np.argsort(rows[:, 0], kind="stable")]
        repeated = np.diff(rows[:, 0], prepend=-np.inf) < SAME_INSTANT_S / 10
        if (np.diff(rows[:, 1:], axis=0).any(axis=1) & repeated[1:]).sum() > len(rows) / 4:
            raise ValueError(
                f"{name} has many positions that share a time; record one ball, with more decimals of time"
            )
        rows = rows[~repeated]
        if len(rows) < FEWEST_SAMPLES:
            raise ValueError(f"{name} has {len(rows)} usable samples; a flight needs at least {FEWEST_SAMPLES}")
        return cls(name, rows[:, 0], rows[:, 1:])

    def __len__(self) -> int:
        return len(self.times)

    def __getitem__(self, samples: slice | np.ndarray) -> Self:
        return replace(self, times=self.times[samples], positions=self.positions[samples])

    def thinned(self, count: int) -> Self:
        """At most `count` samples, evenly picked, with the first and the last."""
        return self[np.linspace(0, len(self) - 1, min(count, len(self))).round().astype(int)]

    def _motion(self, lag: int) -> tuple[np.ndarray, np.ndarray]:
        """Acceleration and velocity from each three samples that are `lag` apart."""
        times = self.times[:, None]
        velocity = (self.positions[lag:] - self.positions[:-lag]) / (times[lag:] - times[:-lag])
        acceleration = 2 * (velocity[lag:] - velocity[:-lag]) / (times[2 * lag :] - times[: -2 * lag])
        return acceleration, (velocity[lag:] + velocity[:-lag]) / 2

    def _doubt(self, lag: int) -> float:
        """How far noise may move an acceleration of `_motion(lag)`."""
        roughness = np.linalg.norm(np.diff(self._motion(1)[0], axis=0), axis=-1)
        return 2 * float(np.median(roughness)) / lag**2 if len(roughness) else np.inf

    def check_units(self) -> None:
        """Raises if the way that the ball falls shows other units or another axis up."""
        flight = self.thinned(_CHECKED_SAMPLES)
        lag = max(len(flight) // 4, 1)
        acceleration, velocity = (np.median(each, axis=0) for each in flight._motion(lag))
        size, doubt = np.linalg.norm(acceleration), flight._doubt(lag)
        too_fast = np.linalg.norm(velocity) > MAX_SPEED
        if not too_fast and departure_from_free_fall(acceleration, velocity) < _TOLERANCE + doubt:
            return
        in_g = size / np.linalg.norm(GRAVITY)
        for cause, factor in _UNITS.items():
            if 0.7 < in_g / factor < 1.5 and size > doubt:
                raise ValueError(f"{self.name}: the ball falls at {size:.3g} m/s², so it seems that {cause}")
        if too_fast:
            raise ValueError(
                f"{self.name}: the ball is faster than {MAX_SPEED:g} m/s; are these millimetres, not metres?"
            )
        axis = np.abs(acceleration).argmax()
        up = ("-" if acceleration[axis] > 0 else "") + "xyz"[axis]
        if 0.7 < in_g < 1.5 and up != "z":
            raise ValueError(f"{self.name}: its {up} axis points up; turn the positions so that z does")

    def check_free_flight(self) -> None:
        """Raises unless this is one flight, with no hand, bounce or second throw in it."""
        self.check_units()
        advice = "cut the recording to one flight, in seconds and metres"
        gaps = np.diff(self.times)
        if gaps.max() > MAX_GAP_S:
            raise ValueError(f"{self.name} has a gap of {gaps.max():.3g} s after {self.times[gaps.argmax()]}; {advice}")
        flight = self.thinned(_CHECKED_SAMPLES)
        lag = int(np.clip(round(_LOCAL_SPAN_S / np.median(np.diff(flight.times))), 1, (len(flight) - 1) // 2))
        held = departure_from_free_fall(*flight._motion(lag)) > _TOLERANCE + flight._doubt(lag)
        # An outlier spoils single accelerations; a hand or a bounce spoils many in a row.
        run = min(max(lag, 6), len(held))
        starts = np.flatnonzero(np.convolve(held, np.ones(run), "valid") == run)
        if len(starts):
            time = flight.times[starts[0] + lag]
            raise ValueError(f"{self.name}: the ball is not in free flight near time {time:.3f}; {advice}")
