"""The catch task with real throws, as it is judged."""

from collections.abc import Mapping
from functools import cached_property
from typing import Any

import numpy as np

from ball_trajectory.prediction import Predictor
from ball_trajectory.settings import ThrowSettings
from ball_trajectory.throws import Throws
from ur10_reach_env.mdp import rewards
from ur10_reach_env.mdp.balls.scoring import Motion, Outcome, score
from ur10_reach_env.mdp.balls.settings import ThrownSettings
from ur10_reach_env.mdp.balls.task import BallTask
from ur10_reach_env.mdp.sampler import Rows, with_rows
from ur10_reach_env.mdp.situation import Flags, Goal, Ids, Situation
from ur10_reach_env.robots.joints import Array
from ur10_reach_env.tasks.catch import Catch

NO_OUTCOME = -1
MEASURES = ("closest_approach", "closest_time", "tool_speed", "tool_travel", "intercept_error")


class Thrown(BallTask, Catch):
    """The target is the latest predicted intercept. An arm that has none yet stands, whatever its action."""

    Settings = ThrownSettings
    reward_terms = {term: weight for term, weight in Catch.reward_terms.items() if term is not rewards.failure}
    # Not NaN, which equals nothing: Gymnasium's checker would take two equal episodes for different ones.
    initial_memory = {"outcome": NO_OUTCOME, **dict.fromkeys(MEASURES, np.inf)}
    episode_s = 60  # The flight ends it sooner.
    without_effect = ("threshold", "max_steps", "hold", "chain", "retry")
    wide = True

    @classmethod
    def fill_in(cls, values: Mapping[str, Any]) -> dict[str, Any]:
        values = super().fill_in({key: value for key, value in values.items() if key != "max_steps"} | {"chain": 0})
        if values.keys() >= {"catch_radius", "predictor"}:
            return values
        scenario = ThrowSettings.among(values.items()).scenario()
        predictor = "filter" if values.get("calibration") else scenario.predictor
        return {"catch_radius": scenario.catch_radius, "predictor": predictor} | values

    def prediction(self, predictor: Predictor, time: float, last: Array | float) -> Array:
        return np.where((target := predictor.target()).ok[:, None], target.point, last)

    def truth(self, throws: Throws) -> Rows:
        return {"path": throws.path, "arrival_time": throws.arrival_time}

    def begin(self, ids: Ids, joints: Array, rng: np.random.Generator) -> None:
        self.drawn = with_rows(self.drawn, self.count, ids, {"tip": self.plant.tip_position(joints)})
        self._motion.position[0, ids], self._motion.velocity[0, ids] = joints, 0

    def goal(self, time: Array) -> Goal:
        target, time = self.drawn["prediction"][self.cycle(time)], self.times[self.cycle(time)[1]]
        waiting, ball = np.isnan(target[:, 0]), self._throws.position(time)
        target = np.where(waiting[:, None], self.drawn["tip"], target)
        return Goal(target, bodies={"ball": ball}, waiting=waiting, extra={"time": time})

    def remember(self, before: Situation, now: Situation) -> Mapping[str, np.ndarray]:
        """It scores a throw once that is over. After a collision, the arm stays where it is."""
        arms, cycle = self.cycle(time := now.goal.extra["time"])
        self._motion.position[cycle, arms], self._motion.velocity[cycle, arms] = now.arm[:2]
        over = (now.collision | (time >= self.drawn["end_time"])) & ~now.arm.lost
        if not len(ids := np.flatnonzero(over & (now.memory["outcome"] == NO_OUTCOME))):
            return {}
        measured = (self.times[:, None] <= time[ids])[..., None]
        position = np.where(measured, self._motion.position[:, ids], now.arm.position[ids])
        motion = Motion(self.times, position, self._motion.velocity[:, ids] * measured)
        rows = score(self._throws[ids], motion, now.collision[ids], self.settings.catch_radius, self.plant.tip_position)
        return with_rows(now.memory, self.count, ids, {name: rows[name] for name in now.memory})

    def success(self, now: Situation) -> Flags:
        return now.memory["outcome"] == Outcome.CAUGHT

    def failure(self, now: Situation) -> Flags:
        return (now.memory["outcome"] != NO_OUTCOME) & ~self.success(now)

    def rule(self) -> str:
        return f"coming within {self.settings.catch_radius:g} m of {self.settings.throws} throws"

    def metrics(self, now: Situation) -> Mapping[str, np.ndarray]:
        assert now.goal.waiting is not None
        throw = {name: self.drawn[name] for name in ("throw", "intercept", "arrival_time")}
        return {**now.memory, **throw, "time": now.goal.extra["time"], "has_target": ~now.goal.waiting}

    @cached_property
    def _motion(self) -> Motion:
        return Motion(self.times, *np.zeros((2, len(self.times), self.count, 6)))

    @property
    def _throws(self) -> Throws:
        """Without their samples."""
        path, arrival, end = (self.drawn[name] for name in ("path", "arrival_time", "end_time"))
        return Throws(np.zeros(0), path[:, :0], path, arrival, end, self.scenario.area)
