"""Whether a short run of samples shows a ball in free flight. The node and the readers of recordings both ask here."""

from typing import NamedTuple, Self

import numpy as np

from ball_trajectory.ballistics import GRAVITY
from ball_trajectory.prediction import MAX_JITTER_S

WINDOWS_S = (0.06, 0.1, 0.16, 0.4)
"""The noisier the tracker, the longer it takes to see a fall."""
MIN_WINDOW_SAMPLES = 6
SILENCE_S, LEAP_M = 0.15, 1.0
"""After such a silence or leap, the ball has come into view anew."""
ENTRY_SAMPLES = 4
_ENTRY_MIN_SPEED = 3.0
_ENTRY_MAX_MISFIT_M = 0.01
_MAX_DRAG = 0.2  # a table-tennis ball has about 0.14 per metre
TOLERANCE = 2.5  # m/s²
_CLEAR_SIGMAS = 12.0  # by which gravity must stand out of the noise


class Arc(NamedTuple):
    """The parabola through some samples, for any number of such windows."""

    velocity: np.ndarray
    acceleration: np.ndarray
    noise: np.ndarray
    """The standard error of the acceleration on each axis."""
    jitter: np.ndarray
    """What wrong stamps add to that along the path."""

    @classmethod
    def through(cls, times: np.ndarray, positions: np.ndarray) -> Self:
        """Times (..., n) and positions (..., n, 3). With three samples the noise is unknown, and infinite."""
        line = times - times[..., :1]
        line -= line.mean(axis=-1, keepdims=True)
        line_squares = np.vecdot(line, line)[..., None]
        curve = line**2 - line_squares / times.shape[-1] - line * np.vecdot(line**2, line)[..., None] / line_squares
        # The three terms are orthogonal, so each is fitted alone.
        terms = np.stack([np.ones_like(line), line, curve], axis=-2)
        squares, offsets = np.vecdot(terms, terms) + 1e-300, positions - positions[..., :1, :]
        factors = terms @ offsets / squares[..., None]
        residual, velocity = offsets - terms.mT @ factors, factors[..., 1, :]

        speed, freedom = np.linalg.norm(velocity, axis=-1) + 1e-9, times.shape[-1] - 3
        forward = (residual @ velocity[..., None])[..., 0] / speed[..., None]
        along, total = np.vecdot(forward, forward), np.einsum("...na,...na", residual, residual)
        jitter = np.clip(along - (total - along) / 2, 0, freedom * (MAX_JITTER_S * speed) ** 2)
        noise = np.abs(total - jitter) / 3 if freedom else np.full_like(total, np.inf)
        gain = 4 / squares[..., 2] / max(freedom, 1)
        return cls(velocity, 2 * factors[..., 2, :], np.sqrt(gain * noise), np.sqrt(gain * jitter))

    def scaled(self, factor: float, turn: np.ndarray) -> Self:
        """In another unit of length, and other axes."""
        matrix = factor * turn.T
        return type(self)(self.velocity @ matrix, self.acceleration @ matrix, factor * self.noise, factor * self.jitter)

    def falls_freely(self) -> np.ndarray:
        falling = np.vecdot(self._direction(), GRAVITY) ** 2
        variance = self.noise**2 + 1e-12
        clarity = falling / (variance + self.jitter**2) + (GRAVITY @ GRAVITY - falling) / variance
        return (self._departure(2) < TOLERANCE) & (clarity > _CLEAR_SIGMAS**2)

    def may_fall(self, sigmas: float, tolerance: float = TOLERANCE) -> np.ndarray:
        return self._departure(6) < tolerance + sigmas * self.noise

    def clearly_held(self) -> np.ndarray:
        return self._departure(6) > 2 * TOLERANCE + 6 * self.noise

    def _direction(self) -> np.ndarray:
        return self.velocity / (np.linalg.norm(self.velocity, axis=-1, keepdims=True) + 1e-9)

    def _departure(self, sigmas: float) -> np.ndarray:
        """The acceleration that neither gravity, the air, nor so many standard errors of the jitter explain."""
        extra, slack = self.acceleration - GRAVITY, sigmas * self.jitter
        braking = -np.vecdot(extra, self._direction())
        drag = np.clip(braking, 0, _MAX_DRAG * np.vecdot(self.velocity, self.velocity))
        lift = np.sqrt(np.abs(np.vecdot(extra, extra) - braking**2))
        # Spin lifts no ball by more than the air brakes it.
        most_lift = np.maximum(drag - 2 * self.jitter, 0)
        return np.hypot(np.maximum(np.abs(braking - drag) - slack, 0), np.maximum(lift - most_lift, 0))


def enters_at_speed(times: np.ndarray, positions: np.ndarray) -> bool:
    """Whether the first `ENTRY_SAMPLES` of a ball that has come into view are those of a throw."""
    times = times - times[0]
    design, without_gravity = np.vander(times, 2), positions - GRAVITY * times[:, None] ** 2 / 2
    line = np.linalg.lstsq(design, without_gravity)[0]
    velocity, residual = line[0], without_gravity - design @ line
    if velocity @ velocity <= _ENTRY_MIN_SPEED**2:
        return False
    lateness = np.clip(residual @ velocity / (velocity @ velocity), -MAX_JITTER_S, MAX_JITTER_S)
    return bool(((residual - lateness[:, None] * velocity) ** 2).sum() < len(times) * _ENTRY_MAX_MISFIT_M**2)
