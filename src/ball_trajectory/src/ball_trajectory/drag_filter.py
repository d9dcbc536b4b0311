"""A Kalman filter for a ball with drag.

Each axis has the states position, velocity and acceleration, and two more if the ball wobbles. Only the drag couples
the axes, so the filter has two stages. The first, whose covariance the axes share, assumes the calibration's drag and
carries how its states would change with more. The second is scalar, and finds how much more there is.
"""

import numpy as np

from ball_trajectory.ballistics import BallState, descend, drag_per_unit
from ball_trajectory.calibration import Calibration
from ball_trajectory.prediction import LOST_AFTER_REJECTIONS, MIN_SAMPLES, NEVER_OUTLIER_M, OUTLIER_CHI2, miss_on_plane

_SETTLED_SAMPLES = 6
_NOISE_ADAPTATION = 0.05
_WOBBLE_DAMPING = 0.2
_UNKNOWN_SPEED = 30.0
_UNKNOWN_POSITION_M = 1.0
_MAX_DRAG = 1.0
_DOUBT_CHI2 = 16.0  # of three axes: one usual ball in a thousand is beyond it
_DOUBT_SIGMAS = 4.0
_MOST_OUTLIERS = 0.2
_MOST_MISFIT = 15.0  # that one sample adds, so that a lone outlier raises no doubt


