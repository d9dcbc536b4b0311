from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from ball_trajectory.ballistics import GRAVITY, BallState
from ball_trajectory.calibration import Calibration
from ball_trajectory.fitting import calibrate
from ball_trajectory.flight import Flight
from ball_trajectory.prediction import Status
from ball_trajectory.predictors import make_predictor
from ball_trajectory.recordings import read_throws
from ball_trajectory.scenarios import load_scenario

HARD = load_scenario("hard").throws(200, seed=11)
PUBLISHED = load_scenario("published").throws(50, seed=11)
LONG_THROW = Path(__file__).parents[4] / "shared/throws/long_throw.csv"
both = pytest.mark.parametrize("name", ["polyfit", "filter"])


def fed(name, samples, start=0.0, **options):
    return make_predictor(name, len(samples), **options).feed(start + PUBLISHED.sample_times, samples)


def miss(prediction, throws=HARD):
    return np.linalg.norm(prediction.point - throws.intercept, axis=-1)


@settings(derandomize=True, deadline=None, max_examples=20)
@given(st.integers(0, 199), st.integers(20, 80), st.sampled_from([0.0, 1.8e9]))
def test_polyfit_is_numpys(number, count, start):
    samples = HARD.samples[number, :count]
    seen = np.isfinite(samples[:, 0])
    times, (x, y, z) = (start + HARD.sample_times[:count][seen]) - start, samples[seen].T
    arrival = np.roots(np.polyfit(times, z, 2)).max()
    prediction = fed("polyfit", samples[None], start).predict()
    np.testing.assert_allclose(
        prediction.point[0, :2], [np.polyval(np.polyfit(times, a, 1), arrival) for a in (x, y)], atol=1e-8
    )
    assert prediction.time[0] - start == pytest.approx(arrival, abs=1e-6)


def test_polyfit_is_exact_on_published_throws_from_its_first_target():
    assert (fed("polyfit", PUBLISHED.samples[:, :4]).target().status == Status.TOO_FEW_SAMPLES).all()
    assert miss(fed("polyfit", PUBLISHED.samples[:, :5]).target(), PUBLISHED).max() < 1e-5


@pytest.mark.parametrize(("count", "median"), [(12, 0.07), (30, 0.03), (70, 0.005)])
def test_the_filter_converges_and_knows_its_error(count, median):
    target = fed("filter", HARD.samples[:, :count]).target()
    assert target.ok.mean() > 0.97
    assert np.nanmedian(miss(target)) < median
    assert 0.5 < np.sqrt(np.nanmean((miss(target) / target.uncertainty) ** 2)) < 1.2


@pytest.mark.parametrize("index", [0, 1, 2, 5, 30, 59])
def test_the_filter_rejects_an_outlier_wherever_it_is(index):
    samples = HARD.samples[:, :60].copy()
    samples[:, index] += [0.3, -0.5, 0.4]
    assert np.percentile(miss(fed("filter", samples).predict()), 99) < 0.03


def test_the_filter_bridges_a_gap():
    samples = HARD.samples[:, :75].copy()
    samples[:, 15:65] = np.nan
    assert miss(fed("filter", samples).predict()).max() < 0.02


def test_the_filter_adapts_to_a_noisier_tracker_than_it_expects():
    samples = HARD.path[:, :70] + np.random.default_rng(0).normal(0, 0.01, (len(HARD), 70, 3))
    assert np.percentile(miss(fed("filter", samples).predict()), 95) < 0.06


@both
def test_no_target_is_ever_wild(name):
    predictor = make_predictor(name, len(HARD))
    for index, time in enumerate(HARD.sample_times):
        predictor.update(time, HARD.samples[:, index])
        assert not (miss(predictor.target()) > 0.6).any()


@both
@pytest.mark.parametrize(
    ("shift", "status"),
    [([0, 0, -3], Status.NEVER_CROSSES), ([2, 0, 0], Status.OUT_OF_REACH), ([-2, 0, 0], Status.OUT_OF_REACH)],
)
def test_a_ball_that_cannot_be_caught_gives_a_reason_and_no_target(name, shift, status):
    target = fed(name, PUBLISHED.samples[:, :30] + shift).target()
    assert (target.status == status).all()
    assert np.isnan(target.point).all()


@both
def test_nan_repeated_and_late_samples_change_nothing(name):
    predictor = fed(name, HARD.path[:, :30])
    before = predictor.predict().point
    for time, position in [
        (0.29, 1.0),
        (0.1, 1.0),
        (0.3, np.nan),
        (0.3, np.inf),
        (np.nan, 1.0),
        (0.3, 1e300),
        (0.3, 0.0),
    ]:
        assert not predictor.update(time, np.full((len(HARD), 3), position)).any()
    np.testing.assert_allclose(predictor.predict().point, before)


@both
def test_a_ball_gives_the_same_alone_as_in_a_batch(name):
    alone, batch = fed(name, HARD.samples[7:8, :40]), fed(name, HARD.samples[:, :40])
    np.testing.assert_allclose(alone.predict().point[0], batch.predict().point[7])


