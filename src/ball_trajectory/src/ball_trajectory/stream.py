"""Finds the throws in an endless stream of ball positions, and predicts each."""

from collections import deque
from functools import partial

import numpy as np

from ball_trajectory.area import CATCHING_AREA, CatchingArea
from ball_trajectory.ball_filter import BallFilter
from ball_trajectory.calibration import Calibration
from ball_trajectory.flight import MAX_GAP_S
from ball_trajectory.free_fall import (
    ENTRY_SAMPLES,
    LEAP_M,
    MIN_WINDOW_SAMPLES,
    SILENCE_S,
    WINDOWS_S,
    Arc,
    enters_at_speed,
)
from ball_trajectory.prediction import (
    LOST_AFTER_REJECTIONS,
    MIN_SAMPLES,
    SAME_INSTANT_S,
    Prediction,
    Status,
    is_position,
)
from ball_trajectory.predictors import PredictorName, make_predictor

_CLOCK_JUMP_S = 0.25  # a sample that is older by less came late
_HELD_WINDOW_S = 0.16


class BallStream:
    """A throw starts when the ball comes into view at speed or is seen to fall freely, and ends with its fall."""

    def __init__(
        self,
        predictor: PredictorName = "filter",
        area: CatchingArea = CATCHING_AREA,
        min_samples: int = MIN_SAMPLES,
        calibration: Calibration | None = None,
    ) -> None:
        self._make_predictor = partial(
            make_predictor, predictor, area=area, min_samples=min_samples, calibration=calibration
        )
        self.predictor = self._make_predictor()
        self.throws = 0
        """How many have begun."""
        self._gate: BallFilter | None = None  # tells which samples belong to the flight, if there is one
        self._recent: deque[np.ndarray] = deque()  # time, x, y, z
        self._in_view = 0  # samples since the ball came into view

    def update(self, time: float, position: np.ndarray) -> Prediction | None:
        """The target after this sample, as a batch of one; None if the sample is of no use."""
        if not (np.isfinite(time) and is_position(position) and self._remember(time, position)):
            return None
        if self._gate is None:
            self._start(self._flight_so_far())
        elif not self._follow(self._gate, time, position):
            if self._gate.rejections[0] < LOST_AFTER_REJECTIONS:
                return None
            self._end()
        elif self._clearly_held():
            self._end()
        return Prediction.none(Status.NOT_IN_FLIGHT) if self._gate is None else self.predictor.target()

    def _remember(self, time: float, position: np.ndarray) -> bool:
        if self._recent:
            dt = time - self._recent[-1][0]
            if -_CLOCK_JUMP_S < dt <= SAME_INSTANT_S:
                return False
            if not 0 < dt <= MAX_GAP_S:
                self._gate = None
            if not 0 < dt <= SILENCE_S or np.linalg.norm(position - self._recent[-1][1:]) > LEAP_M:
                self._recent.clear()
                self._in_view = 0
        self._recent.append(np.array([time, *position]))
        self._in_view += 1
        while self._recent[0][0] < time - WINDOWS_S[-1]:
            self._recent.popleft()
        return True

    def _start(self, samples: np.ndarray | None) -> None:
        if samples is None:
            return
        self.throws += 1
        self.predictor = self._make_predictor()
        self._gate = self.predictor if isinstance(self.predictor, BallFilter) else BallFilter()
        for sample in samples:
            self._follow(self._gate, sample[0], sample[1:])

    def _end(self) -> None:
        self._gate = None
        while len(self._recent) > LOST_AFTER_REJECTIONS:  # or the old flight would pass for the start of a new one
            self._recent.popleft()

    def _follow(self, gate: BallFilter, time: float, position: np.ndarray) -> bool:
        used = bool(gate.update(time, position[None])[0]) and not gate.rejections[0]
        if used and gate is not self.predictor:
            self.predictor.update(time, position[None])
        return used

    def _last(self, duration: float) -> np.ndarray:
        samples = np.array(self._recent)
        return samples[samples[:, 0] >= samples[-1, 0] - duration]

    def _flight_so_far(self) -> np.ndarray | None:
        """The samples of a flight that has just begun, if one has."""
        if min(self._in_view, len(self._recent)) >= ENTRY_SAMPLES and self._in_view <= 2 * ENTRY_SAMPLES:
            samples = np.array(self._recent)[-ENTRY_SAMPLES:]
            if enters_at_speed(samples[:, 0], samples[:, 1:]):
                return samples
        for duration in WINDOWS_S:
            samples = self._last(duration)
            if len(samples) >= MIN_WINDOW_SAMPLES and Arc.through(samples[:, 0], samples[:, 1:]).falls_freely():
                return samples[len(samples) // 2 :]  # the first half may still hold the hand's last push
        return None

    def _clearly_held(self) -> bool:
        samples = self._last(_HELD_WINDOW_S)
        return len(samples) >= MIN_WINDOW_SAMPLES and bool(Arc.through(samples[:, 0], samples[:, 1:]).clearly_held())
