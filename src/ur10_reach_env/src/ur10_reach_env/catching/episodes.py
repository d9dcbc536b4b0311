"""The catch task's evaluation mode: an episode is one throw."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from rl_base.settings import unknown
from ur10_reach_env.catching.scoring import Motion, Outcome, score
from ur10_reach_env.catching.settings import CatchSettings
from ur10_reach_env.catching.supply import Supply
from ur10_reach_env.envs.episodes import Episodes, Flags
from ur10_reach_env.presets import Preset
from ur10_reach_env.robots.motion import Reference
from ur10_reach_env.robots.ur10 import Array
from ur10_reach_env.situation import Situation

NO_OUTCOME = -1
_MEASURES = ("closest_approach", "closest_time", "tool_speed", "tool_travel", "intercept_error")
# Not NaN, which equals nothing: Gymnasium's checker would take two equal episodes for different ones.
_UNSCORED = {"outcome": NO_OUTCOME} | dict.fromkeys(_MEASURES, np.inf)


class CatchEpisodes(Episodes):
    """The target is the predicted intercept. An arm that has none yet stands, whatever its action."""

    def __init__(self, settings: CatchSettings, count: int) -> None:
        self._supply = Supply(settings, count)
        self._times = self._supply.cycle_times
        super().__init__(settings.replace(hold=True, chain=0, max_steps=len(self._times)), count)
        self.preset = self._patient = _Patient(self.preset, count)
        self._catch_radius = settings.catch_radius
        self._arms = np.arange(count)
        self._seed = self._next_throw = 0
        self._number, self._cycle = np.zeros((2, count), dtype=int)
        self._throws = self._supply.example[np.zeros(count, dtype=int)]
        self._targets = np.full((count, len(self._times), 3), np.nan)
        self._motion = Motion(self._times, *np.zeros((2, len(self._times), count, 6)))
        self._scores = {name: np.full(count, value) for name, value in _UNSCORED.items()}
        self._generator: np.random.Generator | None = None

    def draw_from(self, rng: np.random.Generator) -> None:
        """A new generator starts at the first throw of its seed, as objects_controller does."""
        super().draw_from(rng)
        if rng is not self._generator:
            self._generator, self._next_throw = rng, 0
            self._seed = rng.bit_generator.seed_seq.entropy  # type: ignore[attr-defined]

    def reset(self, ids: NDArray[np.intp], options: dict[str, Any] | None = None) -> None:
        options = options or {}
        for key in options.keys() - {"throw"}:
            raise unknown("reset option", key, ["throw"])
        first = options.get("throw", self._next_throw)
        if not isinstance(first, int | np.integer) or first < 0:
            raise ValueError(f"a throw's number must be a whole number from 0, not {first}")
        super().reset(ids, {"target": self.arm.kinematics.tool_position(np.array([self.settings.start_pose]))[0]})
        throws, self._targets[ids] = self._supply.take(self._seed, int(first), len(ids))
        for name in ("path", "arrival_time", "end_time"):
            getattr(self._throws, name)[ids] = getattr(throws, name)
        self._number[ids], self._next_throw = first + np.arange(len(ids)), first + len(ids)
        self._cycle[ids] = 0
        for name, column in self._scores.items():
            column[ids] = _UNSCORED[name]
        self._look()

    def step(self, action: Array) -> tuple[Array, Flags, Flags]:
        reward, collided, _ = super().step(action)
        self._cycle = np.minimum(self._cycle + 1, len(self._times) - 1)
        self._look()
        terminated = collided | (self._times[self._cycle] >= self._throws.end_time)
        lost = self.now.arm.lost
        self._score(np.flatnonzero(terminated & ~lost & (self._scores["outcome"] == NO_OUTCOME)))
        return reward, terminated & ~lost, lost.copy()

    def _look(self) -> None:
        """Notes the joints, and brings the ball and the target up to the present."""
        self._motion.position[self._cycle, self._arms] = self.now.arm.position
        self._motion.velocity[self._cycle, self._arms] = self.now.arm.velocity
        self.ball = self._throws.position(self._times[self._cycle])
        self.arm.show("ball", self.ball)
        target = self._targets[self._arms, self._cycle]
        self._patient.waiting = np.isnan(target[:, :1])
        self.retarget(np.where(self._patient.waiting, self.now.target, target))

    def _score(self, ids: NDArray[np.intp]) -> None:
        if not len(ids):
            return
        # A collision ends an episode before its flight: the arm stays where it is.
        measured = (np.arange(len(self._times))[:, None] <= self._cycle[ids])[..., None]
        position = np.where(measured, self._motion.position[:, ids], self.now.arm.position[ids])
        motion = Motion(self._times, position, self._motion.velocity[:, ids] * measured)
        rows = score(self._throws[ids], motion, self.now.arm.collision[ids], self._catch_radius, self.arm.kinematics)
        for name, column in self._scores.items():
            column[ids] = rows[name]

    def info(self) -> dict[str, np.ndarray]:
        return super().info() | {
            **{name: column.copy() for name, column in self._scores.items()},
            "is_success": self._scores["outcome"] == Outcome.CAUGHT,
            "throw": self._number.copy(),
            "time": self._times[self._cycle],
            "ball_position": self.ball.copy(),
            "has_target": ~self._patient.waiting[:, 0],
            "intercept": self._throws.intercept,
            "arrival_time": self._throws.arrival_time.copy(),
        }


class _Patient(Preset):
    """Another preset, under which the arms that are `waiting` stand."""

    def __init__(self, preset: Preset, count: int) -> None:
        super().__init__(preset.settings)
        self._preset, self.low, self.high = preset, preset.low, preset.high
        self.waiting = np.ones((count, 1), dtype=bool)

    def _features(self, now: Situation) -> tuple[Array, ...]:
        return self._preset._features(now)

    def command(self, now: Situation, action: Array) -> Reference:
        moving = self._preset.command(now, action)
        return Reference(*np.where(self.waiting, now.arm.reference, moving))
