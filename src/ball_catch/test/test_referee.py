from dataclasses import replace

import numpy as np
import pytest

from ball_catch.referee import FlightRecorder, Referee
from ball_catch.tally import Tally
from ball_trajectory.flight import Flight
from ball_trajectory.scenarios import load_scenario
from ur10_reach_env import load_policy
from ur10_reach_env.mdp.balls.scoring import Outcome
from ur10_reach_env.tasks.registry import TASKS

EPOCH = 1.8e9
START = np.array(TASKS["catch"].start)
THROW = load_scenario("hard").throws(1, seed=4)
TRUE = THROW.sample_times <= THROW.end_time
FLIGHT = Flight("true", EPOCH + THROW.sample_times[TRUE], THROW.path[0, TRUE])


def referee_of(pose_at, times=None):
    referee = Referee(load_policy("catch").task.plant, catch_radius=0.05)
    for time in np.arange(-0.1, 1.5, 0.008) if times is None else times:
        referee.measure(EPOCH + time, pose_at(time), np.zeros(6))
    return referee


def test_it_scores_as_the_environment_does():
    policy, referee = load_policy("catch"), referee_of(None, [])
    env = policy.make_env(mode="evaluation", throws="hard")
    (observation, info), ended = env.reset(seed=4), False
    referee.measure(EPOCH, START, np.zeros(6))
    while not ended:
        observation, _, ended, _, info = env.step(policy(observation))
        referee.measure(EPOCH + info["time"], info["joint_positions"], info["joint_velocities"])
    row = referee.judge(FLIGHT)
    for name in ("outcome", "closest_approach", "intercept_error", "tool_speed", "intercept"):
        np.testing.assert_allclose(row[name][0], info[name], atol=1e-3)


@pytest.mark.parametrize("pose", [(0, -1, 3.05, 0, 0, 0), (0, 1.5, 0, 0, 0, 0)], ids=["itself", "ground"])
def test_it_sees_a_brief_collision_in_the_joints(pose):
    assert referee_of(lambda _: START).judge(FLIGHT)["outcome"] == Outcome.MISSED
    assert referee_of(lambda time: pose if 0.5 < time < 0.52 else START).judge(FLIGHT)["outcome"] == Outcome.COLLISION


@pytest.mark.parametrize(
    "times", [[], np.arange(0, 0.5, 0.01), np.arange(100, 102, 0.01)], ids=["none", "end", "clock"]
)
def test_it_does_not_guess_at_joints_that_it_has_not_seen(times):
    with pytest.raises(ValueError, match="no joint state"):
        referee_of(lambda _: START, times).judge(FLIGHT)


def test_bad_joint_states_and_a_clock_that_jumps_back_do_not_change_the_score():
    times = np.arange(-0.1, 1.5, 0.008)
    messy = referee_of(lambda time: START * (np.nan if 0.9 < time < 0.92 else 1), [500, *np.repeat(times, 2), 1.45])
    clean = referee_of(lambda _: START).judge(FLIGHT)
    assert messy.judge(FLIGHT)["closest_approach"] == pytest.approx(clean["closest_approach"])


def test_a_flight_is_not_over_while_the_ball_is_briefly_unseen():
    recorder = FlightRecorder(tracked=False)
    for time, position in zip(FLIGHT.times, FLIGHT.positions, strict=True):
        recorder.update(time, position)
        assert recorder.finished(time + (0.5 if position[2] > 0 else 0.1)) is None
    np.testing.assert_array_equal(recorder.finished(time + 0.5).positions, FLIGHT.positions)


def test_a_tracked_flight_is_found_between_the_hand_and_the_floor():
    recorder, rng = FlightRecorder(tracked=True), np.random.default_rng(0)
    for time in np.arange(-2, 0, 0.01):
        recorder.update(EPOCH + time, THROW.path[0, 0] + rng.normal(0, 0.002, 3))
    assert recorder.finished(EPOCH + 5) is None
    for time, position in zip(THROW.sample_times, THROW.samples[0], strict=True):
        recorder.update(EPOCH + time, position)
    for time in np.arange(1.1, 1.5, 0.01):
        recorder.update(EPOCH + time, np.array([0.5, 0.5, -1]))
    row = referee_of(lambda _: START).judge(recorder.finished(EPOCH + 1.5))
    np.testing.assert_allclose(row["intercept"], THROW.intercept, atol=0.01)


def test_a_throw_that_comes_again_is_not_counted_again():
    tally, row = Tally(None, "flight.csv", 0.1), referee_of(lambda _: START).judge(FLIGHT)
    assert [tally.add(row, throw)["episodes"] for throw in (0, 1, 0, 1, 0)] == [1, 2, 2, 2, 2]
    assert "caught 0 of 2" in tally.verdict()
    assert "3 repeats" in tally.verdict()


def test_a_ball_that_stays_below_the_plane_never_crosses():
    low = replace(FLIGHT, positions=FLIGHT.positions - (0, 0, 3))
    assert referee_of(lambda _: START).judge(low)["outcome"] == Outcome.NEVER_CROSSES
