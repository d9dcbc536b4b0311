"""The samples of one ball: a flight, or a whole recording."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np

from ball_trajectory.free_fall import Arc
from ball_trajectory.prediction import FEWEST_SAMPLES, SAME_INSTANT_S

MAX_GAP_S = 1.0


@dataclass(frozen=True)
class Flight:
    name: str
    times: np.ndarray
    """Rising, on the recording's clock."""
    positions: np.ndarray
    body: str = ""
    """The ball's name in the recording, if it has one."""

    @classmethod
    def from_rows(cls, name: str, rows: np.ndarray, body: str = "") -> Self:
        """From rows of time, x, y and z, as recorded: some may be NaN, repeated or out of order."""
        known = np.abs(rows) < 1e30  # some trackers mark a lost ball with the largest float
        if known.any() and not known.any(axis=0).all():
            raise ValueError(f"{name} has no values for {('time', 'x', 'y', 'z')[known.any(axis=0).argmin()]}")
        rows = rows[known.all(axis=1) & rows[:, 1:].any(axis=1)]  # and others with 0, 0, 0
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
        return cls(name, rows[:, 0], rows[:, 1:], body)

    def __len__(self) -> int:
        return len(self.times)

    @property
    def duration(self) -> float:
        return float(self.times[-1] - self.times[0])

    @cached_property
    def period(self) -> float:
        """The usual time between samples, taken over several, as stamps may come in bursts."""
        lag = min(6, len(self) - 1)
        return float(np.median(self.times[lag:] - self.times[:-lag])) / lag

    def __getitem__(self, samples: slice | np.ndarray) -> Self:
        return replace(self, times=self.times[samples], positions=self.positions[samples])

    def arcs(self, windows: slice | np.ndarray = slice(None)) -> Arc:
        """The parabola through each window, which is a row of indices. By default the one through all samples."""
        return Arc.through(self.times[windows], self.positions[windows])

    def thinned(self, count: int) -> Self:
        """At most `count` samples, evenly picked, with the first and the last."""
        return self if len(self) <= count else self[evenly(np.array([len(self)]), count)[0][0]]

    def between(self, start: float, end: float) -> Self:
        return self[np.searchsorted(self.times, start) : np.searchsorted(self.times, end, "right")]


def evenly(counts: np.ndarray, most: int) -> tuple[np.ndarray, np.ndarray]:
    """At most so many evenly picked indices below each count, with the first and the last; and which are no padding."""
    steps, sizes = np.arange(min(counts.max(), most)), np.minimum(counts, most)[:, None]
    indices = np.minimum(steps, sizes - 1) * (counts[:, None] - 1) / np.maximum(sizes - 1, 1)
    return indices.round().astype(int), steps < sizes


def stacked(flights: Sequence[Flight]) -> tuple[np.ndarray, np.ndarray]:
    """Times (count, T) and positions (count, T, 3), as a predictor is fed: NaN after a flight's end."""
    times = np.full((len(flights), max(map(len, flights))), np.nan)
    positions = np.full((*times.shape, 3), np.nan)
    for row, flight in enumerate(flights):
        times[row, : len(flight)], positions[row, : len(flight)] = flight.times, flight.positions
    return times, positions