def flights_with(drag, spin, rate, noise, jitter, count=100):
    """Stamps and 30 samples of each ball, and where it comes down."""
    rng = np.random.default_rng(5)
    velocity = rng.uniform([4, -1, 1.5], [7, 1, 3.5], (count, 3))
    balls = BallState(
        np.array([0, 0, 0.5]), velocity, GRAVITY, rng.uniform(*drag, count), rng.normal(0, spin, (count, 3))
    )
    times = np.arange(30) / rate
    seen = balls.after(times[:, None]).position.swapaxes(0, 1) + rng.normal(0, noise, (count, 30, 3))
    while (above := balls.position[..., 2] > 0).any():
        balls = balls.after(0.001 * above, steps=1)
    return times + rng.uniform(0, jitter, (count, 30)), seen, balls.position


@pytest.mark.parametrize(
    ("conditions", "median"),
    [
        pytest.param(((0.1, 0.16), 0.4, 120, 0.001, 0), 0.05, id="table tennis"),
        pytest.param(((0.1, 0.16), 0.4, 200, 0.001, 0.003), 0.13, id="table tennis with jitter"),
        pytest.param(((0.02, 0.08), 0.08, 100, 0.002, 0), 0.04, id="football"),
        pytest.param(((0.005, 0.02), 0, 120, 0.001, 0.01), 0.025, id="jitter"),
    ],
)
def test_the_stated_uncertainty_is_true_of_light_spinning_balls_and_late_stamps(conditions, median):
    stamps, seen, landing = flights_with(*conditions)
    prediction = make_predictor("filter", len(seen)).feed(stamps, seen).predict()
    misses = np.linalg.norm(prediction.point - landing, axis=-1)
    assert np.median(misses) < median
    assert np.mean(misses <= 3 * prediction.uncertainty) >= 0.95
    assert np.median(misses / prediction.uncertainty) > 0.25


def test_the_state_has_the_drag_and_the_lift_of_a_light_ball_alone_as_in_a_batch():
    ball = BallState(np.ones((1, 3)), np.array([[5.0, 0, 3]]), GRAVITY, np.array([0.14]), np.array([[0, 0.5, 0.2]]))
    seen = ball.after(HARD.sample_times[:50, None], steps=8).position.swapaxes(0, 1)
    state = fed("filter", seen).state()
    assert state.drag[0] == pytest.approx(0.14, abs=0.005)
    np.testing.assert_allclose(state.after(0.31).position, ball.after(0.8, steps=8).position, atol=0.003)
    in_batch = fed("filter", np.concatenate([HARD.samples[:5, :50], seen])).state()
    for alone, together in zip(state, in_batch, strict=True):
        np.testing.assert_allclose(alone[0], together[-1], atol=1e-6)


@pytest.mark.parametrize(("name", "throws", "tolerance"), [("polyfit", PUBLISHED, 1e-6), ("filter", HARD, 0.03)])
def test_the_state_flies_on_to_the_true_ball(name, throws, tolerance):
    predictor = fed(name, throws.samples[:, :60])
    later = predictor.state().after(0.79 - predictor.time)
    np.testing.assert_allclose(later.position, throws.path[:, 79], atol=tolerance)
    np.testing.assert_allclose(later.velocity, (throws.path[:, 80] - throws.path[:, 78]) / 0.02, atol=5 * tolerance)


def test_calibration_finds_a_tilted_tracker_and_survives_its_file(tmp_path):
    tilt = np.array([0.4, -0.3, 0.2])
    tilted = HARD.samples + tilt * HARD.sample_times[:, None] ** 2 / 2
    calibration = calibrate([Flight.from_rows("", np.column_stack([HARD.sample_times, each])) for each in tilted[:12]])
    np.testing.assert_allclose(calibration.acceleration, tilt - [0, 0, 9.8], atol=0.08)
    assert calibration.drag == pytest.approx(0.0125, abs=0.005)
    assert calibration.noise == pytest.approx(0.002, rel=0.1)
    calibration.save(tmp_path / "c.json")
    assert Calibration.load(tmp_path / "c.json") == calibration


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ('{"version": 2}', "version 2"),
        ("{}", "no format version"),
        ('{"version": 1, "drag": -1}', "drag"),
        ('{"version": 1.0}', "version 1.0"),
    ],
)
def test_a_bad_calibration_is_refused(tmp_path, text, cause):
    (tmp_path / "c.json").write_text(text)
    with pytest.raises(ValueError, match=cause):
        Calibration.load(tmp_path / "c.json")


@pytest.mark.skipif(not LONG_THROW.exists(), reason="the recorded flights are not beside the checkout")
def test_the_filter_follows_a_real_throw_through_a_long_gap():
    (flight,) = read_throws(LONG_THROW)
    predictor = make_predictor("filter", plane_z=flight.positions[-1, 2]).feed(
        flight.times, flight.positions[None, :-6]
    )
    np.testing.assert_allclose(predictor.predict().point[0], flight.positions[-1], atol=0.02)
