import zipfile

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.integrate import solve_ivp

from ball_trajectory.area import CATCHING_AREA, CatchingArea
from ball_trajectory.ballistics import GRAVITY, descend
from ball_trajectory.scenarios import load_scenario
from ball_trajectory.settings import ThrowSettings


@pytest.mark.parametrize(("name", "shortest"), [("published", 1.0), ("hard", 0.8)])
def test_throws_land_in_the_area_on_time_and_fly_on_below_it(name, shortest):
    throws = load_scenario(name).throws(500, seed=1)
    assert CATCHING_AREA.contains(throws.intercept).all()
    np.testing.assert_allclose(throws.position(throws.arrival_time), throws.intercept, atol=1e-5)
    np.testing.assert_allclose(
        [throws.arrival_time.min(), throws.arrival_time.max()], [shortest, shortest + 0.2], atol=0.005
    )
    np.testing.assert_allclose(throws.position(9.0)[:, 2], -0.1, atol=1e-5)
    np.testing.assert_allclose(throws.position(0.0) - [5.3, 0, 0], 0, atol=1e-12)


def test_published_throws_have_pereiras_mean_speed():
    throws = load_scenario("published").throws(2000)
    speed = np.linalg.norm(throws.position(1e-4) - throws.position(0.0), axis=-1) / 1e-4
    assert speed.mean() == pytest.approx(6.94, abs=0.05)


def test_hard_throws_have_their_noise_drops_and_drag():
    throws = load_scenario("hard").throws(500)
    error = (throws.samples - throws.path)[:, :80]
    assert np.nanstd(error) == pytest.approx(0.002, rel=0.02)
    assert np.isnan(error).mean() == pytest.approx(0.05, abs=0.005)
    velocity = (throws.path[:, 2] - throws.path[:, 0]) / 0.02
    slowing = np.diff(throws.path[:, :3, 0], 2)[:, 0] / 0.01**2
    drag = -slowing / velocity[:, 0] / np.linalg.norm(velocity, axis=-1)
    np.testing.assert_allclose([drag.min(), drag.max()], [0.005, 0.02], atol=3e-4)


@settings(derandomize=True, deadline=None, max_examples=10)
@given(st.integers(0, 2**32), st.integers(0, 119))
def test_a_throw_does_not_depend_on_how_many_are_asked_for(seed, number):
    hard = load_scenario("hard")
    np.testing.assert_allclose(hard.throws(1, seed, first=number).samples[0], hard.throws(120, seed).samples[number])
    assert not np.allclose(hard.throws(1, seed).intercept, hard.throws(1, seed + 1).intercept)


def test_throws_from_anywhere_fill_their_ranges():
    throws = load_scenario("anywhere").throws(2000)
    x, y, z = throws.path[:, 0].T
    drawn = np.array([np.hypot(x, y), np.degrees(np.arctan2(y, x)) / 75, z, throws.arrival_time])
    np.testing.assert_allclose([drawn.min(1), drawn.max(1)], [[3, -1, -0.5, 0.8], [6, 1, 0.8, 1.3]], atol=0.01)
    assert CATCHING_AREA.contains(throws.intercept).all()
    np.testing.assert_allclose(throws.position(throws.arrival_time), throws.intercept, atol=1e-5)
    np.testing.assert_allclose(throws.position(9.0)[:, 2], -0.1, atol=1e-5)


def test_own_throws_follow_their_settings_and_keep_their_area_in_a_file(tmp_path):
    settings = ThrowSettings(throws="hard", origin=(2, 1, 0.5), flight_time=0.9, spread=(0.4, 0.5), plane_z=0.3)
    settings.scenario(CatchingArea(0.2, 0.8)).save(tmp_path / "set.npz", 50)
    throws = load_scenario(tmp_path / "set.npz").throws(50)
    assert throws.area == CatchingArea(0.2, 0.8, 0.3)
    assert (throws.path[:, 0] == (2, 1, 0.5)).all()
    assert CatchingArea(0.4, 0.5).contains(throws.intercept).all()
    np.testing.assert_allclose(throws.position(0.9), throws.intercept, atol=1e-5)
    np.testing.assert_allclose(throws.position(9.0)[:, 2], 0.2, atol=1e-5)
    for option, cause in (({"plane_z": 0}, "saved for plane_z 0.3"), ({"spread": 1}, "for generated throws")):
        with pytest.raises(ValueError, match=cause):
            ThrowSettings(throws=str(tmp_path / "set.npz"), **option).scenario()