class DragFilter:
    def __init__(self, count: int, calibration: Calibration) -> None:
        self.calibration = calibration
        self.samples = np.zeros(count, dtype=int)
        """How many were used."""
        self.rejections = np.zeros(count, dtype=int)
        """How many samples in a row were outliers."""
        self.negative_log_likelihood = np.zeros(count)
        """Of the samples, heavy-tailed so that an outlier counts for little."""
        size = 5 if calibration.wobble else 3
        self._states = np.zeros((count, size, 6))  # x, y and z, then their derivatives by the drag
        self._covariance = np.zeros((count, size, size))
        self._extra_drag = np.zeros(count)
        self._drag_variance = np.zeros(count)
        self._noise_ratio = np.ones(count)  # variance seen over variance expected
        self._seen = np.zeros(count, dtype=int)
        self._misfit = np.zeros(count)  # the sum of the samples' chi squares
        self._age = np.zeros(count)  # seconds since the start

    def _start(self, balls: np.ndarray, positions: np.ndarray) -> None:
        prior = self.calibration
        self._states[balls] = 0.0
        self._states[balls, 0, :3] = positions[balls]
        self._states[balls, 2, :3] = prior.acceleration
        spreads = [_UNKNOWN_POSITION_M, _UNKNOWN_SPEED, prior.acceleration_spread, prior.wobble, prior.wobble]
        self._covariance[balls] = np.diag(np.square(spreads[: self._states.shape[1]]))
        self._extra_drag[balls] = 0.0
        self._drag_variance[balls] = prior.drag_spread**2
        self.samples[balls] = self._age[balls] = 0

    def _motion(self) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
        """The best estimate of position, velocity, acceleration and drag."""
        best = self._states[:, :3, :3] + self._extra_drag[:, None, None] * self._states[:, :3, 3:]
        return best[:, 0], best[:, 1], best[:, 2], np.clip(self.calibration.drag + self._extra_drag, 0, _MAX_DRAG)

    def state(self) -> BallState:
        position, velocity, acceleration, drag = self._motion()
        return BallState(position, velocity, acceleration, drag, np.zeros_like(position))

    def in_doubt(self) -> np.ndarray:
        """Which balls fly otherwise than the calibration allows, or are seen less exactly."""
        prior = self.calibration
        # An estimate strays from the prior by as much variance as the samples have removed.
        strayed = self._states[:, 2, :3] + self._extra_drag[:, None] * self._states[:, 2, 3:] - prior.acceleration
        removed = prior.acceleration_spread**2 * (1 + self._age) - self._covariance[:, 2, 2]
        pushed = np.vecdot(strayed, strayed) > _DOUBT_CHI2 * removed + 1e-12
        braked = self._extra_drag**2 > _DOUBT_SIGMAS**2 * (prior.drag_spread**2 - self._drag_variance) + 1e-15
        freedom = 3 * np.maximum(self._seen - 2, 0)
        rough = self._misfit > freedom + _DOUBT_SIGMAS * np.sqrt(2 * freedom) + _MOST_MISFIT / 2
        losing = (self.rejections > 1) | (self._seen - self.samples > 1 + _MOST_OUTLIERS * self._seen)
        return (self._seen >= MIN_SAMPLES) & (pushed | braked | rough | losing)

    def absorb(self, dt: np.ndarray, positions: np.ndarray, fresh: np.ndarray) -> np.ndarray:
        """Moves on by `dt`, takes the fresh positions, and tells which it used."""
        self._age += dt
        self._advance(dt)
        # When sample after sample disagrees with the first few, the outlier was among those.
        misled = (self.rejections >= LOST_AFTER_REJECTIONS) & (self.samples < _SETTLED_SAMPLES)
        starting = fresh & ((self.samples == 0) | misled)
        if starting.any():
            self._start(starting, positions)
        return self._correct(positions, fresh)

    def _advance(self, dt: np.ndarray) -> None:
        prior = self.calibration
        transition = np.zeros_like(self._covariance)
        np.einsum("nii->ni", transition)[:] = 1.0
        transition[:, 0, 1] = transition[:, 1, 2] = dt
        transition[:, 0, 2] = dt**2 / 2
        if prior.wobble:
            transition[:, 3:, 3:] = oscillator = _oscillator_transition(2 * np.pi * prior.wobble_hz * dt)
        self._covariance = transition @ self._covariance @ transition.mT.copy()
        self._covariance[:, 2, 2] += prior.acceleration_spread**2 * dt
        if prior.wobble:
            self._covariance[:, 3:, 3:] += prior.wobble**2 * (np.eye(2) - oscillator @ oscillator.mT)

        # Simpson's rule for the drag, which holds across a long gap too.
        _, velocity, acceleration, drag = self._motion()
        step = dt[:, None]
        first = drag_per_unit(velocity)
        middle = drag_per_unit(velocity + step / 2 * (acceleration + drag[:, None] * first))
        last = drag_per_unit(velocity + step * (acceleration + drag[:, None] * middle))
        by_drag = np.stack([step**2 / 6 * (first + 2 * middle), step / 6 * (first + 4 * middle + last)], axis=1)
        self._states = transition @ self._states
        self._states[:, :2, :3] += prior.drag * by_drag
        self._states[:, :2, 3:] += by_drag

    def _correct(self, positions: np.ndarray, fresh: np.ndarray) -> np.ndarray:
        def tracked(values: np.ndarray) -> np.ndarray:
            return values[:, 0] + values[:, 3] if self.calibration.wobble else values[:, 0]

        cross = tracked(self._covariance)
        variance = tracked(cross) + self.calibration.noise**2
        innovation = -tracked(self._states)
        innovation[:, :3] += positions
        by_drag = -innovation[:, 3:]
        residual = innovation[:, :3] - self._extra_drag[:, None] * by_drag

        squared, along_drag = np.vecdot(residual, residual), np.vecdot(residual, by_drag)
        variance_along_drag = variance + self._drag_variance * np.vecdot(by_drag, by_drag)
        drag_gain = self._drag_variance / variance_along_drag
        chi2 = (squared - drag_gain * along_drag**2) / variance
        limit = OUTLIER_CHI2 * np.maximum(self._noise_ratio, 1)
        used = fresh & ((chi2 < limit) | (squared < NEVER_OUTLIER_M**2))

        gain = (cross * (used / variance)[:, None])[:, :, None]
        self._states += gain * innovation[:, None]
        self._covariance -= gain * cross[:, None]
        self._extra_drag += used * drag_gain * along_drag
        self._drag_variance = np.where(used, drag_gain * variance, self._drag_variance)

        self.samples += used
        self._seen += fresh
        self._misfit += fresh * np.minimum(chi2, _MOST_MISFIT)
        self.rejections = np.where(used, 0, self.rejections + fresh)
        self._noise_ratio += fresh * _NOISE_ADAPTATION * (np.minimum(chi2, limit) / 3 - self._noise_ratio)
        misfit = (OUTLIER_CHI2 + 3) * np.log1p(chi2 / OUTLIER_CHI2)
        self.negative_log_likelihood += fresh * (misfit + np.log(variance**2 * variance_along_drag)) / 2
        return used

    def crossing(self, plane_z: float) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Time from the latest sample to the plane, the point there, and its uncertainty."""
        position, velocity, acceleration, drag = self._motion()
        duration, point, final_velocity = descend(position, velocity, acceleration, drag, plane_z)
        jacobian = np.stack([np.ones_like(duration), duration, duration**2 / 2], axis=-1)
        variance = np.einsum("ni,nij,nj->n", jacobian, self._covariance[:, :3, :3], jacobian)
        variance += self.calibration.acceleration_spread**2 * np.abs(duration) ** 5 / 20
        by_drag = np.einsum("ni,nia->na", jacobian, self._states[:, :3, 3:])
        by_drag += jacobian[:, 2:] / 3 * (drag_per_unit(velocity) + 2 * drag_per_unit((velocity + final_velocity) / 2))
        by_drag -= final_velocity * (by_drag[:, 2] / final_velocity[:, 2])[:, None]  # along the flight, to the plane
        miss = np.hypot(
            miss_on_plane(np.repeat(variance[:, None], 3, axis=1), final_velocity),
            np.sqrt(self._drag_variance * np.vecdot(by_drag, by_drag)),
        )
        return duration, point, miss * np.sqrt(np.maximum(self._noise_ratio, 1))


def _oscillator_transition(phase: np.ndarray) -> np.ndarray:
    """The transition (count, 2, 2) of a damped oscillator's offset and its rate per radian."""
    root = np.sqrt(1 - _WOBBLE_DAMPING**2)
    phase = phase[:, None, None]
    turn = np.array([[_WOBBLE_DAMPING, 1.0], [-1.0, -_WOBBLE_DAMPING]]) / root
    return np.exp(-_WOBBLE_DAMPING * phase) * (np.cos(root * phase) * np.eye(2) + np.sin(root * phase) * turn)
