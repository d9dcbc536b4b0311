"""What every predictor does, and the gate between its estimate and an arm."""

from abc import ABC, abstractmethod
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from ball_trajectory.area import CATCHING_AREA, CatchingArea
from ball_trajectory.ballistics import BallState
from rl_base.tables import TextEnum

MIN_SAMPLES = 5
FEWEST_SAMPLES = 3
MAX_UNCERTAINTY_M = 0.15
REACH_MARGIN_M = 0.1
MAX_COORDINATE_M = 1e4
SAME_INSTANT_S = 1e-6
MAX_JITTER_S = 0.006
"""The largest standard deviation of a stamp that is taken for jitter."""
OUTLIER_CHI2 = 30.0  # of three axes: one good sample in a million is beyond it
NEVER_OUTLIER_M = 0.005
LOST_AFTER_REJECTIONS = 3


class Status(TextEnum):
    OK = 0
    TOO_FEW_SAMPLES = 1
    NEVER_CROSSES = 2
    TOO_UNCERTAIN = 3
    OUT_OF_REACH = 4
    ALREADY_CROSSED = 5
    NOT_IN_FLIGHT = 6


@dataclass(frozen=True)
class Prediction:
    """Where and when each ball comes down through the plane. Both are NaN unless its status is OK."""

    point: np.ndarray
    time: np.ndarray
    uncertainty: np.ndarray
    """The root of the expected squared miss, in metres."""
    status: np.ndarray

    @classmethod
    def none(cls, status: Status) -> Self:
        """For one ball."""
        return cls(np.full((1, 3), np.nan), np.full(1, np.nan), np.full(1, np.nan), np.full(1, status))

    @property
    def ok(self) -> np.ndarray:
        return self.status == Status.OK

    def refuse(self, balls: np.ndarray, status: Status) -> Self:
        """Withdraws the prediction for the balls in a mask. An earlier reason stands."""
        return replace(
            self,
            point=np.where(balls[:, None], np.nan, self.point),
            time=np.where(balls, np.nan, self.time),
            status=np.where(balls & self.ok, status, self.status),
        )


def is_position(positions: np.ndarray) -> np.ndarray:
    """False for NaN, infinity, and the zeros or huge numbers with which some trackers mark a lost ball."""
    squared = np.einsum("...i,...i", positions, positions)
    return (squared > 0) & (squared < MAX_COORDINATE_M**2)


def in_reach(points: np.ndarray, area: CatchingArea = CATCHING_AREA) -> np.ndarray:
    """With a margin, as an early estimate of a ball on the area's edge falls on either side of it."""
    near = np.linalg.norm(points, axis=-1) <= area.outer_radius + REACH_MARGIN_M
    return near & area.contains(points, REACH_MARGIN_M)


class Predictor(ABC):
    """Follows `count` balls, each through one flight."""

    def __init__(self, count: int, area: CatchingArea = CATCHING_AREA, min_samples: int = MIN_SAMPLES) -> None:
        if min_samples < FEWEST_SAMPLES:
            raise ValueError(f"min_samples must be at least {FEWEST_SAMPLES}, not {min_samples}")
        if not abs(area.plane_z) < MAX_COORDINATE_M:
            raise ValueError(f"plane_z must be a height in metres, not {area.plane_z}")
        self.area = area
        self.min_samples = min_samples
        self.samples = np.zeros(count, dtype=int)
        """How many samples of each ball were used."""
        self.time = np.full(count, -np.inf)
        """The time of each ball's latest sample."""

    def update(self, time: float | np.ndarray, positions: np.ndarray) -> np.ndarray:
        """Takes one sample (count, 3) of each ball, and tells which were used. NaN and old samples never are."""
        return self._take(time, positions)

    def _take(self, time: float | np.ndarray, positions: np.ndarray) -> np.ndarray:
        fresh = is_position(positions) & np.isfinite(time) & (time > self.time + SAME_INSTANT_S)
        dt = np.subtract(time, self.time, out=np.zeros_like(self.time), where=fresh & (self.time > -np.inf))
        self.time = np.where(fresh, time, self.time)
        return self._absorb(dt, np.where(fresh[:, None], positions, 0.0), fresh)

    def feed(self, times: np.ndarray, positions: np.ndarray) -> Self:
        """Takes many samples: times (T,) or (count, T), and positions (count, T, 3)."""
        for index in range(positions.shape[1]):
            self._take(times[..., index], positions[:, index])
        return self

    def predict(self) -> Prediction:
        """The best estimate, however poor or far away. An arm is given `target()` instead."""
        return self._estimate()

    def _estimate(self) -> Prediction:
        duration, point, uncertainty = self._crossing()
        point[:, 2] = self.area.plane_z
        prediction = Prediction(point, self.time + duration, uncertainty, np.full(len(point), Status.OK))
        prediction = prediction.refuse(self.samples < self.min_samples, Status.TOO_FEW_SAMPLES)
        return prediction.refuse(~(np.isfinite(duration) & is_position(point)), Status.NEVER_CROSSES)

    def target(self) -> Prediction:
        """The estimate where it is still ahead, can be trusted, and is within reach."""
        estimate = self._estimate()
        return (
            estimate.refuse(estimate.time < self.time, Status.ALREADY_CROSSED)
            .refuse(~(estimate.uncertainty <= MAX_UNCERTAINTY_M), Status.TOO_UNCERTAIN)
            .refuse(~in_reach(estimate.point, self.area), Status.OUT_OF_REACH)
        )

    def ahead(self, durations: np.ndarray) -> np.ndarray:
        """Positions (..., count, 3) at `durations` (..., count) after the latest sample."""
        return self.state().after(durations).position

    @abstractmethod
    def state(self) -> BallState:
        """Of each ball at its `time`. It means nothing until the ball has `min_samples`."""

    @abstractmethod
    def _absorb(self, dt: np.ndarray, positions: np.ndarray, fresh: np.ndarray) -> np.ndarray:
        """Moves on by `dt`, takes the fresh positions, counts them in `samples`, and tells which it used."""

    @abstractmethod
    def _crossing(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Time from the latest sample to the plane, the point there, and its uncertainty."""


def miss_on_plane(variance: np.ndarray, velocity: np.ndarray) -> np.ndarray:
    """The uncertainty of a crossing, from each axis's variance: a ball that is too high also flies too far."""
    slope_squared = (velocity[:, :2] ** 2).sum(axis=-1) / velocity[:, 2] ** 2
    return np.sqrt(np.abs(variance[:, 0] + variance[:, 1] + slope_squared * variance[:, 2]))
