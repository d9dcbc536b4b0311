"""What the tasks with a thrown ball share: an episode is one throw."""

import math
from collections.abc import Mapping, Sequence
from typing import Any, ClassVar

import numpy as np

from ball_trajectory.prediction import Predictor
from ball_trajectory.scenarios import Scenario
from ball_trajectory.settings import ThrowSettings
from ball_trajectory.throws import SAMPLE_PERIOD_S, Throws
from ur10_reach_env.mdp.balls.flights import predictions
from ur10_reach_env.mdp.balls.settings import catching_area
from ur10_reach_env.mdp.sampler import Rows
from ur10_reach_env.mdp.situation import Ids
from ur10_reach_env.mdp.task import Task
from ur10_reach_env.robots.joints import Array
from ur10_reach_env.robots.kinematics import Kinematics
from ur10_reach_env.scene.scene import Scene

OVERRUN_S = 0.35
AHEAD_PER_ARM, MIN_AHEAD, MAX_AHEAD = 8, 64, 1000
MIXED_SEED = 2**40
"""Mixed throws add this to their seed, so no evaluation and no demo has them."""
REUSES = 8
"""A mixed throw serves about this often, as predicting it takes as long as an episode."""


class BallTask(Task):
    """A prediction does not depend on the arm, so it is made beforehand, for many throws at once.

    `drawn` has each throw's number, its `intercept` and `end_time`, the `prediction` at each cycle, and `truth`'s rows.
    """

    reset_options: ClassVar[Sequence[str]] = ("throw", "joints")
    unseen_seed = 0  # No training sees these throws, and a seed gives those that it gives in the demo.
    needs_upright = True

    def __init__(self, settings: Any, scene: Scene, count: int = 1, kinematics: Kinematics | None = None) -> None:
        super().__init__(settings, scene, count, kinematics)
        self.scenario: Scenario = settings.scenario(catching_area(scene, settings.plane_z))
        self._mixed = [ThrowSettings(throws=name).scenario(self.scenario.area) for name in self.mixed_in()]
        longest_s = max(each.throws(1).path.shape[1] for each in (self.scenario, *self._mixed)) * SAMPLE_PERIOD_S
        rate = settings.action_cycle_rate
        self.times = np.arange(math.ceil((longest_s + OVERRUN_S) * rate) + 1) / rate
        """Of the cycles, until every flight is over."""
        self._ahead = min(max(count * AHEAD_PER_ARM, MIN_AHEAD), MAX_AHEAD)
        self._ready_seed, self._ready = -1, range(0)
        self.seed(np.random.default_rng(0))

    @classmethod
    def fill_in(cls, values: Mapping[str, Any]) -> dict[str, Any]:
        values = {**values, "throws": str(values.get("throws", "published")), "retry": 0}
        if "delay" not in values and values.get("sim") != "ros_control":
            values["delay"] = ThrowSettings.among(values.items()).scenario().delay
        return super().fill_in(values)

    def mixed_in(self) -> Sequence[str]:
        """The other throws that a training meets too."""
        return ()

    def prediction(self, predictor: Predictor, time: float, last: Array | float) -> Array:
        """What the policy is told of n balls, (n, k)."""
        raise NotImplementedError

    def truth(self, throws: Throws) -> Rows:
        """What it needs to know of the real flights."""
        raise NotImplementedError

    def cycle(self, time: Array) -> tuple[Ids, Ids]:
        """The index of each arm's present cycle in `drawn`. An episode that lasts longer stays at the last."""
        cycle = np.rint(time * self.settings.action_cycle_rate).astype(int)
        return np.arange(self.count), np.minimum(cycle, len(self.times) - 1)

    def stops_at_success(self) -> bool:
        return True

    def distinct(self, episodes: int) -> int:
        return self.scenario.distinct(episodes)

    def seed(self, rng: np.random.Generator) -> None:
        """At the first throw of the generator's seed, as objects_controller does."""
        self._rng, self._seed, self._next = rng, rng.bit_generator.seed_seq.entropy, 0  # type: ignore[attr-defined]

    def resample(self, ids: Ids, options: Mapping[str, Any]) -> None:
        first = options.get("throw", self._next)
        if not isinstance(first, int | np.integer) or first < 0:
            raise ValueError(f"a throw's number must be a whole number from 0, not {first}")
        numbers = range(first, first + len(ids))
        chosen, self._next = self._at_random(numbers) if self._mixed else self._numbered(numbers), numbers.stop
        fresh = {name: rows[chosen] for name, rows in self._rows.items()} | {"throw": np.array(numbers, dtype=int)}
        for name, rows in fresh.items():
            if name not in self.drawn:
                self.drawn[name] = np.resize(rows, (self.count, *rows.shape[1:]))
            self.drawn[name][ids] = rows  # In place, as these are large.
        self.forget(ids)

    def _numbered(self, numbers: range) -> Ids:
        if self._seed != self._ready_seed or numbers.start not in self._ready or numbers.stop > self._ready.stop:
            self._prepare(self._seed, range(numbers.start, numbers.stop + self._ahead))
        return np.array(numbers, dtype=np.intp) - self._ready.start

    def _at_random(self, numbers: range) -> Ids:
        ready = self._ahead * (1 + len(self._mixed))
        start = numbers.start // (REUSES * ready) * self._ahead
        if (MIXED_SEED + self._seed, start) != (self._ready_seed, self._ready.start):
            self._prepare(MIXED_SEED + self._seed, range(start, start + self._ahead))
        return self._rng.integers(ready, size=len(numbers))

    def _prepare(self, seed: int, numbers: range) -> None:
        parts = []
        for index, scenario in enumerate((self.scenario, *self._mixed)):
            throws = scenario.throws(len(numbers), seed + index, numbers.start)
            predictor = self.settings.make_predictor(scenario, len(throws))
            predicted = predictions(throws, predictor, self.times, self.prediction)
            parts.append(
                {"intercept": throws.intercept, "end_time": throws.end_time, "prediction": predicted}
                | self.truth(throws)
            )
        self._ready_seed, self._ready = seed, numbers
        self._rows = {name: np.concatenate([part[name] for part in parts]) for name in parts[0]}
