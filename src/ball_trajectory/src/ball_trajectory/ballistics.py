"""A ball under constant acceleration and quadratic drag. Vectors are (..., 3); scalars are (...)."""

import numpy as np

GRAVITY = np.array([0.0, 0.0, -9.8])


def drag_per_unit(velocity: np.ndarray) -> np.ndarray:
    """The acceleration that a drag of one per metre gives."""
    return -np.sqrt(np.einsum("...i,...i", velocity, velocity))[..., None] * velocity


def fly(
    position: np.ndarray,
    velocity: np.ndarray,
    acceleration: np.ndarray,
    drag: np.ndarray,
    duration: float | np.ndarray,
    steps: int = 1,
) -> tuple[np.ndarray, np.ndarray]:
    """Position and velocity after `duration`, which may be negative, by Runge-Kutta steps."""
    dt, drag = np.asarray(duration)[..., None] / steps, drag[..., None]
    for _ in range(steps):
        a1 = acceleration + drag * drag_per_unit(velocity)
        a2 = acceleration + drag * drag_per_unit(velocity + dt / 2 * a1)
        a3 = acceleration + drag * drag_per_unit(velocity + dt / 2 * a2)
        a4 = acceleration + drag * drag_per_unit(velocity + dt * a3)
        position = position + dt * (velocity + dt / 6 * (a1 + a2 + a3))
        velocity = velocity + dt / 6 * (a1 + 2 * (a2 + a3) + a4)
    return position, velocity


def descent_time(height: np.ndarray, climb_rate: np.ndarray, acceleration_z: np.ndarray) -> np.ndarray:
    """When a parabola comes down through height zero: negative if it already has, NaN if it never does."""
    discriminant = climb_rate**2 - 2 * acceleration_z * height
    crosses = (discriminant > 0) & (acceleration_z < 0)
    return -(climb_rate + np.sqrt(np.where(crosses, discriminant, np.nan))) / acceleration_z


def descend(
    position: np.ndarray, velocity: np.ndarray, acceleration: np.ndarray, drag: np.ndarray, plane_z: float
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Duration, position and velocity at the descending crossing of a plane; NaN if there is none."""
    total = np.zeros_like(drag)
    # Each drag-free guess ends much nearer to the plane than the last, so it needs fewer steps.
    with np.errstate(over="ignore", invalid="ignore"):
        for steps in (3, 1, 1):
            duration = descent_time(position[..., 2] - plane_z, velocity[..., 2], acceleration[..., 2])
            position, velocity = fly(position, velocity, acceleration, drag, duration, steps)
            total = total + duration
    return total, position, velocity
