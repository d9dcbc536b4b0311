"""ur10-rl predict: where a recorded ball comes down."""

import atexit
import gc
from dataclasses import replace
from json import dumps
from pathlib import Path
from typing import Any

from ball_trajectory.calibration import Calibration
from ball_trajectory.flight import Flight, stacked
from ball_trajectory.prediction import FEWEST_SAMPLES, Prediction, Status, in_reach
from ball_trajectory.predictors import PredictorName, make_predictor
from ball_trajectory.recordings import read_throws
from ball_trajectory.recordings.reading import Reading
from ur10_rl.parser import run_command

MAX_USED_SAMPLES = 1000


def predict(
    file: Path,
    /,
    *,
    reading: Reading,
    throw: int | None = None,
    plane_z: float = 0.0,
    samples: int | None = None,
    predictor: PredictorName = "filter",
    calibration: Path | None = None,
    topic: str | None = None,
    json: bool = False,
) -> None:
    """Predicts where and when a recorded ball comes down through a horizontal plane.

    Args:
        file: A recording: an export of Motive, Vicon, Qualisys or rostopic, TRC, C3D, another table, or a ROS bag.
        throw: Which of its throws, from 1. By default all.
        plane_z: The height of the plane, in metres.
        samples: Use only the first so many samples of a throw.
        predictor: Pereira's polynomial fit, or the filter that learns drag and spin and rejects outliers.
        calibration: A file from 'ur10-rl calibrate', for the filter.
        topic: Another name for --body.
        json: Print one JSON object.
    """
    if samples is not None and samples < FEWEST_SAMPLES:
        raise ValueError(f"samples must be at least {FEWEST_SAMPLES}, not {samples}")
    prior = Calibration.load(calibration) if calibration else None
    flights = read_throws(file, replace(reading, body=reading.body or topic), throw)
    flights = [flight[:samples].thinned(MAX_USED_SAMPLES) for flight in flights]
    tracked = make_predictor(predictor, len(flights), plane_z=plane_z, min_samples=FEWEST_SAMPLES, calibration=prior)
    prediction = tracked.feed(*stacked(flights)).predict()
    results = [
        {
            "throw": throw or row + 1,
            **_result(prediction, row, flight, int(tracked.samples[row])),
            "predictor": predictor,
        }
        for row, flight in enumerate(flights)
    ]
    if not prediction.ok.any():
        if prediction.status[0] == Status.NEVER_CROSSES:
            raise ValueError(
                f"the ball in {file} never crosses the plane z = {plane_z:g} on its way down; check --plane-z"
            )
        raise ValueError(f"only {tracked.samples[0]} samples of {file} agree with a flying ball, which is too few")
    if json:
        print(dumps(results[0] if len(results) == 1 else {"throws": results}))
    elif len(results) == 1:
        print(_landing(results[0]), _basis(results[0]), sep="\n")
    else:
        for result in results:
            print(f"throw {result['throw']}, from {result['start']:.3f} s: {_landing(result)}; {_basis(result)}")


def _result(prediction: Prediction, row: int, flight: Flight, used: int) -> dict[str, Any]:
    numbers = [*prediction.point[row].tolist(), prediction.time[row].item(), prediction.uncertainty[row].item()]
    landing = zip(("x", "y", "z", "time", "uncertainty"), numbers, strict=True)
    return {
        **{name: value if prediction.ok[row] else None for name, value in landing},
        "in_reach": bool(in_reach(prediction.point[row])),
        "status": Status(prediction.status[row]).text,
        "body": flight.body or None,
        "start": float(flight.times[0]),
        "samples": used,
        "outliers": len(flight) - used,
    }


def _landing(result: dict[str, Any]) -> str:
    if result["x"] is None:
        return result["status"]
    return "x = {x:.4f} m, y = {y:.4f} m (± {uncertainty:.4f} m) at time {time:.4f} s".format(**result)


def _basis(result: dict[str, Any]) -> str:
    samples = f"{result['samples']} of {result['samples'] + result['outliers']} samples"
    samples += f" of {result['body']}" if result["body"] else ""
    reach = "within" if result["in_reach"] else "out of"
    return f"{result['predictor']} on {samples}; {reach} reach of an arm at the origin"


def main(args: list[str]) -> None:
    atexit.register(gc.freeze)  # Spares the last garbage collection, of everything that was imported.
    run_command(predict, args)