@pytest.mark.parametrize(
    ("option", "cause"),
    [
        ({"flight_time": (1, 0.5)}, "lower bound first"),
        ({"plane_z": 2, "flight_time": 0.5}, "longer flight_time"),
        ({"unit": "mm"}, "for a recording"),
    ],
)
def test_throws_that_cannot_be_made_are_refused(option, cause):
    with pytest.raises(ValueError, match=cause):
        ThrowSettings(**option).scenario()


def test_a_saved_set_that_repeats_itself_has_its_distinct_size(tmp_path):
    load_scenario("hard").save(tmp_path / "three.npz", 3)
    load_scenario(tmp_path / "three.npz").save(tmp_path / "ten.npz", 10)
    assert load_scenario(tmp_path / "ten.npz").distinct(1000) == 3


def test_an_array_that_claims_terabytes_is_refused(tmp_path):
    with zipfile.ZipFile(tmp_path / "set.npz", "w") as archive, archive.open("path.npy", "w") as file:
        np.lib.format.write_array_header_1_0(file, {"descr": "<f8", "fortran_order": False, "shape": (10**12,)})
    with pytest.raises(ValueError, match="damaged"):
        load_scenario(tmp_path / "set.npz")


def test_the_published_set_repeats_after_ten_thousand():
    published = load_scenario("published")
    np.testing.assert_array_equal(published.throws(2, first=10_000).path, published.throws(2).path)


@settings(derandomize=True, deadline=None, max_examples=25)
@given(st.floats(0, 10), st.floats(0, 7), st.floats(0, 0.03), st.floats(0.01, 2))
def test_the_crossing_agrees_with_a_fine_integration(forward, up, drag, height):
    def rates(_, state):
        return [*state[3:], *(GRAVITY - drag * np.linalg.norm(state[3:]) * state[3:])]

    start = np.array([0, 0, height, forward, 0, up])
    exact = solve_ivp(rates, (0, 3), start, events=lambda _, state: state[2], rtol=1e-9, atol=1e-9)
    duration, point, _ = descend(start[:3], start[3:], GRAVITY, np.array(drag), 0.0)
    assert duration == pytest.approx(exact.t_events[0][0], abs=1e-3)
    np.testing.assert_allclose(point, exact.y_events[0][0, :3], atol=3e-3)


def test_saved_throws_replay_with_their_terms(tmp_path):
    hard = load_scenario("hard")
    hard.save(tmp_path / "set.npz", 7, seed=3)
    saved = load_scenario(tmp_path / "set.npz")
    assert (saved.size, saved.delay, saved.catch_radius, saved.predictor) == (7, 0.035, 0.05, "filter")
    np.testing.assert_array_equal(saved.throws(9).samples[7:], hard.throws(7, seed=3).samples[:2])


def test_a_newer_or_damaged_file_is_refused(tmp_path):
    path = tmp_path / "set.npz"
    for version, cause in ((2, "version 2"), (1, "damaged")):
        np.savez(path, version=version)
        with pytest.raises(ValueError, match=cause):
            load_scenario(path)
    path.write_bytes(path.read_bytes()[:50])
    with pytest.raises(ValueError, match="damaged"):
        load_scenario(path)


@pytest.mark.parametrize(("samples", "lift"), [(50, 0.0), (200, 0.0), (200, -3.0)])
def test_a_recorded_flight_replays_as_a_throw(tmp_path, samples, lift):
    throw = load_scenario("hard").throws(1)
    rows = np.column_stack([1.8e9 + throw.sample_times, throw.path[0] + [0, 0, lift]])[:samples]
    np.savetxt(tmp_path / "flight.csv", rows, delimiter=",", header="time,x,y,z")
    replayed = load_scenario(tmp_path / "flight.csv").throws(1)
    np.testing.assert_allclose(replayed.intercept, throw.intercept + (np.nan if lift else 0), atol=0.01)
