"""Fits whole flights at once, for balls of unknown drag and spin and for trackers whose stamps jitter.

Once the velocity along a flight is known, its path is linear in 13 unknowns: position and velocity at the start, a
constant acceleration, the drag and the spin. So each round is weighted least squares, with the last round's velocity.
A wrong stamp moves a sample along the path, so the noise along it and across it are estimated apart.
"""

from dataclasses import dataclass
from functools import cache
from typing import NamedTuple

import numpy as np

from ball_trajectory.ballistics import BallState, cross_matrix, drag_per_unit
from ball_trajectory.calibration import Calibration
from ball_trajectory.prediction import MAX_JITTER_S, NEVER_OUTLIER_M, OUTLIER_CHI2, miss_on_plane
from ball_trajectory.stamps import frame_times


class _Kind(NamedTuple):
    """What is assumed of one kind of ball before it flies."""

    drag: float
    drag_spread: float
    spin_spread: float
    acceleration_spread: float


_OTHER_KINDS = (
    _Kind(0.0125, 0.006, 0.0, 0.7),  # the usual ball, if the tracker is not level or the marker circles
    _Kind(0.03, 0.025, 0.1, 0.1),  # a football
    _Kind(0.12, 0.05, 0.5, 0.1),  # a table-tennis ball
)
USUAL_BALL = (0.97, 0.01, 0.01, 0.01)
"""How likely the calibration's ball is, and each other kind, before the flight shows which it is."""
ANY_BALL = (0.5, 0.1, 0.2, 0.2)
_AIR_ERROR = 0.1
"""The share by which the real drag and lift of the rest of a flight differ from those of its start."""
_ROUNDS = 4
_NEGLIGIBLE_SPREAD = 1e-4
_UNKNOWN_SPREAD = 100.0
_PRIOR_SAMPLES = 2  # The calibration's noise weighs as much as this many residuals.
_MOST_ALIKE = 100
_MEDIAN_CHI2 = {1: 0.455, 2: 1.386}
_POSITION, _VELOCITY, _ACCELERATION, _DRAG, _SPIN = slice(0, 3), slice(3, 6), slice(6, 9), 9, slice(10, 13)
_UNKNOWNS = 13
_IS_ACCELERATION = np.eye(_UNKNOWNS)[_ACCELERATION].sum(axis=0)

# A path is a polynomial in the share of the span that has passed, and has the right acceleration at these nodes.
_NODES = (1 - np.cos(np.linspace(0, np.pi, 6))) / 2
_DEGREES = np.arange(len(_NODES) + 2)
_INTEGRATE_TWICE = np.linalg.inv(np.vander(_NODES, increasing=True)) / (_DEGREES * (_DEGREES - 1))[2:, None]


