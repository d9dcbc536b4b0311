"""Where an episode's draws come from: a sampler that draws ahead, or the options of `reset`."""

from collections.abc import Callable, Mapping
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from ur10_reach_env.robots.geometry import rotation_of
from ur10_reach_env.robots.joints import Array

Rows = dict[str, np.ndarray]

FIRST_BLOCK, LARGEST_BLOCK = 8, 1024
MAX_FRUITLESS_DRAWS = 4000
MAX_TARGET_COORDINATE = 3.0


class Sampler:
    """Draws in blocks whose sizes are fixed, so the k-th row of a generator is the same however they are taken."""

    def __init__(self, draw: Callable[[np.random.Generator, int], Rows], wanted: str) -> None:
        """`draw` may give fewer rows than it is asked for. `wanted` says what it looks for."""
        self._draw, self._wanted = draw, wanted
        self.seed(np.random.default_rng())

    def seed(self, rng: np.random.Generator) -> None:
        self._rng, self._block = rng, FIRST_BLOCK
        self._rows: Rows = {}

    def take(self, count: int) -> Rows:
        fruitless = 0
        while _length(self._rows) < max(count, 1):
            more = {name: np.asarray(rows) for name, rows in self._draw(self._rng, self._block).items()}
            if len({len(rows) if rows.ndim else None for rows in more.values()} | {_length(more)}) > 1:
                shapes = ", ".join(f"{name} {rows.shape}" for name, rows in more.items())
                raise ValueError(f"a task's draw must give as many rows of each entry, not {shapes}")
            fruitless = 0 if _length(more) else fruitless + self._block
            if fruitless > MAX_FRUITLESS_DRAWS:
                raise ValueError(f"{fruitless:,} draws did not give {self._wanted}")
            self._rows = {name: np.concatenate([self._rows.get(name, rows[:0]), rows]) for name, rows in more.items()}
            self._block = min(2 * self._block, LARGEST_BLOCK)
        taken = {name: rows[:count] for name, rows in self._rows.items()}
        self._rows = {name: rows[count:] for name, rows in self._rows.items()}
        return taken


def _length(rows: Rows) -> int:
    return max((len(each) for each in rows.values() if each.ndim), default=0)


def with_rows(table: Mapping[str, np.ndarray], count: int, ids: np.ndarray, rows: Mapping[str, np.ndarray]) -> Rows:
    """A table of `count` rows with those at `ids` replaced. It is a copy, as earlier situations hold the old one."""
    result = dict(table)
    for name, values in rows.items():
        result[name] = table[name] if name in table else np.resize(values, (count, *values.shape[1:]))
        result[name] = result[name].astype(np.result_type(result[name], values))
        result[name][ids] = values
    return result


def checked_options(options: Mapping[str, Any], count: int) -> Rows:
    """The draws that the options of `reset` stand for, a row for each arm."""
    rows = {}
    if "target" in options:
        wanted = f"a target must be x, y, z in metres, each within ±{MAX_TARGET_COORDINATE}"
        rows["target"] = checked_rows(
            options["target"], (count, 3), -MAX_TARGET_COORDINATE, MAX_TARGET_COORDINATE, wanted
        )
    if "orientation" in options:
        wanted = "an orientation must be a unit quaternion x, y, z, w"
        quaternions = checked_rows(options["orientation"], (count, 4), -1.01, 1.01, wanted)
        if not np.allclose(np.linalg.norm(quaternions, axis=1), 1, atol=0.01):
            raise ValueError(f"{wanted}, not {np.ravel(options['orientation'])[:4].tolist()}")
        rows["rotation"] = rotation_of(quaternions)
    return rows


def checked_rows(
    given: ArrayLike, shape: tuple[int, int], low: Array | float, high: Array | float, wanted: str
) -> Array:
    """One row for all arms, or one for each."""
    values = np.asarray(given, dtype=float)
    if values.shape not in (shape[1:], shape) or not ((low <= values) & (values <= high)).all():
        raise ValueError(f"{wanted}, not {values.tolist()!s:.80}")
    return np.broadcast_to(values, shape).copy()
