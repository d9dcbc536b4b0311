"""A ball under constant acceleration, quadratic drag and spin. Vectors are (..., 3); scalars are (...)."""

from typing import NamedTuple

import numpy as np

GRAVITY = np.array([0.0, 0.0, -9.8])


class BallState(NamedTuple):
    """All that is needed to fly a ball on."""

    position: np.ndarray
    velocity: np.ndarray
    acceleration: np.ndarray
    """What does not depend on the velocity: gravity, as the tracker sees it."""
    drag: np.ndarray
    """Deceleration over speed squared, per metre."""
    spin: np.ndarray
    """In 1/s. The Magnus acceleration is its cross product with the velocity."""

    def after(self, durations: float | np.ndarray, steps: int = 4) -> "BallState":
        """The state so much later or earlier. Durations (..., count) give positions and velocities (..., count, 3)."""
        spin = self.spin if self.spin.any() else None
        position, velocity = fly(self.position, self.velocity, self.acceleration, self.drag, durations, steps, spin)
        return self._replace(position=position, velocity=velocity)

    def descend(self, plane_z: float) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Duration, position and velocity at the descending crossing of a plane; NaN if there is none."""
        return descend(self.position, self.velocity, self.acceleration, self.drag, plane_z, self.spin)


def drag_per_unit(velocity: np.ndarray) -> np.ndarray:
    """The acceleration that a drag of one per metre gives."""
    return -np.sqrt(np.einsum("...i,...i", velocity, velocity))[..., None] * velocity


_CROSS = np.cross(np.eye(3)[:, None], np.eye(3)).mT.reshape(3, 9)


def cross_matrix(vector: np.ndarray) -> np.ndarray:
    """(..., 3, 3): its product with another vector is the cross product of the two."""
    return (vector @ _CROSS).reshape(*vector.shape, 3)


def fly(
    position: np.ndarray,
    velocity: np.ndarray,
    acceleration: np.ndarray,
    drag: np.ndarray,
    duration: float | np.ndarray,
    steps: int = 1,
    spin: np.ndarray | None = None,
) -> tuple[np.ndarray, np.ndarray]:
    """Position and velocity after `duration`, which may be negative, by Runge-Kutta steps."""
    dt, drag = np.asarray(duration)[..., None] / steps, drag[..., None]
    magnus = None if spin is None else cross_matrix(spin)

    def rate(velocity: np.ndarray) -> np.ndarray:
        plain = acceleration + drag * drag_per_unit(velocity)
        return plain if magnus is None else plain + np.vecdot(magnus, velocity[..., None, :])

    for _ in range(steps):
        a1 = rate(velocity)
        a2 = rate(velocity + dt / 2 * a1)
        a3 = rate(velocity + dt / 2 * a2)
        a4 = rate(velocity + dt * a3)
        position = position + dt * (velocity + dt / 6 * (a1 + a2 + a3))
        velocity = velocity + dt / 6 * (a1 + 2 * (a2 + a3) + a4)
    return position, velocity


def descent_time(height: np.ndarray, climb_rate: np.ndarray, acceleration_z: np.ndarray) -> np.ndarray:
    """When a parabola comes down through height zero: negative if it already has, NaN if it never does."""
    discriminant = climb_rate**2 - 2 * acceleration_z * height
    crosses = (discriminant > 0) & (acceleration_z < 0)
    return -(climb_rate + np.sqrt(np.where(crosses, discriminant, np.nan))) / acceleration_z


def descend(
    position: np.ndarray,
    velocity: np.ndarray,
    acceleration: np.ndarray,
    drag: np.ndarray,
    plane_z: float,
    spin: np.ndarray | None = None,
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Duration, position and velocity at the descending crossing of a plane; NaN if there is none."""
    total = np.zeros_like(drag)
    # Each drag-free guess ends much nearer to the plane than the last, so it needs fewer steps.
    with np.errstate(over="ignore", invalid="ignore"):
        for steps in (3, 1, 1) if spin is None else (4, 1, 1, 1):
            duration = descent_time(position[..., 2] - plane_z, velocity[..., 2], acceleration[..., 2])
            position, velocity = fly(position, velocity, acceleration, drag, duration, steps, spin)
            total = total + duration
    return total, position, velocity
