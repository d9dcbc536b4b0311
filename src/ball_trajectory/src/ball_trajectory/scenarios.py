"""A scenario is a set of throws with its command delay, catch radius and predictor: built in, saved or recorded."""

from collections.abc import Callable
from dataclasses import astuple, dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from ball_trajectory.area import CATCHING_AREA, CatchingArea
from ball_trajectory.drag_filter import DragFilter
from ball_trajectory.flight import Flight
from ball_trajectory.predictors import PredictorName
from ball_trajectory.recordings import read_flight
from ball_trajectory.thrower import Sector, Thrower
from ball_trajectory.throws import DEPTH_M, PER_THROW, SAMPLE_PERIOD_S, Throws, crossing_time
from rl_base.files import atomic_write, read_arrays
from rl_base.formats import check_version
from rl_base.transforms import BASE_FRAME

VERSION = 1
MAX_SAVED_THROWS = 100_000
_MAX_UNPACKED_BYTES = 1_000_000_000
_MAX_REPLAYED_SAMPLES = 1000
_EXTRAPOLATED_S = 2.0
_ARRAYS = ("sample_times", *PER_THROW)


@dataclass(frozen=True)
class Scenario:
    source: Callable[[np.ndarray, int], Throws]
    """Gives the throws with some numbers, for a seed."""
    size: int | None
    """After this many throws they repeat; None if they never do."""
    delay: float = 0.0
    catch_radius: float = 0.1
    predictor: PredictorName = "filter"
    area: CatchingArea = CATCHING_AREA

    def distinct(self, count: int) -> int:
        """How many of the first `count` throws differ. A repeat is no new evidence."""
        return min(count, self.size or count)

    def throws(self, count: int, seed: int = 0, first: int = 0) -> Throws:
        """Throws `first` to `first + count - 1`. A throw depends on its number and the seed alone."""
        if count < 1 or seed < 0:
            raise ValueError(f"episodes must be at least 1 and the seed at least 0, not {count} and {seed}")
        numbers = np.arange(first, first + count)
        return self.source(numbers % self.size if self.size else numbers, seed)

    def save(self, path: Path, count: int, seed: int = 0) -> None:
        if count > MAX_SAVED_THROWS:
            raise ValueError(f"a file holds at most {MAX_SAVED_THROWS:,} throws, not {count:,}")
        if path.suffix != ".npz":
            raise ValueError(f"the name of a throws file must end in .npz, unlike {path}")
        throws = self.throws(count, seed)
        with atomic_write(path) as file:
            np.savez(
                file,
                version=VERSION,
                delay=self.delay,
                catch_radius=self.catch_radius,
                predictor=self.predictor,
                area=astuple(self.area),
                **{name: getattr(throws, name) for name in _ARRAYS},
            )


_HARD = Thrower(flight_time_s=(0.8, 1.0), drag_per_m=(0.005, 0.02), noise_m=0.002, dropped_share=0.05)
_ANYWHERE = replace(_HARD, flight_time_s=(0.8, 1.3), origin=Sector((3.0, 6.0), np.radians(75), (-0.5, 0.8)))
SCENARIOS = {
    "published": Scenario(Thrower(flight_time_s=(1.0, 1.2)), size=10_000, predictor="polyfit"),
    "hard": Scenario(_HARD, size=None, delay=0.035, catch_radius=0.05),
    "anywhere": Scenario(_ANYWHERE, size=None, delay=0.035, catch_radius=0.05),
}


def load_scenario(name_or_path: str | Path, area: CatchingArea = CATCHING_AREA) -> Scenario:
    """One of `SCENARIOS`, a saved set (.npz), or a recording in base_link, for which `area` gives the plane."""
    if isinstance(name_or_path, str) and name_or_path in SCENARIOS:
        return SCENARIOS[name_or_path]
    path = Path(name_or_path).expanduser()
    if not path.is_file():
        raise ValueError(f"the throws '{name_or_path}' are neither a file nor one of {', '.join(SCENARIOS)}")
    if path.suffix.lower() == ".npz":
        return _load_saved(path)
    throws = replay(read_flight(path, frame=BASE_FRAME), area)
    return Scenario(lambda numbers, _: throws[numbers], size=1, area=area)


def _load_saved(path: Path) -> Scenario:
    damaged = ValueError(f"{path} is damaged or no throws file; write it again with 'ur10-rl throws'")
    saved: dict[str, Any] = {
        name: array if array.ndim else array.item() for name, array in read_arrays(path, _MAX_UNPACKED_BYTES).items()
    }
    check_version(path, saved.get("version"), VERSION)
    try:
        arrays = {name: np.asarray(saved[name], dtype=float) for name in _ARRAYS}
        throws = Throws(**arrays, area=CatchingArea(*map(float, saved.get("area", ()))))
        count, steps, axes = throws.path.shape
        consistent = throws.samples.shape == (count, len(throws.sample_times), 3) and count and steps >= 3 and axes == 3
        if not (consistent and throws.arrival_time.shape == throws.end_time.shape == (count,)):
            raise damaged
        delay, catch_radius, predictor = float(saved["delay"]), float(saved["catch_radius"]), saved["predictor"]
    except (KeyError, TypeError, ValueError):
        raise damaged from None
    return Scenario(lambda numbers, _: throws[numbers], _period(throws), delay, catch_radius, predictor, throws.area)


def _period(throws: Throws) -> int:
    """After how many the throws repeat, as they do in a file that was saved from a smaller set."""
    for shift in np.flatnonzero(throws.end_time == throws.end_time[0])[1:]:
        if np.array_equal(throws.samples[shift], throws.samples[0], equal_nan=True):
            repeats = np.array_equal(throws.samples[shift:], throws.samples[:-shift], equal_nan=True)
            return int(shift) if repeats else len(throws)
    return len(throws)


def replay(flight: Flight, area: CatchingArea = CATCHING_AREA) -> Throws:
    """The truth is the recording without its outliers, and the filter's forecast from where it stops."""
    from scipy.interpolate import CubicSpline

    flight = flight.thinned(_MAX_REPLAYED_SAMPLES)
    times, tracked = flight.times - flight.times[0], DragFilter()
    used = np.array([tracked.update(time, at[None])[0] for time, at in zip(times, flight.positions, strict=True)])
    grid = np.arange(0, times[-1] + _EXTRAPOLATED_S, SAMPLE_PERIOD_S)
    recorded = grid <= times[used][-1]
    spline = CubicSpline(times[used], flight.positions[used])
    path = np.concatenate([spline(grid[recorded]), tracked.ahead(grid[~recorded, None] - times[-1])[:, 0]])[None]
    end_time = np.nan_to_num(crossing_time(path, area.plane_z - DEPTH_M), nan=times[-1])
    samples = np.where((times <= end_time)[:, None], flight.positions, np.nan)[None]
    return Throws(times, samples, path, crossing_time(path, area.plane_z), end_time, area)
