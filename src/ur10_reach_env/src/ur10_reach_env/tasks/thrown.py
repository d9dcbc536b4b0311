"""The catch task with real throws: an episode is one of them."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ball_trajectory.settings import ThrowSettings
from ur10_reach_env.mdp.balls.numbering import ThrowNumbers
from ur10_reach_env.mdp.balls.scoring import Motion, Outcome, score
from ur10_reach_env.mdp.balls.settings import BallSettings
from ur10_reach_env.mdp.balls.supply import Supply
from ur10_reach_env.mdp.situation import Flags, Goal, Situation
from ur10_reach_env.mdp.task import Verdict
from ur10_reach_env.robots.joints import Array
from ur10_reach_env.robots.kinematics import Kinematics
from ur10_reach_env.scene.scene import Scene
from ur10_reach_env.tasks.catch import Catch, CatchSettings, catching_area

NO_OUTCOME = -1
_MEASURES = ("closest_approach", "closest_time", "tool_speed", "tool_travel", "intercept_error")
# Not NaN, which equals nothing: Gymnasium's checker would take two equal episodes for different ones.
_UNSCORED = {"outcome": NO_OUTCOME} | dict.fromkeys(_MEASURES, np.inf)


class ThrownSettings(BallSettings, CatchSettings):
    pass


class Thrown(Catch):
    """The target is the predicted intercept. An arm that has none yet stands, whatever its action."""

    Settings = ThrownSettings
    reset_options = ("throw", "joints")
    without_effect = ("threshold", "max_steps", "hold", "chain", "retry")
    unseen_seed = 0  # No training sees throws, and a seed gives those that it gives in the demo.
    wide = True

    @classmethod
    def fill_in(cls, values: Mapping[str, Any]) -> dict[str, Any]:
        values = {**values, "throws": str(values.get("throws", "published")), "chain": 0, "retry": 0}
        if not values.keys() >= {"delay", "catch_radius", "predictor"}:
            scenario = ThrowSettings.among(values.items()).scenario()
            predictor = "filter" if values.get("calibration") else scenario.predictor
            values = {"delay": scenario.delay, "catch_radius": scenario.catch_radius, "predictor": predictor} | values
        return super().fill_in(values)

    def __init__(self, settings: Any, scene: Scene, count: int = 1, kinematics: Kinematics | None = None) -> None:
        super().__init__(settings, scene, count, kinematics)
        self.scenario = settings.scenario(catching_area(scene, settings.plane_z))
        self._supply = Supply(settings, self.scenario, settings.action_cycle_rate, count)
        self._times, self._arms = self._supply.cycle_times, np.arange(count)
        self._numbers, self._cycle = ThrowNumbers(count), np.zeros(count, dtype=int)
        self._throws = self._supply.example[np.zeros(count, dtype=int)]
        self._targets = np.full((count, len(self._times), 3), np.nan)
        self._resting_tips = np.zeros((count, 3))
        self._motion = Motion(self._times, *np.zeros((2, len(self._times), count, 6)))
        self._scores = {name: np.full(count, value) for name, value in _UNSCORED.items()}

    def rule(self) -> str:
        return f"coming within {self.settings.catch_radius:g} m of {self.settings.throws} throws"

    def distinct(self, episodes: int) -> int:
        return self.scenario.distinct(episodes)

    def seed(self, rng: np.random.Generator) -> None:
        self._numbers.restart(rng)

    def resample(self, ids: NDArray[np.intp], options: Mapping[str, Any]) -> None:
        first = self._numbers.resample(ids, options)
        throws, self._targets[ids] = self._supply.take(self._numbers.seed, first, len(ids))
        for name in ("path", "arrival_time", "end_time"):
            getattr(self._throws, name)[ids] = getattr(throws, name)

    def begin(self, ids: NDArray[np.intp], joints: Array, rng: np.random.Generator) -> None:
        self._resting_tips[ids] = self.plant.tip_position(joints)
        self._motion.position[0, ids], self._motion.velocity[0, ids] = joints, 0
        for name, column in self._scores.items():
            column[ids] = _UNSCORED[name]

    def goal(self, time: Array) -> Goal:
        self._cycle = np.minimum(np.rint(time * self.settings.action_cycle_rate).astype(int), len(self._times) - 1)
        target = self._targets[self._arms, self._cycle]
        waiting, ball = np.isnan(target[:, 0]), self._throws.position(self._times[self._cycle])
        return Goal(np.where(waiting[:, None], self._resting_tips, target), bodies={"ball": ball}, waiting=waiting)

    def judge(self, now: Situation, out_of_time: Flags) -> Verdict:
        self._motion.position[self._cycle, self._arms] = now.arm.position
        self._motion.velocity[self._cycle, self._arms] = now.arm.velocity
        over = (now.collision | (self._times[self._cycle] >= self._throws.end_time)) & ~now.arm.lost
        if len(ids := np.flatnonzero(over & (self._scores["outcome"] == NO_OUTCOME))):
            self._score(now, ids)
        return Verdict(self._scores["outcome"] == Outcome.CAUGHT, over, now.arm.lost.copy())

    def _score(self, now: Situation, ids: NDArray[np.intp]) -> None:
        # A collision ends an episode before its flight: the arm stays where it is.
        measured = (np.arange(len(self._times))[:, None] <= self._cycle[ids])[..., None]
        position = np.where(measured, self._motion.position[:, ids], now.arm.position[ids])
        motion = Motion(self._times, position, self._motion.velocity[:, ids] * measured)
        rows = score(self._throws[ids], motion, now.collision[ids], self.settings.catch_radius, self.plant.tip_position)
        for name, column in self._scores.items():
            column[ids] = rows[name]

    def metrics(self, now: Situation) -> Mapping[str, np.ndarray]:
        assert now.goal.waiting is not None
        return {
            **{name: column.copy() for name, column in self._scores.items()},
            "throw": self._numbers.of_arms.copy(),
            "time": self._times[self._cycle],
            "has_target": ~now.goal.waiting,
            "intercept": self._throws.intercept,
            "arrival_time": self._throws.arrival_time.copy(),
        }
