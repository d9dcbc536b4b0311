"""ur10-rl predict: where a recorded ball comes down."""

# For `X | None`, tyro imports typeguard, which takes a tenth of this command's time.
# ruff: noqa: UP045

import atexit
import gc
from json import dumps
from pathlib import Path
from typing import Optional

from ball_trajectory.calibration import Calibration
from ball_trajectory.prediction import FEWEST_SAMPLES, Status, in_reach
from ball_trajectory.predictors import PredictorName, make_predictor
from ball_trajectory.recordings import read_flight
from ur10_rl.options import run_command

MAX_USED_SAMPLES = 1000


def predict(
    file: Path,
    /,
    plane_z: float = 0.0,
    samples: Optional[int] = None,
    predictor: PredictorName = "filter",
    calibration: Optional[Path] = None,
    topic: Optional[str] = None,
    frame: Optional[str] = None,
    json: bool = False,
) -> None:
    """Predicts where and when a recorded ball comes down through a horizontal plane.

    Args:
        file: One flight: a CSV file with time, x, y and z (seconds and metres, z up), or a rosbag.
        plane_z: The height of the plane, in metres.
        samples: Use only the first so many samples.
        predictor: Pereira's polynomial fit, or the filter that models drag and rejects outliers.
        calibration: A file from 'ur10-rl calibrate', for the filter.
        topic: The ball's topic, in a bag that has several.
        frame: The frame into which to transform a bag's positions.
        json: Print one JSON object.
    """
    flight = read_flight(file, topic, samples, frame).thinned(MAX_USED_SAMPLES)
    prior = Calibration.load(calibration) if calibration else None
    tracked = make_predictor(predictor, plane_z=plane_z, min_samples=FEWEST_SAMPLES, calibration=prior)
    prediction = tracked.feed(flight.times, flight.positions[None]).predict()
    used = int(tracked.samples[0])
    if prediction.status[0] == Status.NEVER_CROSSES:
        raise ValueError(f"the ball in {file} never crosses the plane z = {plane_z:g} on its way down; check --plane-z")
    if not prediction.ok[0]:
        raise ValueError(f"only {used} samples of {file} agree with a flying ball, which is too few")
    (x, y, z), time, uncertainty = prediction.point[0].tolist(), prediction.time.item(), prediction.uncertainty.item()
    reachable = bool(in_reach(prediction.point)[0])
    if json:
        result = {"x": x, "y": y, "z": z, "time": time, "uncertainty": uncertainty, "in_reach": reachable}
        print(dumps({**result, "predictor": predictor, "samples": used, "outliers": len(flight) - used}))
    else:
        print(f"x = {x:.4f} m, y = {y:.4f} m (± {uncertainty:.4f} m) at time {time:.4f} s")
        reach = "within" if reachable else "out of"
        print(f"{predictor} on {used} of {len(flight)} samples; {reach} reach of an arm at the origin")


def main(args: list[str]) -> None:
    atexit.register(gc.freeze)  # Spares the last garbage collection, of everything that was imported.
    run_command(predict, args)
