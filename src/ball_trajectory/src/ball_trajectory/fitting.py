"""Finds the calibration under which recorded flights are the most likely."""

from collections.abc import Sequence

import numpy as np
from scipy.optimize import minimize

from ball_trajectory.ball_filter import BallFilter
from ball_trajectory.calibration import Calibration
from ball_trajectory.flight import Flight, stacked

MIN_FLIGHT_SAMPLES = 10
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


def long_enough(flights: Sequence[Flight]) -> list[Flight]:
    """Those that a calibration can learn from; at least one."""
    if not flights:
        raise ValueError("a calibration needs at least one recorded flight")
    if len(longest := max(flights, key=len)) < MIN_FLIGHT_SAMPLES:
        raise ValueError(
            f"{longest.name} has a flight of {len(longest)} samples; calibrating needs {MIN_FLIGHT_SAMPLES}"
        )
    return [flight for flight in flights if len(flight) >= MIN_FLIGHT_SAMPLES]


def calibrate(flights: Sequence[Flight]) -> Calibration:
    flights = long_enough(flights)
    times, positions = stacked([flight.thinned(MAX_FLIGHT_SAMPLES) for flight in flights])
    usual = Calibration()

    def decode(unknowns: np.ndarray) -> Calibration:
        scales = dict(zip(_SCALES, np.exp(unknowns[4:]).tolist(), strict=True))
        x, y, z, drag = unknowns[:4].tolist()
        return Calibration((x, y, z), drag=drag * _DRAG_UNIT, **scales)

    def cost(unknowns: np.ndarray) -> float:
        calibration = decode(unknowns)
        surprise = BallFilter(len(flights), calibration=calibration).feed(times, positions).kalman.surprise.sum()
        # Slow flights hardly show their drag: a weak prior keeps it usual then.
        return (surprise + ((calibration.drag - usual.drag) / _DRAG_UNIT) ** 2 / 2) / len(flights)

    log_scales = np.log(list(_SCALES.values()))
    start = np.array([*usual.acceleration, usual.drag / _DRAG_UNIT, *log_scales[:, 0]])
    bounds = [(-5, 5), (-5, 5), (-15, -5), (0, 0.5 / _DRAG_UNIT), *log_scales[:, 1:]]
    return decode(minimize(cost, start, bounds=bounds, options={"eps": 1e-4, "ftol": 1e-6, "maxiter": 60}).x)
