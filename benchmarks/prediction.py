"""Speed, in CPU time, and accuracy of throws and predictors."""

from functools import partial
from pathlib import Path
from typing import get_args

import numpy as np
import tyro

from ball_trajectory.ballistics import GRAVITY, BallState
from ball_trajectory.calibration import Calibration
from ball_trajectory.contact import free_parts
from ball_trajectory.fitting import calibrate
from ball_trajectory.flight import Flight, stacked
from ball_trajectory.predictors import PredictorName, make_predictor
from ball_trajectory.recordings import read_throws
from ball_trajectory.recordings.reading import Reading
from ball_trajectory.scenarios import SCENARIOS
from ball_trajectory.stream import BallStream
from ball_trajectory.throws import Throws
from benchmarks.timing import cpu_seconds

SEED = 7301
SAMPLES_PER_ACTION = 3


def follow(name: PredictorName, throws: Throws) -> None:
    predictor = make_predictor(name, len(throws))
    for index, stamp in enumerate(throws.sample_times):
        predictor.update(stamp, throws.samples[:, index])
        if index % SAMPLES_PER_ACTION == 0:
            predictor.target()


def speed(count: int) -> None:
    for name, scenario in SCENARIOS.items():
        generating = cpu_seconds(partial(scenario.throws, count, SEED))
        predicting = cpu_seconds(partial(follow, scenario.predictor, scenario.throws(count, SEED)))
        print(f"{name}: {count / generating:,.0f} throws/s generated, {count / predicting:,.0f} predicted")


def _report(name: str, misses: np.ndarray, uncertainties: np.ndarray) -> None:
    answered = np.isfinite(misses)
    beyond = np.mean((misses > 3 * uncertainties)[answered])
    print(
        f"{name}: {answered.sum()} answers for {len(misses)} flights, "
        f"median miss {1000 * np.nanmedian(misses):.1f} mm, "
        f"stated {1000 * np.nanmedian(uncertainties):.1f} mm; {beyond:.1%} miss by over three of it"
    )


def uncertainty_on_light_balls(count: int) -> None:
    rng = np.random.default_rng(SEED)
    for name, drag, spin, rate, noise, jitter in (
        ("table tennis", (0.1, 0.16), 0.4, 200, 0.001, 0.003),
        ("football", (0.02, 0.08), 0.08, 100, 0.002, 0.0),
        ("usual ball", (0.005, 0.02), 0.0, 120, 0.001, 0.01),
    ):
        velocity = rng.uniform([4, -1, 1.5], [7, 1, 3.5], (count, 3))
        air = rng.uniform(*drag, count), rng.normal(0, spin, (count, 3))
        balls = BallState(np.array([0, 0, 0.5]), velocity, GRAVITY, *air)
        landing = balls.descend(0.0)[1]
        for samples in (20, 30):
            times = np.arange(samples) / rate
            seen = balls.after(times[:, None]).position.swapaxes(0, 1) + rng.normal(0, noise, (count, samples, 3))
            stamps = times + rng.uniform(0, jitter, (count, samples))
            result = make_predictor("filter", count).feed(stamps, seen).predict()
            label = f"{name} at {rate} Hz, stamps up to {1000 * jitter:g} ms late, {samples} samples"
            _report(label, np.linalg.norm(result.point - landing, axis=-1), result.uncertainty)


def uncertainty_on_recordings(paths: list[Path]) -> None:
    """At the height of the last sample but one of each file's first throw; the last may have bounced."""
    flights = []
    for path in paths:
        try:
            flights.append(read_throws(path, Reading(columns=("1", "2", "3", "4")))[0][:-1])
        except ValueError as error:
            print(error)
    for samples in (15, 20, 30):
        falling = [
            each for each in flights if len(each) > samples + 5 and each.positions[-1, 2] < each.positions[-4, 2]
        ]
        times, positions = stacked([each[:samples] for each in falling])
        lasts = np.array([each.positions[-1] for each in falling])
        result = make_predictor("filter", len(falling)).feed(times, positions - lasts[:, None]).predict()
        _report(f"{samples} samples", np.linalg.norm(result.point, axis=-1), result.uncertainty)


def polled_stream(count: int) -> None:
    """A 120 Hz camera whose poses are stamped when a 100 Hz loop finds them, as vrpn_client_ros does."""
    rng, throws = np.random.default_rng(SEED), SCENARIOS["hard"].throws(count, SEED)
    for noise, polled in ((0.0005, True), (0.002, True), (0.002, False)):
        firsts, misses = [], []
        for throw in (throws[number : number + 1] for number in range(count)):
            times, phase = np.arange(0, throw.arrival_time[0] - 0.4, 1 / 120), rng.uniform(0, 0.01)
            stamps = np.ceil((times + phase) * 100) / 100 - phase + times / 1000 if polled else times
            seen, stream = throw.position(times[:, None])[:, 0] + rng.normal(0, noise, (len(times), 3)), BallStream()
            results = [(stamp, stream.update(stamp, at)) for stamp, at in zip(stamps, seen, strict=True)]
            targets = [(stamp, result.point) for stamp, result in results if result and result.ok[0]]
            firsts.append(float(targets[0][0]) if targets else np.inf)
            misses.append(float(np.linalg.norm(targets[-1][1] - throw.intercept)) if targets else np.inf)
        print(
            f"{'polled' if polled else 'true'} stamps, {1000 * noise:g} mm noise: first target after "
            f"{np.median(firsts):.3f} s, and {1000 * np.median(misses):.1f} mm off at 0.4 s before landing (medians)"
        )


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
    flights = [flight for path in sorted(folder.glob("*.csv")) for flight in read_throws(path)]
    misses = []
    for flight in flights:
        calibration = calibrate(free_parts([other for other in flights if other is not flight]))
        miss = partial(_miss, flight, samples)
        misses.append([miss("polyfit", None), miss("filter", None), miss("filter", calibration)])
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


def main(recordings: Path | None = None, light_recordings: Path | None = None, throws: int = 2000) -> None:
    """Measures the predictors.

    Args:
        recordings: A folder of CSV flights from one tracking set-up, to measure instead of generated throws.
        light_recordings: A folder of numbered tables whose columns are time, x, y and z, for the stated uncertainty.
        throws: How many throws to generate.
    """
    if recordings:
        accuracy_on_recordings(recordings)
    elif light_recordings:
        uncertainty_on_recordings(sorted(light_recordings.glob("[0-9]*.csv")))
    else:
        speed(throws)
        accuracy_on_hard_throws(throws)
        uncertainty_on_light_balls(throws // 4)
        polled_stream(throws // 40)


if __name__ == "__main__":
    tyro.cli(main)
