"""A batch of throws: the true flights, and what a tracker sees of them. Time is zero when a ball is thrown."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from ball_trajectory.area import CATCHING_AREA, CatchingArea
from ball_trajectory.ballistics import descent_time

SAMPLE_PERIOD_S = 0.01
DEPTH_M = 0.1
"""How far below the catching plane a flight ends."""
PER_THROW = ("samples", "path", "arrival_time", "end_time")


@dataclass(frozen=True)
class Throws:
    sample_times: np.ndarray
    """(T,), shared by all throws."""
    samples: np.ndarray
    """(count, T, 3), in base_link; NaN where the tracker has none."""
    path: np.ndarray
    """(count, K, 3): the true ball every SAMPLE_PERIOD_S, until after its end."""
    arrival_time: np.ndarray
    """(count,): when the ball comes down through the plane; NaN for a recorded one that never does."""
    end_time: np.ndarray
    """(count,)."""
    area: CatchingArea = CATCHING_AREA
    """The plane, and the part of it that the arm serves."""

    def __len__(self) -> int:
        return len(self.path)

    def __getitem__(self, throws: slice | np.ndarray) -> Self:
        return replace(self, **{name: getattr(self, name)[throws] for name in PER_THROW})

    @property
    def intercept(self) -> np.ndarray:
        """(count, 3): where the ball is at its arrival time."""
        return self.position(self.arrival_time) * [1, 1, 0] + [0, 0, self.area.plane_z]

    def position(self, time: float | np.ndarray) -> np.ndarray:
        """The true balls (..., count, 3) at a time, or at times (..., count). A ball stays where its flight ends."""
        steps = np.clip(time, 0, self.end_time) / SAMPLE_PERIOD_S
        nearest = np.clip(np.rint(np.nan_to_num(steps)).astype(int), 1, self.path.shape[1] - 2)
        at, slope, curve = _parabola(self.path, nearest)
        offset = (steps - nearest)[..., None]
        return at + offset * (slope + offset / 2 * curve)


def crossing_time(path: np.ndarray, plane_z: float) -> np.ndarray:
    """When each path first comes down through a plane; NaN if it does not."""
    above = path[:, :-1, 2] > plane_z
    crosses = above[:, :-1] & ~above[:, 1:]
    index = crosses.argmax(axis=1) + 1
    at, slope, curve = (each[:, 2] for each in _parabola(path, index))
    # Noise can bend three recorded samples upwards.
    offset = descent_time(at - plane_z, slope, np.minimum(curve, -1e-9))
    return np.where(crosses.any(axis=1), (index + offset) * SAMPLE_PERIOD_S, np.nan)


def _parabola(path: np.ndarray, index: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Value, first and second difference of each path at an index."""
    before, at, after = (path[np.arange(len(path)), index + shift] for shift in (-1, 0, 1))
    return at, (after - before) / 2, after - 2 * at + before