@dataclass(frozen=True)
class FlightFit:
    start: np.ndarray
    span: np.ndarray
    basis: np.ndarray
    """(count, degree, axis, unknown): the path's coefficients for a unit of each unknown."""
    unknowns: np.ndarray
    covariance: np.ndarray
    usual_error: np.ndarray
    """(count, 2): the variance of a good sample across the path, in m², and that of its stamp, in s²."""

    def agrees(self, times: np.ndarray, positions: np.ndarray, slack: float | np.ndarray = 0.0) -> np.ndarray:
        """Which samples (count, T) lie on the path, whose own error is `slack` metres. NaN never does."""
        powers = _powers(times - self.start[:, None], self.span)
        path, velocity = _path_at(powers, self.basis, self.unknowns, self.span)
        return _chi2(*_split(positions - path, velocity), self.usual_error, slack) < OUTLIER_CHI2

    def state(self) -> BallState:
        """At the end of the span."""
        return _as_state(np.vecdot(self._to_end(), self.unknowns[:, None]))

    def crossing(self, plane_z: float, drift: float) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Time from the end of the span to a plane, the point there, and its uncertainty."""
        # The best estimate, and a small step along each independent way in which it may be wrong.
        step = 0.01
        variances, directions = np.linalg.eigh(self.covariance)
        steps = step * (directions * np.sqrt(np.abs(variances))[:, None]).mT
        tried = np.concatenate([self.unknowns[:, None], self.unknowns[:, None] + steps], axis=1)
        balls = _as_state(tried @ self._to_end().mT)
        durations, points, velocities = balls.descend(plane_z)
        duration, velocity = durations[:, 0], velocities[:, 0]
        air = velocity - balls.velocity[:, 0] - balls.acceleration[:, 0] * duration[:, None]
        unmodelled = np.vecdot(air, air) * (_AIR_ERROR * duration / 2) ** 2 + drift**2 * np.abs(duration) ** 5 / 20
        miss = np.hypot(
            np.linalg.norm(points - points[:, :1], axis=(1, 2)) / step,
            miss_on_plane(np.repeat(unmodelled[:, None], 3, axis=1), velocity),
        )
        return duration, points[:, 0], miss

    def _to_end(self) -> np.ndarray:
        """The matrix that gives the unknowns with position and velocity at the end instead of the start."""
        matrix = np.tile(np.eye(_UNKNOWNS), (len(self.span), 1, 1))
        matrix[:, _POSITION] = self.basis.sum(axis=1)
        matrix[:, _VELOCITY] = np.einsum("d,ndau->nau", _DEGREES, self.basis) / self.span[:, None, None]
        return matrix


def fit_flights(
    times: np.ndarray,
    positions: np.ndarray,
    start: np.ndarray,
    end: np.ndarray,
    calibration: Calibration,
    shares: tuple[float, ...] = USUAL_BALL,
) -> FlightFit:
    """Of times (count, T) and positions (count, T, 3), NaN where there are none, for the span from start to end."""
    seen = np.isfinite(positions[..., 0]) & np.isfinite(times)
    span = np.maximum(end - start, 1e-3)
    stamps = np.where(seen, times - start[:, None], 0.0)
    powers = stamped_powers = _powers(stamps, span)
    # Small numbers keep the evidence for each kind of ball exact.
    origin = positions[np.arange(len(seen)), seen.argmax(axis=1)]
    positions = np.where(seen[..., None], positions - origin[:, None], 0.0)

    unknowns, basis = _first_guess(powers, positions, seen, span, calibration)
    scale_error = np.zeros_like(span)
    for done in range(_ROUNDS):
        path, velocity = _path_at(powers, basis, unknowns, span)
        across, along, speed = _split(positions - path, velocity)
        usual_error = _usual_error(across, along, speed, seen, calibration.noise)
        trust = seen / (1 + (_chi2(across, along, speed, usual_error) / OUTLIER_CHI2) ** 4)
        if done == _ROUNDS // 2:
            regular, scale_error = frame_times(stamps, np.vecdot(path - positions, velocity) / speed, trust)
            powers = _powers(regular, span)
            path, velocity = _path_at(powers, basis, unknowns, span)
        noise, jitter = _error(positions - path, velocity, trust, calibration.noise)

        basis = _basis(_path_at(_NODE_POWERS, basis, unknowns, span)[1], span)
        design = (powers @ basis.reshape(*basis.shape[:2], -1)).reshape(*positions.shape, _UNKNOWNS)
        rows = np.concatenate([design, positions[..., None]], axis=-1)
        direction = velocity / np.linalg.norm(velocity + 1e-12, axis=-1, keepdims=True)
        rows_along = np.einsum("nta,ntau->ntu", direction, rows)
        weight = trust / noise
        weight_along = trust / (noise + jitter * speed)
        sums = _gram(rows.reshape(len(rows), -1, _UNKNOWNS + 1), np.repeat(weight, 3, axis=1))
        unknowns, covariance = _posterior(
            sums - _gram(rows_along, weight - weight_along), calibration, shares, scale_error
        )

    path, velocity = _path_at(stamped_powers, basis, unknowns, span)
    usual_error = _usual_error(*_split(positions - path, velocity), seen, calibration.noise)
    unknowns[:, _POSITION] += origin
    return FlightFit(start, span, basis, unknowns, covariance, usual_error)


def _first_guess(
    powers: np.ndarray, positions: np.ndarray, seen: np.ndarray, span: np.ndarray, calibration: Calibration
) -> tuple[np.ndarray, np.ndarray]:
    """A parabola, held to the calibration's gravity where the flight is too short to show its own."""
    fall = np.multiply.outer(span**2 / 2, calibration.acceleration)
    parabola = powers[..., :3] * seen[..., None]
    stiffness = np.diag([1e-9, 1e-9, 1.0]) * (calibration.noise / span**2)[:, None, None] ** 2
    left = positions - parabola[..., 2:] * fall[:, None]
    terms = np.linalg.solve(parabola.mT @ parabola + stiffness, parabola.mT @ left)
    unknowns = np.zeros((len(span), _UNKNOWNS))
    unknowns[:, _POSITION] = terms[:, 0]
    unknowns[:, _VELOCITY] = terms[:, 1] / span[:, None]
    unknowns[:, _ACCELERATION] = 2 * (terms[:, 2] + fall) / span[:, None] ** 2
    return unknowns, _basis(np.zeros((len(span), len(_NODES), 3)), span)


