"""Speed and accuracy of throws, predictors and the reading of recordings."""

import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import get_args

import numpy as np
import tyro

from ball_trajectory.ballistics import GRAVITY
from ball_trajectory.calibration import Calibration
from ball_trajectory.fitting import calibrate
from ball_trajectory.flight import Flight
from ball_trajectory.predictors import PredictorName, make_predictor
from ball_trajectory.recordings import read_flight
from ball_trajectory.scenarios import SCENARIOS
from ball_trajectory.throws import Throws

SEED = 7301
SAMPLES_PER_ACTION = 3


def seconds(work: Callable[[], object]) -> float:
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


def follow(name: PredictorName, throws: Throws) -> None:
    predictor = make_predictor(name, len(throws))
    for index, stamp in enumerate(throws.sample_times):
        predictor.update(stamp, throws.samples[:, index])
        if index % SAMPLES_PER_ACTION == 0:
            predictor.target()


def speed(count: int) -> None:
    for name, scenario in SCENARIOS.items():
        generating = seconds(partial(scenario.throws, count, SEED))
        predicting = seconds(partial(follow, scenario.predictor, scenario.throws(count, SEED)))
        print(f"{name}: {count / generating:,.0f} throws/s generated, {count / predicting:,.0f} predicted")
    with tempfile.TemporaryDirectory() as folder:
        for rows in (1000, 1_000_000):
            path, times = Path(folder, "flight.csv"), np.linspace(0, 1, rows)[:, None]
            table = np.hstack([times, 5 * times + GRAVITY * times**2 / 2])
            np.savetxt(path, table, fmt="%.8f", delimiter=",", header="time,x,y,z", comments="")
            print(f"reading {rows:,} rows: {seconds(partial(read_flight, path)):.3f} s")


def accuracy_on_hard_throws(count: int) -> None:
    throws = SCENARIOS["hard"].throws(count, SEED)
    for name in get_args(PredictorName):
        for ticks in (7, 10, 20, 30, 50, 70):
            predictor = make_predictor(name, count).feed(throws.sample_times, throws.samples[:, :ticks])
            miss = np.linalg.norm(predictor.predict().point - throws.intercept, axis=-1)
            median, p95 = 1000 * np.nanpercentile(miss, [50, 95])
            share = predictor.target().ok.mean()
            print(f"hard, {name}, {ticks} samples: {median:.1f} mm median, {p95:.1f} mm p95, {share:.0%} have a target")


def accuracy_on_recordings(folder: Path, samples: int = 30) -> None:
    """The miss at the height of each flight's last sample, with a calibration that never saw that flight."""
    flights = [read_flight(path) for path in sorted(folder.glob("*.csv"))]
    misses = []
    for flight in flights:
        calibration = calibrate([other for other in flights if other is not flight])
        choices: list[tuple[PredictorName, Calibration | None]] = [
            ("polyfit", None),
            ("filter", None),
            ("filter", calibration),
        ]
        misses.append([_miss(flight, samples, name, calibration=each) for name, each in choices])
    polyfit, plain, calibrated = 1000 * np.median(misses, axis=0)
    print(
        f"{len(flights)} flights, median miss after {samples} samples: polyfit {polyfit:.1f} mm, filter {plain:.1f} mm,"
    )
    print(f"calibrated on the others {calibrated:.1f} mm, which is {calibrated / polyfit:.2f} of polyfit's")


def _miss(flight: Flight, samples: int, name: PredictorName, calibration: Calibration | None) -> float:
    last = flight.positions[-1]
    predictor = make_predictor(name, plane_z=last[2], calibration=calibration)
    point = predictor.feed(flight.times, flight.positions[None, :samples]).predict().point[0]
    return float(np.nan_to_num(np.linalg.norm(point - last), nan=np.inf))


def main(recordings: Path | None = None, throws: int = 2000) -> None:
    """Measures the predictors.

    Args:
        recordings: A folder of CSV flights from one tracking set-up, to measure instead of generated throws.
        throws: How many throws to generate.
    """
    if recordings:
        accuracy_on_recordings(recordings)
    else:
        speed(throws)
        accuracy_on_hard_throws(throws)


if __name__ == "__main__":
    tyro.cli(main)
