"""The predictor `filter`: the quick Kalman filter, and a fit of the whole flight where its assumptions fail."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from ball_trajectory.area import CATCHING_AREA, CatchingArea
from ball_trajectory.ballistics import BallState
from ball_trajectory.calibration import Calibration
from ball_trajectory.drag_filter import DragFilter
from ball_trajectory.flight import evenly
from ball_trajectory.flight_fit import ANY_BALL, USUAL_BALL, FlightFit, fit_flights
from ball_trajectory.prediction import MIN_SAMPLES, Prediction, Predictor

_MAX_FITTED_SAMPLES = 150
_BATCH = 500


class _Sample(NamedTuple):
    time: np.ndarray
    positions: np.ndarray
    fresh: np.ndarray
    used_by_kalman: np.ndarray


class _Refit(NamedTuple):
    balls: np.ndarray
    fit: FlightFit
    rejections: np.ndarray


class BallFilter(Predictor):
    def __init__(
        self,
        count: int = 1,
        area: CatchingArea = CATCHING_AREA,
        min_samples: int = MIN_SAMPLES,
        calibration: Calibration | None = None,
    ) -> None:
        super().__init__(count, area, min_samples)
        self._calibrated, self._prior = calibration is not None, calibration or Calibration()
        self.kalman = DragFilter(count, self._prior)
        self._history: list[_Sample] = []
        self._refit: _Refit | None = None
        self._up_to_date = True

    @property
    def rejections(self) -> np.ndarray:
        """How many of each ball's latest samples in a row were outliers."""
        rejections = self.kalman.rejections.copy()
        if refit := self._refit_doubtful():
            rejections[refit.balls] = refit.rejections
        return rejections

    @property
    def used_by_kalman(self) -> np.ndarray:
        """(count, T), for all samples so far."""
        return np.stack([sample.used_by_kalman for sample in self._history], axis=1)

    def update(self, time: float | np.ndarray, positions: np.ndarray) -> np.ndarray:
        used, fresh = super().update(time, positions), self._history[-1].fresh
        return fresh & (self.rejections == 0) if (fresh & ~used).any() else used

    def predict(self) -> Prediction:
        """Without a calibration, the uncertainty allows for a light ball until the flight has ruled one out.

        That takes a fit of every flight, so it is much slower than `target()`, which expects the usual ball.
        """
        estimate = super().predict()
        if self._calibrated:
            return estimate
        uncertainty, known = estimate.uncertainty.copy(), np.flatnonzero(estimate.ok)
        for balls in (known[at : at + _BATCH] for at in range(0, len(known), _BATCH)):
            fit = self._fit(balls, *self._flights(balls), ANY_BALL)
            _, point, spread = fit.crossing(self.area.plane_z, self._prior.acceleration_spread)
            apart = np.linalg.norm(point - estimate.point[balls], axis=-1)
            uncertainty[balls] = np.fmax(uncertainty[balls], np.hypot(spread, apart))
        return replace(estimate, uncertainty=uncertainty)

    def state(self) -> BallState:
        state = self.kalman.state()
        if refit := self._refit_doubtful():
            for values, better in zip(state, refit.fit.state(), strict=True):
                values[refit.balls] = better
        return state

    def _absorb(self, dt: np.ndarray, positions: np.ndarray, fresh: np.ndarray) -> np.ndarray:
        used = self.kalman.absorb(dt, positions, fresh)
        self._history.append(_Sample(self.time, positions, fresh, used))
        self.samples, self._up_to_date = self.kalman.samples.copy(), False
        return used

    def _crossing(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        crossing = self.kalman.crossing(self.area.plane_z)
        if refit := self._refit_doubtful():
            fitted = refit.fit.crossing(self.area.plane_z, self._prior.acceleration_spread)
            for values, better in zip(crossing, fitted, strict=True):
                values[refit.balls] = better
        return crossing

    def _refit_doubtful(self) -> _Refit | None:
        """Made only when an answer is asked for, and only for the balls that need one."""
        if self._up_to_date:
            return self._refit
        self._refit, self._up_to_date = None, True
        if len(balls := np.flatnonzero(self.kalman.in_doubt())):
            times, positions = self._flights(balls)
            fit = self._fit(balls, times, positions, USUAL_BALL)
            agrees = fit.agrees(times, positions)
            self.samples[balls] = agrees.sum(axis=1)
            up_to_last_good = (agrees * np.arange(1, times.shape[1] + 1)).max(axis=1)
            self._refit = _Refit(balls, fit, np.isfinite(times).sum(axis=1) - up_to_last_good)
        return self._refit

    def _flights(self, balls: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Times and positions, with each ball's own samples first: it gives the same alone as in a batch."""
        columns = list(zip(*self._history, strict=True))[:3]
        times, positions, fresh = (np.array([each[balls] for each in column]).swapaxes(0, 1) for column in columns)
        order = np.arange(len(balls))[:, None], np.argsort(~fresh, axis=1, kind="stable")
        return np.where(fresh, times, np.nan)[order], positions[order]

    def _fit(self, balls: np.ndarray, times: np.ndarray, positions: np.ndarray, shares: tuple[float, ...]) -> FlightFit:
        picked, valid = evenly(np.isfinite(times).sum(axis=1), _MAX_FITTED_SAMPLES)
        picks = np.arange(len(balls))[:, None], picked
        picked_times = np.where(valid, times[picks], np.nan)
        return fit_flights(picked_times, positions[picks], times[:, 0], self.time[balls], self._prior, shares)
