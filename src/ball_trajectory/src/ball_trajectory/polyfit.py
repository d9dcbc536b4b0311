"""Pereira's predictor: least-squares lines for x(t) and y(t), and a parabola for z(t)."""

import numpy as np

from ball_trajectory.area import CATCHING_AREA, CatchingArea
from ball_trajectory.ballistics import BallState, descent_time
from ball_trajectory.prediction import FEWEST_SAMPLES, MIN_SAMPLES, Predictor, miss_on_plane

_HANKEL = np.add.outer(np.arange(3), np.arange(3))


class Polyfit(Predictor):
    """Gives what numpy.polyfit gives, from running sums."""

    def __init__(self, count: int = 1, area: CatchingArea = CATCHING_AREA, min_samples: int = MIN_SAMPLES) -> None:
        super().__init__(count, area, min_samples)
        self._elapsed = np.zeros(count)  # since the first sample, as powers of epoch stamps would lose every digit
        self._time_sums = np.zeros((count, 5))
        self._moments = np.zeros((count, 3, 3))  # power of time, axis
        self._squares = np.zeros((count, 3))

    def _absorb(self, dt: np.ndarray, positions: np.ndarray, fresh: np.ndarray) -> np.ndarray:
        self._elapsed += dt
        powers = np.vander(self._elapsed, 5, increasing=True) * fresh[:, None]
        self._time_sums += powers
        self._moments += powers[:, :3, None] * positions[:, None]
        self._squares += positions**2
        self.samples += fresh
        return fresh

    def _fit(self) -> tuple[np.ndarray, np.ndarray]:
        """Coefficients (count, axis, power), and their covariance for unit noise."""
        normal = np.where((self.samples >= FEWEST_SAMPLES)[:, None, None], self._time_sums[:, _HANKEL], np.eye(3))
        covariance = np.zeros((len(normal), 3, 3, 3))
        covariance[:, :2, :2, :2] = np.linalg.inv(normal[:, :2, :2])[:, None]
        covariance[:, 2] = np.linalg.inv(normal)
        return np.einsum("naij,nja->nai", covariance, self._moments), covariance

    def state(self) -> BallState:
        start, rate, curve = np.moveaxis(self._fit()[0], -1, 0)
        first = BallState(start, rate, 2 * curve, np.zeros(len(start)), np.zeros_like(start))
        return first.after(self._elapsed, steps=1)

    def _crossing(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        coefficients, covariance = self._fit()
        start, rate, curve = np.moveaxis(coefficients, -1, 0)
        arrival = descent_time(start[:, 2] - self.area.plane_z, rate[:, 2], 2 * curve[:, 2])
        powers = np.vander(arrival, 3, increasing=True)
        residual = self._squares.sum(axis=-1) - np.einsum("nai,nia->n", coefficients, self._moments)
        noise_variance = residual / np.maximum(3 * self.samples - 7, 1)  # seven coefficients were fitted
        variance = noise_variance[:, None] * np.einsum("ni,naij,nj->na", powers, covariance, powers)
        point = np.einsum("nai,ni->na", coefficients, powers)
        return arrival - self._elapsed, point, miss_on_plane(variance, rate + 2 * curve * arrival[:, None])
