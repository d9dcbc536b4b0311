import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from ball_trajectory.ballistics import GRAVITY
from ball_trajectory.prediction import in_reach
from ball_trajectory.predictors import make_predictor
from ball_trajectory.scenarios import load_scenario
from ball_trajectory.stream import BallStream
from ball_trajectory.tracker_check import TrackerCheck

HARD = load_scenario("hard").throws(4, seed=21)


def targets(stream, times, positions):
    """The target after each sample, or NaN."""
    results = [stream.update(time, position) for time, position in zip(times, positions, strict=True)]
    return np.array([np.full(3, np.nan) if each is None else each.point[0] for each in results])


@pytest.mark.parametrize("name", ["published", "hard"])
@pytest.mark.parametrize("spacing", [1.3, 5.0, -5.0])
def test_throw_after_throw_gives_the_targets_of_the_batch(name, spacing):
    scenario = load_scenario(name)
    throws, stream = scenario.throws(3, seed=21), BallStream(scenario.predictor)
    batch, expected = make_predictor(scenario.predictor, 3), []
    for index, time in enumerate(throws.sample_times):
        used = batch.update(time, throws.samples[:, index])
        expected.append(np.where(used[:, None], batch.target().point, np.nan))
    for number in range(3):
        found = targets(stream, 100 + number * spacing + throws.sample_times, throws.samples[number])
        np.testing.assert_allclose(found, np.array(expected)[:, number], atol=1e-6)
    assert stream.throws == 3


@pytest.mark.parametrize("name", ["polyfit", "filter"])
@pytest.mark.parametrize("noise", [0.0001, 0.002])
def test_a_ball_that_is_always_in_view_gives_targets_only_while_it_flies(name, noise):
    throw, t = HARD[:1], np.arange(100)[:, None] / 100
    velocity = (throw.position(1e-5) - throw.position(0.0)) / 1e-5
    carried = [0.7, 0, 0.5] + 0.2 * np.sin(4 * t * [1, 0.5, 0.8])
    swing = throw.position(0.0) + velocity * (t[:20] ** 2 - 0.2**2) / 0.4
    flight = throw.path[0, : int(throw.end_time[0] * 100)]
    bounce = flight[-1] + [-0.2, 0, 0.3] * t[1:7] + GRAVITY * t[1:7] ** 2 / 2
    before = np.vstack([carried, np.repeat(swing[:1], 50, axis=0), swing])
    positions = np.vstack([before, flight, bounce, np.repeat(bounce[-1:], 100, axis=0)] * 2)
    positions += np.random.default_rng(0).normal(0, noise, positions.shape)
    for found in np.split(targets(BallStream(name), np.arange(len(positions)) / 100, positions), 2):
        misses = np.linalg.norm(found - throw.intercept, axis=-1)
        assert np.isnan(misses[: len(before)]).all()
        assert np.isnan(misses[len(before) + len(flight) :]).all()
        assert np.isfinite(misses[len(before) + 35 : len(before) + 75]).all()
        assert np.nanmax(misses) < 0.4
        assert misses[len(before) + 75] < 0.06


def test_stamps_from_a_polling_loop_give_an_early_and_exact_target():
    rng, firsts, misses = np.random.default_rng(0), [], []
    for throw in (HARD[number : number + 1] for number in range(len(HARD))):
        times, stream = np.arange(0.001, throw.arrival_time[0] - 0.4, 1 / 120), BallStream()
        stamps = np.ceil(times * 100) / 100 + times / 1000
        seen = throw.position(times[:, None])[:, 0] + rng.normal(0, 0.001, (len(times), 3))
        found = targets(stream, 1.8e9 + stamps, seen)
        assert stream.throws == 1
        firsts.append(stamps[np.isfinite(found[:, 0])][0])
        misses.append(np.linalg.norm(found[-1] - throw.intercept))
    assert max(firsts) < 0.15
    assert np.median(misses) < 0.01


@pytest.mark.parametrize(
    ("positions", "cause"),
    [
        (HARD.samples[0] * 1000, "as if its positions are in millimetres;"),
        (HARD.samples[0][:, [0, 2, 1]], "as if its y axis points up;"),
        (HARD.samples[0][:, [0, 2, 1]] * 1000, "millimetres and its y axis"),
        (HARD.samples[0], None),
        (0.3 * np.sin(HARD.sample_times[:, None] * [5, 6, 7]), None),
        ([0.12, 0.02, 0.02] * np.sin(HARD.sample_times[:, None] * [11, 6, 7]), None),
    ],
    ids=["mm", "y", "both", "right", "waved", "swung"],
)
def test_a_trackers_unit_or_axis_is_named_until_a_ball_falls_as_it_should(positions, cause):
    check = TrackerCheck()
    for time, position in zip(HARD.sample_times, positions, strict=True):
        check.see_position(time, position)
    assert cause in check.convention if cause else not check.convention
    for time, position in zip(5 + HARD.sample_times, HARD.samples[1], strict=True):
        check.see_position(time, position)
    assert not check.convention


def test_a_clock_that_is_off_is_named_and_a_busy_machine_is_not():
    check = TrackerCheck()
    for lags, cause in (([1.0, 0.01] * 20, ""), ([2.0] * 20, "2.0 s behind"), ([-9.0] * 20, "9.0 s ahead"), ([0], "")):
        for lag in lags:
            check.see_stamp(100 - lag, 100)
        assert cause in check.clock if cause else not check.clock


def test_a_ball_that_is_caught_in_mid_air_loses_its_target():
    positions = np.vstack([HARD.path[0, :50], np.repeat(HARD.path[0, 49:50], 50, axis=0)])
    found = targets(BallStream(), np.arange(100) / 100, positions)
    assert np.isfinite(found[49]).all()
    assert np.isnan(found[50:]).all()


@settings(derandomize=True, deadline=None, max_examples=25)
@given(
    st.sampled_from(["polyfit", "filter"]),
    st.dictionaries(
        st.integers(0, 79),
        st.tuples(st.sampled_from([0, -0.01, -0.05, -100, 100, np.nan]), st.sampled_from([0, 0.5, -20, 1e300, np.nan])),
        max_size=6,
    ),
)
def test_bad_samples_give_no_wild_target(name, faults):
    times, positions = 1.8e9 + HARD.sample_times, HARD.samples[1].copy()
    for index, (delay, shift) in faults.items():
        times[index] += delay
        positions[index] += shift
    found = targets(BallStream(name), times, positions)
    found = found[np.isfinite(found[:, 0])]
    assert len(found)
    assert in_reach(found).all()
    assert np.linalg.norm(found - HARD.intercept[1], axis=-1).max() < 0.5
