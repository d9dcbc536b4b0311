from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from ball_trajectory.scenarios import load_scenario
from ur10_reach_env.catching.summary import summarize
from ur10_reach_env.mdp.balls.scoring import Motion, Outcome, score
from ur10_reach_env.robots.model import load_robot
from ur10_reach_env.tasks.registry import TASKS

UR10 = load_robot("ur10")
KINEMATICS = UR10.kinematics
START = np.array(TASKS["catch"].start)
TOOL = KINEMATICS.tool_position(START[None])[0]
TIMES = np.arange(41) / 30


def turning(times, speed=0.0):
    velocity = np.array([speed, 0, 0, 0, 0, 0])
    return Motion(times, START + times[:, None, None] * velocity, np.tile(velocity, (len(times), 1, 1)))


def landing_at(point, seed=0):
    throw = load_scenario("hard").throws(1, seed)
    return replace(throw, path=throw.path + (point - throw.intercept))


def judged(throw, motion, collision=False):
    return score(throw, motion, np.array([collision]), 0.05, KINEMATICS.tool_position)


@settings(derandomize=True, deadline=None, max_examples=30)
@given(st.integers(0, 1000), st.floats(-2, 2), st.floats(-0.2, 0.2))
def test_the_closest_approach_is_that_of_continuous_time(seed, speed, aside):
    arrival = load_scenario("hard").throws(1, seed).arrival_time
    meeting = KINEMATICS.tool_position(turning(arrival, speed).position[0])[0]
    throw = landing_at(meeting * (1, 1, 0) + (0, aside, 0), seed)
    fine = np.linspace(arrival[0] - 0.1, throw.end_time[0], 20_000)
    apart = throw.position(fine[:, None])[:, 0] - KINEMATICS.tool_position(turning(fine, speed).position[:, 0])
    row = judged(throw, turning(TIMES, speed))
    assert row["closest_approach"][0] == pytest.approx(np.linalg.norm(apart, axis=1).min(), abs=1e-4)
    assert row["tool_speed"][0] == pytest.approx(abs(speed) * np.hypot(*TOOL[:2]), abs=1e-3)
    assert row["intercept_error"][0] == pytest.approx(abs(aside), abs=1e-3)


@pytest.mark.parametrize(
    ("aside", "collision", "outcome"),
    [
        (0.04, False, Outcome.CAUGHT),
        (0.06, False, Outcome.MISSED),
        (0.0, True, Outcome.COLLISION),
        (2.0, False, Outcome.OUT_OF_REACH),
    ],
)
def test_outcomes(aside, collision, outcome):
    assert judged(landing_at(TOOL * (1, 1, 0) + (0, aside, 0)), turning(TIMES), collision)["outcome"] == outcome


def test_a_tool_that_was_there_too_early_has_missed():
    row = judged(landing_at(TOOL * (1, 1, 0)), turning(TIMES, speed=1.0))
    assert row["outcome"] == Outcome.MISSED
    assert row["tool_travel"][0] > 0.4


def test_every_throw_counts_in_the_rate_but_only_catchable_ones_in_the_distances():
    rows = [judged(landing_at(TOOL * (1, 1, 0) + (0, aside, 0)), turning(TIMES)) for aside in (0, 3)]
    summary = summarize({name: np.concatenate([row[name] for row in rows]) for name in rows[0]})
    assert (summary["catch_rate"], summary["outcomes"]["out_of_reach"]) == (0.5, 1)
    assert summary["closest_approach"]["max"] < 0.002
