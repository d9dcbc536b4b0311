"""Catch a thrown ball in a cup, anywhere on its path, and keep it."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray
from pydantic import Field

from ball_trajectory.ballistics import BallState
from ball_trajectory.prediction import REACH_MARGIN_M
from ball_trajectory.settings import ThrowSettings
from ur10_reach_env.mdp.balls.flights import FOLLOW_THROUGH_S, Flights, FlightSupply, expectation, goal_of
from ur10_reach_env.mdp.balls.keeping import NO_FATE, Fate, Keeping
from ur10_reach_env.mdp.balls.meeting import BALL_RADIUS_M, Meeting
from ur10_reach_env.mdp.balls.numbering import ThrowNumbers
from ur10_reach_env.mdp.balls.settings import TrackingSettings
from ur10_reach_env.mdp.balls.sight import SIGHT
from ur10_reach_env.mdp.regions import Region
from ur10_reach_env.mdp.situation import Flags, Goal, Situation, Step
from ur10_reach_env.mdp.task import Task, Verdict
from ur10_reach_env.robots.joints import Array
from ur10_reach_env.robots.kinematics import Kinematics
from ur10_reach_env.scene.bodies import BALL
from ur10_reach_env.scene.scene import Body, Scene
from ur10_reach_env.tasks.catch import CatchSettings, catching_area

RESTITUTION = {"soft": 0.1, "lively": 0.3}
TIPPING_RAD = 1.6
REHEARSAL_SEED = 2**40
"""A rehearsal adds this to its seed, so no evaluation and no demo has its throws."""


class CupSettings(TrackingSettings, CatchSettings):
    ball: Literal["soft", "lively"] = "soft"
    """With a restitution of 0.1, or of 0.3."""
    restitution: float | None = Field(None, ge=0, le=0.9)
    """Of a ball of your own."""
    rehearsal: bool = False
    """As in training: hard throws and those from anywhere are mixed in, and keeping is predicted, not simulated."""


class CupCatch(Task):
    Settings = CupSettings
    defaults = {
        "action_cycle_rate": 30,
        "speed_scale": 1,
        "action": "velocities",
        "hold": True,
        "tool_shape": "cup",
        "tool_offset": (0, 0, 0.125),
        "tool_radius": 0.065,
    }
    training = {
        "algo": "ppo",
        "steps": 5_000_000,
        "gamma": 0.99,
        "log_std_init": -1.0,
        "train_chain": 0,
        "train_max_steps": 180,
        "train_start_turn": 0.05,
        "delay": (0, 0.06),
    }
    in_training = {"rehearsal": True}
    episode_s = 6
    mounting_height = 1
    needs_upright = True
    start = (-0.14, -1.2, 1.8, -1.47, 1.57, 0)
    homing_acceleration = 2  # Or it would spill the ball.
    observation = SIGHT
    reset_options = ("throw", "joints")
    without_effect = ("threshold", "hold", "retry")
    unseen_seed = 0

    @classmethod
    def fill_in(cls, values: Mapping[str, Any]) -> dict[str, Any]:
        values = {**values, "throws": str(values.get("throws", "published"))}
        if "delay" not in values and values.get("sim") != "ros_control":
            values["delay"] = ThrowSettings.among(values.items()).scenario().delay
        return super().fill_in(values)

    @classmethod
    def bodies_for(cls, settings: CupSettings) -> Sequence[Body]:
        bounce = RESTITUTION[settings.ball] if settings.restitution is None else settings.restitution
        return [] if settings.rehearsal else [replace(BALL, size=BALL_RADIUS_M, kind="free", restitution=bounce)]

    def __init__(self, settings: Any, scene: Scene, count: int = 1, kinematics: Kinematics | None = None) -> None:
        super().__init__(settings, scene, count, kinematics)
        if not scene.cup or scene.cup.radius <= BALL_RADIUS_M:
            raise ValueError("the task cup needs the tool_shape 'cup', and a tool_radius that has room for the ball")
        self.scenario = settings.scenario(catching_area(scene, settings.plane_z))
        others = [ThrowSettings(throws=name) for name in ("hard", "anywhere") if settings.rehearsal]
        scenarios = [self.scenario, *(each.scenario(self.scenario.area) for each in others)]
        self._supply = FlightSupply(settings, scenarios, settings.action_cycle_rate, count)
        self._arms, cycles = np.arange(count), len(self._supply.times)
        self._flights = Flights(*(np.zeros((count, *shape)) for shape in ((cycles, 2, 3), (cycles, 10), (3,), ())))
        self._numbers, self._time = ThrowNumbers(count), np.zeros(count)
        self._meeting, self._keeping = Meeting(scene.cup, count, self.plant.limits.period), Keeping(self.plant, count)
        self.seed(np.random.default_rng(0))

    def own_region(self) -> Region:
        return replace(self.scenario.area, outer_radius=self.scenario.area.outer_radius + REACH_MARGIN_M)

    @property
    def tipped_pose(self) -> Array:
        """The start pose, with wrist 1 turned so that the ball rolls out."""
        poses = self.start_pose + np.outer((TIPPING_RAD, -TIPPING_RAD), np.eye(6)[3])
        return poses[self.plant.kinematics.tool_pose(poses)[:, 2, 2].argmin()]

    def rule(self) -> str:
        ball = self.settings.ball if self.settings.restitution is None else "own"
        return f"keeping the {ball} ball of {self.settings.throws} throws"

    def distinct(self, episodes: int) -> int:
        return self.scenario.distinct(episodes)

    def seed(self, rng: np.random.Generator) -> None:
        self._rng = rng
        self._numbers.restart(rng)

    def resample(self, ids: NDArray[np.intp], options: Mapping[str, Any]) -> None:
        first = self._numbers.resample(ids, options)
        if self.settings.rehearsal:
            flights = self._supply.pick(REHEARSAL_SEED + self._numbers.seed, first, len(ids), self._rng)
        else:
            flights = self._supply.take(self._numbers.seed, first, len(ids))
        for column, rows in zip(self._flights, flights, strict=True):
            column[ids] = rows

    def begin(self, ids: NDArray[np.intp], joints: Array, rng: np.random.Generator) -> None:
        self._meeting.reset(ids)
        self._keeping.reset(ids, joints, self._flights.true[ids, 0])

    def goal(self, time: Array) -> Goal:
        cycle = np.minimum(np.rint(time / self.plant.limits.period).astype(int), len(self._supply.times) - 1)
        self._time, flight = time, self._flights.true[self._arms, cycle]
        return goal_of(self._flights.expected[self._arms, cycle])._replace(bodies={"ball": flight[:, 0]}, flight=flight)

    def goal_for(self, estimate: BallState, age: Array) -> Goal:
        """For a live ball, from the predictor's estimate of (n,) seconds ago."""
        return goal_of(expectation(estimate, age, self.scenario.area))

    def judge(self, now: Situation, out_of_time: Flags) -> Verdict:
        assert now.goal.flight is not None
        if not (now.arm.ball or self.settings.rehearsal):
            raise ValueError("only sim mujoco and sim gazebo can tell whether a ball is kept")
        to_end = self._flights.end_time - self._time
        over = to_end < -FOLLOW_THROUGH_S
        flying = ~(now.arm.ball.touched if now.arm.ball else self._meeting.met)
        self._keeping.update(now.arm, now.goal.flight, self._time, flying, over)
        self._meeting.update(now, now.goal.flight, to_end, self._keeping.struck)
        if self.settings.rehearsal:
            ended, kept = over | now.collision, over & self._meeting.likely_kept & ~now.collision
        else:
            ended, kept = self._keeping.fate != NO_FATE, self._keeping.fate == Fate.KEPT
        return Verdict(kept & ~now.arm.lost, ended & ~now.arm.lost, now.arm.lost | (out_of_time & ~ended))

    def reward(self, step: Step) -> Array:
        return self._meeting.reward

    def metrics(self, now: Situation) -> Mapping[str, np.ndarray]:
        if self.settings.rehearsal:
            return {}
        names = ("contact_time", "contact_position", "contact_velocity", "impact_speed")
        return {name: getattr(self._keeping, name).copy() for name in names} | {
            "outcome": self._keeping.fate.copy(),
            "closest_approach": self._meeting.miss.copy(),
            "time": self._time.copy(),
            "throw": self._numbers.of_arms.copy(),
            "intercept": self._flights.intercept.copy(),
        }
