"""A scenario is a set of throws with its command delay, catch radius and predictor: built in, saved or recorded."""

import zipfile
from collections.abc import Callable
from dataclasses import dataclass, fields
from pathlib import Path

import numpy as np

from ball_trajectory.drag_filter import DragFilter
from ball_trajectory.flight import Flight
from ball_trajectory.predictors import PredictorName
from ball_trajectory.recordings import read_flight
from ball_trajectory.thrower import Thrower
from ball_trajectory.throws import DEPTH_M, SAMPLE_PERIOD_S, Throws, crossing_time
from rl_base.files import atomic_write
from rl_base.formats import check_version
from rl_base.transforms import BASE_FRAME

VERSION = 1
MAX_SAVED_THROWS = 100_000
_MAX_UNPACKED_BYTES = 1_000_000_000
_MAX_REPLAYED_SAMPLES = 1000
_EXTRAPOLATED_S = 2.0


@dataclass(frozen=True)
class Scenario:
    source: Callable[[np.ndarray, int], Throws]
    """Gives the throws with some numbers, for a seed."""
    size: int | None
    """After this many throws they repeat; None if they never do."""
    delay: float = 0.0
    catch_radius: float = 0.1
    predictor: PredictorName = "filter"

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
        arrays = vars(self.throws(count, seed))
        with atomic_write(path) as file:
            np.savez(
                file,
                version=VERSION,
                delay=self.delay,
                catch_radius=self.catch_radius,
                predictor=self.predictor,
                **arrays,
            )


SCENARIOS = {
    "published": Scenario(Thrower(flight_time_s=(1.0, 1.2)).throw, size=10_000, predictor="polyfit"),
    "hard": Scenario(
        Thrower(flight_time_s=(0.8, 1.0), drag_per_m=(0.005, 0.02), noise_m=0.002, dropped_share=0.05).throw,
        size=None,
        delay=0.035,
        catch_radius=0.05,
    ),
}


def load_scenario(name_or_path: str | Path) -> Scenario:
    """`published`, `hard`, a saved set (.npz), or a recorded flight in base_link (CSV or .bag)."""
    if isinstance(name_or_path, str) and name_or_path in SCENARIOS:
        return SCENARIOS[name_or_path]
    path = Path(name_or_path).expanduser()
    if not path.is_file():
        raise ValueError(f"the throws '{name_or_path}' are neither a file nor one of {', '.join(SCENARIOS)}")
    if path.suffix.lower() == ".npz":
        return _load_saved(path)
    throws = replay(read_flight(path, frame=BASE_FRAME))
    return Scenario(lambda numbers, _: throws[numbers], size=1)


def _load_saved(path: Path) -> Scenario:
    damaged = ValueError(f"{path} is damaged or no throws file; write it again with 'ur10-rl throws'")
    try:
        with zipfile.ZipFile(path) as archive:
            if sum(member.file_size for member in archive.infolist()) > _MAX_UNPACKED_BYTES:
                raise damaged
        with np.load(path) as file:
            saved = {name: array if array.ndim else array.item() for name, array in file.items()}
    except (zipfile.BadZipFile, ValueError, AttributeError):
        raise damaged from None
    check_version(path, saved.get("version"), VERSION)
    try:
        throws = Throws(*(np.asarray(saved[field.name], dtype=float) for field in fields(Throws)))
        count, steps, axes = throws.path.shape
        consistent = throws.samples.shape == (count, len(throws.sample_times), 3) and count and steps >= 3 and axes == 3
        if not (consistent and throws.arrival_time.shape == throws.end_time.shape == (count,)):
            raise damaged
        terms = float(saved["delay"]), float(saved["catch_radius"]), saved["predictor"]
    except (KeyError, TypeError, ValueError):
        raise damaged from None
    return Scenario(lambda numbers, _: throws[numbers], count, *terms)


def replay(flight: Flight) -> Throws:
    """The truth is the recording without its outliers, and the filter's forecast from where it stops."""
    from scipy.interpolate import CubicSpline

    flight = flight.thinned(_MAX_REPLAYED_SAMPLES)
    times, tracked = flight.times - flight.times[0], DragFilter()
    used = np.array([tracked.update(time, at[None])[0] for time, at in zip(times, flight.positions, strict=True)])
    grid = np.arange(0, times[-1] + _EXTRAPOLATED_S, SAMPLE_PERIOD_S)
    recorded = grid <= times[used][-1]
    spline = CubicSpline(times[used], flight.positions[used])
    path = np.concatenate([spline(grid[recorded]), tracked.ahead(grid[~recorded, None] - times[-1])[:, 0]])[None]
    end_time = np.nan_to_num(crossing_time(path, -DEPTH_M), nan=times[-1])
    samples = np.where((times <= end_time)[:, None], flight.positions, np.nan)[None]
    return Throws(times, samples, path, crossing_time(path, 0.0), end_time)
