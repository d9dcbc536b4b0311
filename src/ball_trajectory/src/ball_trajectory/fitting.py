"""Finds the calibration under which recorded flights are the most likely."""

from collections.abc import Sequence

import numpy as np
from scipy.optimize import minimize

from ball_trajectory.ball_filter import BallFilter
from ball_trajectory.ballistics import GRAVITY
from ball_trajectory.calibration import Calibration
from ball_trajectory.contact import common_push
from ball_trajectory.flight import Flight, stacked

MAX_FLIGHT_SAMPLES = 300
# Start, lowest and highest value of what is fitted on a log scale. The floors prevent overconfidence.
_SCALES = {
    "acceleration_spread": (0.1, 0.02, 3.0),
    "drag_spread": (0.005, 0.001, 0.05),
    "noise": (1e-3, 3e-4, 0.1),
    "wobble": (1e-3, 1e-5, 0.05),
    "wobble_hz": (2.0, 0.5, 20.0),
}
_DRAG_UNIT = 0.05  # gives the drag about the size of the other unknowns
_MAX_ERROR, _MAX_SPREAD, _MAX_PUSH = 0.1, 0.3, 0.4  # m/s²
_MAX_SCALE_ERROR = 0.04
_MAX_TILT_DEGREES = 5.0


def calibrate(flights: Sequence[Flight]) -> Calibration:
    """From free flights, as `free_parts` gives them. Raises if the result is not to be believed."""
    calibration = _most_likely(flights)
    if doubt := _doubt(calibration, flights):
        raise ValueError(
            f"these throws give no plausible calibration: {doubt}. Record five or more long throws in several "
            "directions, with little spin and with nothing touching the ball"
        )
    return calibration


def _doubt(calibration: Calibration, flights: Sequence[Flight]) -> str:
    gravity = float(np.linalg.norm(calibration.acceleration))
    tilt = np.degrees(np.arccos(-calibration.acceleration[2] / gravity))
    error = sum(flight.arcs().noise.clip(1e-6) ** -2 for flight in flights) ** -0.5
    if error > _MAX_ERROR:
        return f"they are so short, for their noise, that gravity is uncertain by {error:.2f} m/s²"
    if (spread := calibration.acceleration_spread) > _MAX_SPREAD:
        return f"the ball's acceleration varies by {spread:.2f} m/s², as when a hand or spin pushes it"
    if (push := common_push(flights, calibration.drag)) > _MAX_PUSH:
        return f"the ball's acceleration changes by {push:.2f} m/s² in mid-flight, as when a hand lets go slowly"
    if abs(gravity / np.linalg.norm(GRAVITY) - 1) > _MAX_SCALE_ERROR:
        return f"gravity would be {gravity:.2f} m/s², so the ball is pushed, or the tracker's scale or clock is wrong"
    if tilt > _MAX_TILT_DEGREES:
        return f"gravity would be {tilt:.1f}° off the vertical, so the ball is pushed, or the tracker is not level"
    return ""


def _most_likely(flights: Sequence[Flight]) -> Calibration:
    times, positions = stacked([flight.thinned(MAX_FLIGHT_SAMPLES) for flight in flights])
    # The first step is as long as the cost's gradient. Per sample that is short, and does not end at the bounds.
    usual, samples = Calibration(), np.isfinite(times).sum()

    def decode(unknowns: np.ndarray) -> Calibration:
        scales = dict(zip(_SCALES, np.exp(unknowns[4:]).tolist(), strict=True))
        x, y, z, drag = unknowns[:4].tolist()
        return Calibration((x, y, z), drag=drag * _DRAG_UNIT, **scales)

    def cost(unknowns: np.ndarray) -> float:
        calibration = decode(unknowns)
        kalman = BallFilter(len(flights), calibration=calibration).feed(times, positions).kalman
        # Slow flights hardly show their drag: a weak prior keeps it usual then.
        prior = ((calibration.drag - usual.drag) / _DRAG_UNIT) ** 2 / 2
        return (kalman.negative_log_likelihood.sum() + prior) / samples

    log_scales = np.log(list(_SCALES.values()))
    start = np.array([*usual.acceleration, usual.drag / _DRAG_UNIT, *log_scales[:, 0]])
    bounds = [(-5, 5), (-5, 5), (-15, -5), (0, 0.5 / _DRAG_UNIT), *log_scales[:, 1:]]
    return decode(minimize(cost, start, bounds=bounds, options={"eps": 1e-4, "ftol": 1e-6, "maxiter": 60}).x)
