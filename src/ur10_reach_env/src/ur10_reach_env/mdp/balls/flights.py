"""Throws, cycle by cycle: where the ball is, and what the predictor expects of it."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ball_trajectory.area import CatchingArea
from ball_trajectory.ballistics import GRAVITY, BallState, drag_per_unit
from ball_trajectory.prediction import SAME_INSTANT_S, in_reach
from ball_trajectory.scenarios import Scenario
from ball_trajectory.throws import SAMPLE_PERIOD_S, Throws
from ur10_reach_env.mdp.balls.settings import TrackingSettings
from ur10_reach_env.mdp.situation import Goal
from ur10_reach_env.robots.joints import Array

FOLLOW_THROUGH_S = 0.25
"""This long after a ball is expected at the plane, the arm has no target any more."""
OVERRUN_S = 0.35
LAST_CHORD_S = 0.03
NO_BALL = np.array([0.3, 0, 0.3, -5, 0, -5, *GRAVITY, 1])
"""Stands in while no ball is expected, so that everything stays finite."""
AHEAD_PER_ARM, MIN_AHEAD, MAX_AHEAD = 8, 64, 1000
REUSES = 8


def expectation(state: BallState, age: Array, area: CatchingArea) -> Array:
    """From estimates that are (n,) seconds old: position, velocity and acceleration at the plane, and the time left.

    That is (n, 10), and NaN for a ball that does not come down within the arm's reach.
    """
    duration, point, velocity = state.descend(area.plane_z)
    pushed = state.acceleration + state.drag[:, None] * drag_per_unit(velocity) + np.cross(state.spin, velocity)
    rows = np.column_stack([point, velocity, pushed, duration - age])
    return np.where(in_reach(point, area)[:, None], rows, np.nan)


def goal_of(expected: Array) -> Goal:
    """An arm waits unless a ball is expected."""
    waiting = ~(expected[:, 9] > -FOLLOW_THROUGH_S)
    rows = np.where(waiting[:, None], NO_BALL, expected)
    extra = {"ball_velocity": rows[:, 3:6], "ball_acceleration": rows[:, 6:9], "time_left": rows[:, 9:]}
    return Goal(rows[:, :3], waiting=waiting, extra=extra)


class Flights(NamedTuple):
    true: Array
    """Position and velocity of balls that nothing stops, (n, cycles, 2, 3)."""
    expected: Array
    """Their `expectation`, (n, cycles, 10)."""
    intercept: Array
    """Where they come down through the plane, (n, 3)."""
    end_time: Array
    """When they are past it, (n,)."""

    def rows(self, ids: slice | np.ndarray) -> "Flights":
        return Flights(*(column[ids] for column in self))


class FlightSupply:
    """A prediction does not depend on the arm, so it is made beforehand, for many throws at once."""

    def __init__(self, settings: TrackingSettings, scenarios: Sequence[Scenario], rate: float, arms: int) -> None:
        self._settings, self._scenarios, self._period = settings, scenarios, 1 / rate
        self._ahead = min(max(arms * AHEAD_PER_ARM, MIN_AHEAD), MAX_AHEAD)
        longest_s = max(scenario.throws(1).path.shape[1] for scenario in scenarios) * SAMPLE_PERIOD_S
        self.times = np.arange(math.ceil((longest_s + OVERRUN_S) * rate) + 1) / rate
        self._seed, self._ready = -1, range(0)

    def take(self, seed: int, first: int, count: int) -> Flights:
        """The first scenario's throws with these numbers."""
        if seed != self._seed or first not in self._ready or first + count > self._ready.stop:
            self._seed, self._ready = seed, range(first, first + count + self._ahead)
            self._flights = self._make(self._scenarios[0], seed)
        return self._flights.rows(np.arange(count) + first - self._ready.start)

    def pick(self, seed: int, first: int, count: int, rng: np.random.Generator) -> Flights:
        """From all scenarios at random. A throw serves several times, as predicting it takes as long as an episode."""
        start = first // (REUSES * self._ahead * len(self._scenarios)) * self._ahead
        if (seed, start) != (self._seed, self._ready.start):
            self._seed, self._ready = seed, range(start, start + self._ahead)
            made = [self._make(scenario, seed + index) for index, scenario in enumerate(self._scenarios)]
            self._flights = Flights(*map(np.concatenate, zip(*made, strict=True)))
        return self._flights.rows(rng.integers(len(self._flights.true), size=count))

    def _make(self, scenario: Scenario, seed: int) -> Flights:
        throws = scenario.throws(len(self._ready), seed, self._ready.start)
        return Flights(self._true(throws), self._expected(scenario, throws), throws.intercept, throws.end_time)

    def _true(self, throws: Throws) -> Array:
        """Each velocity is the one with which a ball falls to the next position. Past its end, a throw falls on."""
        times = np.append(self.times, self.times[-1] + self._period)[:, None]
        chord = throws.position(throws.end_time) - throws.position(throws.end_time - LAST_CHORD_S)
        last_velocity = chord / LAST_CHORD_S + GRAVITY * LAST_CHORD_S / 2
        past = np.maximum(times - throws.end_time, 0)[..., None]
        position = throws.position(times) + past * (last_velocity + GRAVITY * past / 2)
        velocity = np.diff(position, axis=0) / self._period - GRAVITY * self._period / 2
        return np.stack([position[:-1], velocity], axis=2).swapaxes(0, 1)

    def _expected(self, scenario: Scenario, throws: Throws) -> Array:
        predictor, fed = self._settings.make_predictor(scenario, len(throws)), 0
        expected = np.full((len(throws), len(self.times), 10), np.nan)
        for cycle, seen in enumerate(np.searchsorted(throws.sample_times, self.times + SAME_INSTANT_S)):
            if seen == fed:
                expected[:, cycle] = expected[:, cycle - 1]
                expected[:, cycle, 9] -= self._period
                continue
            state = predictor.feed(throws.sample_times[fed:seen], throws.samples[:, fed:seen]).state()
            known, fed = predictor.samples >= predictor.min_samples, seen
            expected[known, cycle] = expectation(state, self.times[cycle] - predictor.time, throws.area)[known]
        expected[:, -1] = np.nan  # An episode that lasts longer stays at the last cycle.
        return expected
