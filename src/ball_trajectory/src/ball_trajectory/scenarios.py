"""A scenario is a set of throws with its command delay, catch radius and predictor: built in, saved or recorded."""

from collections.abc import Callable
from dataclasses import astuple, dataclass, replace
from functools import lru_cache, partial
from pathlib import Path
from typing import Any

import numpy as np

from ball_trajectory.area import CATCHING_AREA, CatchingArea
from ball_trajectory.predictors import PredictorName
from ball_trajectory.recordings import is_bag, read_throws
from ball_trajectory.recordings.reading import Reading
from ball_trajectory.replay import Placement, replay
from ball_trajectory.thrower import Sector, Thrower
from ball_trajectory.throws import PER_THROW, Throws
from rl_base.files import atomic_write, read_arrays
from rl_base.formats import check_version
from rl_base.transforms import BASE_FRAME

VERSION = 1
MAX_SAVED_THROWS = 100_000
_MAX_UNPACKED_BYTES = 1_000_000_000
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


def load_scenario(name_or_path: str | Path) -> Scenario:
    """One of `SCENARIOS`, a saved set (.npz), or a recording in base_link. `ThrowSettings` has more options."""
    if isinstance(name_or_path, str) and name_or_path in SCENARIOS:
        return SCENARIOS[name_or_path]
    path = existing(name_or_path)
    return _load_saved(path) if is_saved(path) else load_recording(path, Reading())


def existing(throws: str | Path) -> Path:
    path = Path(throws).expanduser()
    if not path.exists():
        raise ValueError(f"the throws '{throws}' are neither a file nor one of {', '.join(SCENARIOS)}")
    return path


def is_saved(path: Path) -> bool:
    return path.suffix.lower() == ".npz"


def load_recording(
    path: Path, reading: Reading, robot: Placement | None = None, area: CatchingArea = CATCHING_AREA
) -> Scenario:
    """All its throws. Unless it is told where the robot stands, a table is in base_link and a bag is brought there."""
    if robot is None and is_bag(path):
        reading = replace(reading, frame=reading.frame or BASE_FRAME)
    throws = _replayed(path.resolve(), path.stat().st_mtime_ns, reading, robot or Placement(), area)
    return Scenario(partial(_picked, throws), len(throws), area=area)


@lru_cache(maxsize=1)  # One command asks for its scenario several times.
def _replayed(path: Path, _modified: int, reading: Reading, robot: Placement, area: CatchingArea) -> Throws:
    return replay([robot.in_base_frame(flight) for flight in read_throws(path, reading)], area)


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
    return Scenario(partial(_picked, throws), _period(throws), delay, catch_radius, predictor, throws.area)


def _picked(throws: Throws, numbers: np.ndarray, _seed: int) -> Throws:
    return throws[numbers]


def _period(throws: Throws) -> int:
    """After how many the throws repeat, as they do in a file that was saved from a smaller set."""
    for shift in np.flatnonzero(throws.end_time == throws.end_time[0])[1:]:
        if np.array_equal(throws.samples[shift], throws.samples[0], equal_nan=True):
            repeats = np.array_equal(throws.samples[shift:], throws.samples[:-shift], equal_nan=True)
            return int(shift) if repeats else len(throws)
    return len(throws)
