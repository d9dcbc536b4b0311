"""Finds the throws in an endless stream of ball positions, and predicts each."""

from collections import deque
from functools import partial

import numpy as np

from ball_trajectory.area import CATCHING_AREA, CatchingArea
from ball_trajectory.ballistics import GRAVITY
from ball_trajectory.calibration import Calibration
from ball_trajectory.drag_filter import LOST_AFTER_REJECTIONS, DragFilter
from ball_trajectory.flight import MAX_GAP_S, departure_from_free_fall
from ball_trajectory.prediction import MIN_SAMPLES, SAME_INSTANT_S, Prediction, Status, is_position
from ball_trajectory.predictors import PredictorName, make_predictor

_CLOCK_JUMP_S = 0.25  # a sample that is older by less came late
_SILENCE_S = 0.15  # after a silence or a leap, the ball has come into view anew
_LEAP_M = 1.0
_HISTORY_S = 0.4
_WINDOWS_S = (0.06, 0.16, _HISTORY_S)  # the noisier the tracker, the longer it takes to see a fall
_FALL_TOLERANCE = 2.5  # m/s²
_FALL_MAX_SIGMA = 0.8  # m/s²
_FALL_MIN_SAMPLES = 6
_ENTRY_SAMPLES = 4
_ENTRY_MIN_SPEED = 3.0
_ENTRY_MAX_MISFIT_M = 0.01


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
        self._referee: DragFilter | None = None  # tells which samples belong to the flight, if there is one
        self._recent: deque[np.ndarray] = deque()  # time, x, y, z
        self._in_view = 0  # samples since the ball came into view

    def update(self, time: float, position: np.ndarray) -> Prediction | None:
        """The target after this sample, as a batch of one; None if the sample is of no use."""
        if not (np.isfinite(time) and is_position(position) and self._remember(time, position)):
            return None
        if self._referee is None:
            self._start(self._flight_so_far())
        elif not self._follow(self._referee, time, position):
            if self._referee.rejections[0] < LOST_AFTER_REJECTIONS:
                return None
            self._end()
        elif self._clearly_held():
            self._end()
        return Prediction.none(Status.NOT_IN_FLIGHT) if self._referee is None else self.predictor.target()

    def _remember(self, time: float, position: np.ndarray) -> bool:
        if self._recent:
            dt = time - self._recent[-1][0]
            if -_CLOCK_JUMP_S < dt <= SAME_INSTANT_S:
                return False
            if not 0 < dt <= MAX_GAP_S:
                self._referee = None
            if not 0 < dt <= _SILENCE_S or np.linalg.norm(position - self._recent[-1][1:]) > _LEAP_M:
                self._recent.clear()
                self._in_view = 0
        self._recent.append(np.array([time, *position]))
        self._in_view += 1
        while self._recent[0][0] < time - _HISTORY_S:
            self._recent.popleft()
        return True

    def _start(self, samples: np.ndarray | None) -> None:
        if samples is None:
            return
        self.throws += 1
        self.predictor = self._make_predictor()
        self._referee = self.predictor if isinstance(self.predictor, DragFilter) else DragFilter()
        for sample in samples:
            self._follow(self._referee, sample[0], sample[1:])

    def _end(self) -> None:
        self._referee = None
        while len(self._recent) > LOST_AFTER_REJECTIONS:  # or the old flight would pass for the start of a new one
            self._recent.popleft()

    def _follow(self, referee: DragFilter, time: float, position: np.ndarray) -> bool:
        used = bool(referee.update(time, position[None])[0])
        if used and referee is not self.predictor:
            self.predictor.update(time, position[None])
        return used

    def _last(self, duration: float) -> np.ndarray:
        samples = np.array(self._recent)
        return samples[samples[:, 0] >= samples[-1, 0] - duration]

    def _flight_so_far(self) -> np.ndarray | None:
        """The samples of a flight that has just begun, if one has."""
        if min(self._in_view, len(self._recent)) >= _ENTRY_SAMPLES and self._in_view <= 2 * _ENTRY_SAMPLES:
            samples = np.array(self._recent)[-_ENTRY_SAMPLES:]
            if _enters_at_speed(samples):
                return samples
        for duration in _WINDOWS_S:
            samples = self._last(duration)
            departure, sigma = _fall(samples)
            if departure < _FALL_TOLERANCE and sigma < _FALL_MAX_SIGMA:
                return samples[len(samples) // 2 :]  # the first half may still hold the hand's last push
        return None

    def _clearly_held(self) -> bool:
        departure, sigma = _fall(self._last(_WINDOWS_S[1]))
        return departure > 2 * _FALL_TOLERANCE + 6 * sigma


def _enters_at_speed(samples: np.ndarray) -> bool:
    times = samples[:, 0] - samples[0, 0]
    without_gravity = samples[:, 1:] - GRAVITY * times[:, None] ** 2 / 2
    (velocity, _), squares, *_ = np.linalg.lstsq(np.vander(times, 2), without_gravity)
    return bool(np.linalg.norm(velocity) > _ENTRY_MIN_SPEED and squares.sum() < len(times) * _ENTRY_MAX_MISFIT_M**2)


def _fall(samples: np.ndarray) -> tuple[float, float]:
    """How far the samples' acceleration is from a free ball's, and its standard error."""
    if len(samples) < _FALL_MIN_SAMPLES:
        return 0.0, np.inf
    design = np.vander(samples[:, 0] - samples[:, 0].mean(), 3)
    solver = np.linalg.pinv(design)
    coefficients = solver @ samples[:, 1:]
    noise = np.linalg.norm(design @ coefficients - samples[:, 1:]) / np.sqrt(3 * (len(samples) - 3))
    departure = departure_from_free_fall(2 * coefficients[0], coefficients[1])
    return float(departure), float(2 * noise * np.linalg.norm(solver[0]))