def _powers(elapsed: np.ndarray, span: np.ndarray) -> np.ndarray:
    shares = elapsed / span[:, None]
    return np.vander(shares.ravel(), len(_DEGREES), increasing=True).reshape(*shares.shape, -1)


_NODE_POWERS = _powers(_NODES[None], np.ones(1))


def _basis(velocity: np.ndarray, span: np.ndarray) -> np.ndarray:
    """For the velocities (count, node, 3)."""
    accelerations = np.zeros((*velocity.shape, _UNKNOWNS))
    accelerations[..., _ACCELERATION] = np.eye(3)
    accelerations[..., _DRAG] = drag_per_unit(velocity)
    accelerations[..., _SPIN] = -cross_matrix(velocity)
    basis = np.zeros((len(span), len(_DEGREES), 3, _UNKNOWNS))
    basis[:, 0, :, _POSITION] = np.eye(3)
    basis[:, 1, :, _VELOCITY] = np.eye(3) * span[:, None, None]
    curves = _INTEGRATE_TWICE @ accelerations.reshape(len(span), len(_NODES), -1) * span[:, None, None] ** 2
    basis[:, 2:] = curves.reshape(accelerations.shape)
    return basis


def _path_at(
    powers: np.ndarray, basis: np.ndarray, unknowns: np.ndarray, span: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Positions and velocities."""
    terms = np.vecdot(basis, unknowns[:, None, None])
    return powers @ terms, powers[..., :-1] @ (terms[:, 1:] * _DEGREES[1:, None] / span[:, None, None])


def _split(residual: np.ndarray, velocity: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The squares of the residual across the path, of that along it, and of the speed."""
    speed = np.einsum("...i,...i", velocity, velocity) + 1e-9
    along = np.einsum("...i,...i", residual, velocity) ** 2 / speed
    return np.einsum("...i,...i", residual, residual) - along, along, speed


def _chi2(
    across: np.ndarray, along: np.ndarray, speed: np.ndarray, error: np.ndarray, slack: float | np.ndarray = 0.0
) -> np.ndarray:
    noise = error[:, :1] + slack**2
    return across / noise + along / (noise + error[:, 1:] * speed)


def _usual_error(
    across: np.ndarray, along: np.ndarray, speed: np.ndarray, seen: np.ndarray, least_noise: float
) -> np.ndarray:
    """From medians, which outliers do not move."""
    ordered = np.sort(np.where(seen, [across, along / speed], np.inf))
    count = seen.sum(axis=1)
    across, late = ordered[:, np.arange(len(count)), count // 2] * _for_fitted(count)
    noise = np.maximum(across / _MEDIAN_CHI2[2], max(least_noise**2, NEVER_OUTLIER_M**2 / OUTLIER_CHI2))
    return np.stack([noise, np.minimum(late / _MEDIAN_CHI2[1], MAX_JITTER_S**2)], axis=-1)


def _error(
    residual: np.ndarray, velocity: np.ndarray, trust: np.ndarray, prior_noise: float
) -> tuple[np.ndarray, np.ndarray]:
    """The variances (count, 1) of a sample and of its stamp, as if the samples' errors were independent."""
    count = trust.sum(axis=1) + 1e-9
    across, along, speed = _split(residual, velocity)
    across, along = np.vecdot([across, along], trust)
    # A tracker that smooths, or a marker that circles, gives many samples the same error: they count as fewer.
    changes = np.vecdot(_split(np.diff(residual, axis=1), velocity[:, 1:])[0], trust[:, 1:] * trust[:, :-1])
    alike = np.clip(4 * across / (changes + 1e-30) - 1, 1, _MOST_ALIKE)
    assumed = np.minimum(alike, count) * _PRIOR_SAMPLES * prior_noise**2
    noise = (alike * across * _for_fitted(count) + assumed) / (2 * count + _PRIOR_SAMPLES)
    jitter = np.maximum(along * _for_fitted(count) - count * noise, 0) / (np.vecdot(speed, trust) + 1e-9)
    return noise[:, None], jitter[:, None]


def _for_fitted(count: np.ndarray) -> np.ndarray:
    """Residuals are smaller than errors, as about three unknowns were fitted to each axis."""
    return count / np.maximum(count - 3, 1)


def _gram(rows: np.ndarray, weights: np.ndarray) -> np.ndarray:
    return (rows * weights[..., None]).mT @ rows


@cache
def _priors(calibration: Calibration) -> tuple[np.ndarray, np.ndarray]:
    """Means and spreads (kind, unknown)."""
    kinds = [_Kind(calibration.drag, calibration.drag_spread, 0.0, calibration.acceleration_spread), *_OTHER_KINDS]
    means = [[0.0] * 6 + [*calibration.acceleration, kind.drag, 0.0, 0.0, 0.0] for kind in kinds]
    spreads = [
        [_UNKNOWN_SPREAD] * 6 + [kind.acceleration_spread] * 3 + [kind.drag_spread] + [kind.spin_spread] * 3
        for kind in kinds
    ]
    return np.array(means), np.maximum(spreads, _NEGLIGIBLE_SPREAD)


def _posterior(
    sums: np.ndarray, calibration: Calibration, shares: tuple[float, ...], scale_error: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Mean and covariance over the kinds of ball, each weighed by how well it explains the flight."""
    prior_means, spreads = _priors(calibration)
    normal, moments = sums[:, None, :-1, :-1], sums[:, None, :-1, -1]
    # On a clock that runs 1 % fast, gravity looks 2 % weaker.
    spreads = np.hypot(spreads, 2 * scale_error[:, None, None] * prior_means * _IS_ACCELERATION)
    scales = spreads[..., None] * spreads[:, :, None]
    precision = normal * scales + np.eye(_UNKNOWNS)
    covariances = np.linalg.inv(precision) * scales
    innovation = moments - np.vecdot(normal, prior_means[:, None])
    means = prior_means + np.vecdot(covariances, innovation[:, :, None])
    misfit = np.vecdot(means, np.vecdot(normal, means[:, :, None]) - 2 * moments)
    misfit += (((means - prior_means) / spreads) ** 2).sum(axis=-1)
    evidence = np.log(shares) - (misfit + np.linalg.slogdet(precision).logabsdet) / 2
    weights = np.exp(evidence - evidence.max(axis=1, keepdims=True))
    weights /= weights.sum(axis=1, keepdims=True)
    mean = np.einsum("nk,nku->nu", weights, means)
    apart = means - mean[:, None]
    return mean, np.einsum("nk,nkuv->nuv", weights, covariances + apart[..., None] * apart[:, :, None])


def _as_state(values: np.ndarray) -> BallState:
    position, velocity, acceleration = values[..., _POSITION], values[..., _VELOCITY], values[..., _ACCELERATION]
    return BallState(position, velocity, acceleration, np.maximum(values[..., _DRAG], 0), values[..., _SPIN])
