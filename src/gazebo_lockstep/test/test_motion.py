import time

import numpy as np
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from gazebo_lockstep import STOCK_PHYSICS

REST = [0, 0]


def swing(gazebo, amplitude=-0.5, period=0.08, cycles=15):
    """The references of a smooth motion from zero, and the states along it."""
    gazebo.reset(REST)
    phases = 3 * period * np.arange(1, cycles + 1)[:, None] * np.ones(2)
    positions, velocities = amplitude * (1 - np.cos(phases)), 3 * amplitude * np.sin(phases)
    return positions, [gazebo.step(p, v, period) for p, v in zip(positions, velocities, strict=True)]


def bits(states):
    return np.array([[*state.position, *state.velocity, state.contact] for state in states]).tobytes()


def crash(gazebo):
    _, states = swing(gazebo, amplitude=0.8, cycles=10)
    assert states[-1].contact
    return states


def sag(gazebo):
    return gazebo.step(REST, REST, 1.0).position


@pytest.mark.parametrize("period", [0.08, 1 / 30, 0.008])
def test_tracks_the_reference_in_exact_time(gazebo, period):
    positions, states = swing(gazebo, period=period)
    np.testing.assert_allclose([state.position for state in states], positions, atol=1e-4)
    np.testing.assert_allclose([state.time for state in states], period * np.arange(1, 16), rtol=1e-12)
    assert not any(state.contact for state in states)


@pytest.mark.parametrize("period", [0.08, 1 / 30, 0.008])
def test_physics_runs_for_the_duration_however_long_the_caller_waits(gazebo, period):
    gazebo.set_servo(position_gain=0)  # Now the angle is the integral of the speed.
    gazebo.step([-period / 2, 0], [-1, 0], period)
    before = gazebo.step([-1.5 * period, 0], [-1, 0], period)
    time.sleep(0.1)
    after = gazebo.step([-2.5 * period, 0], [-1, 0], period)
    assert after.velocity[0] == pytest.approx(-1)
    assert before.position[0] - after.position[0] == pytest.approx(period, rel=1e-4)


def test_stock_physics_is_another_solver_that_tracks_too(gazebo, start):
    positions, states = swing(start(physics=STOCK_PHYSICS))
    np.testing.assert_allclose([state.position for state in states], positions, atol=0.01)
    assert bits(states) != bits(swing(gazebo)[1])


@settings(derandomize=True, deadline=None, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(position=st.tuples(*[st.floats(-6.9, 6.9)] * 2))
def test_reset_after_a_crash_lands_on_the_pose(gazebo, position):
    crash(gazebo)
    state = gazebo.reset(position)
    np.testing.assert_allclose(state.position, position, atol=1e-9)
    assert not state.velocity.any()
    assert state.time == 0


def test_episodes_repeat_bit_for_bit_whatever_came_before(gazebo, start):
    fresh = start()
    expected = bits(swing(fresh)[1]), bits(crash(fresh))
    for turned in ([6, -6], [-4, 1]):
        crash(gazebo)
        gazebo.reset(turned)
        gazebo.step(turned, REST, 1 / 30)
        assert (bits(swing(gazebo)[1]), bits(crash(gazebo))) == expected


def test_a_touch_inside_a_cycle_is_reported(gazebo):
    gazebo.reset([0.5, 0])
    assert not gazebo.step([0.5, 0], REST, 0.08).contact
    # The tip meets the ground at 0.62 rad. To end at this speed, the cubic first swings out to 0.65 rad.
    state = gazebo.step([0.5, 0], [-1, 0], 1.0)
    assert state.contact
    assert not gazebo.reset(state.position).contact


def test_a_marker_goes_where_it_is_put(gazebo):
    gazebo.move_marker("probe", [0.9, 0, 0.6])
    assert gazebo.reset(REST).contact
    gazebo.move_marker("probe", [0.9, 0, 0.7])
    assert not gazebo.reset(REST).contact


def test_servers_run_side_by_side_without_cross_talk(gazebo, start):
    other = start()
    gazebo.send_step([-0.1, 0], REST, 0.4)
    other.send_step([0, -0.2], REST, 0.4)
    np.testing.assert_allclose([other.receive().position, gazebo.receive().position], [[0, -0.2], [-0.1, 0]], atol=1e-4)


@pytest.mark.parametrize(
    ("perturb", "torques"),
    [
        (lambda gazebo: None, [0, 0]),
        (lambda gazebo: gazebo.set_torques([3, -2]), [3, -2]),
        (lambda gazebo: gazebo.set_masses(scale={"upper": 1.5}), [2.5, 0]),
        (lambda gazebo: gazebo.set_masses(payload={"lower": 2}), [15, 5]),
    ],
)
def test_a_soft_servo_yields_to_a_load_by_its_torque_over_the_gains(gazebo, perturb, torques):
    gazebo.set_servo(stiffness=[400, 200], position_gain=20)
    perturb(gazebo)
    np.testing.assert_allclose(sag(gazebo), np.divide(torques, [400 * 20, 200 * 20]), rtol=0.01, atol=1e-6)


def test_a_rigid_servo_yields_only_past_the_effort_limit(gazebo):
    gazebo.set_torques([-110, 0])  # The weight takes 20 Nm off.
    assert abs(sag(gazebo)[0]) < 1e-6
    gazebo.set_torques([-130, 0])
    assert gazebo.step(REST, REST, 0.2).position[0] < -0.05


@pytest.mark.parametrize(
    "call",
    [
        lambda gazebo: gazebo.reset([0]),
        lambda gazebo: gazebo.step([np.nan, 0], REST, 0.08),
        lambda gazebo: gazebo.step(REST, [0, 0, 0], 0.08),
        lambda gazebo: gazebo.step(REST, REST, 0),
        lambda gazebo: gazebo.step(REST, REST, np.inf),
        lambda gazebo: gazebo.move_marker("nothing", [0, 0, 0]),
        lambda gazebo: gazebo.set_servo(stiffness=0),
        lambda gazebo: gazebo.set_servo(position_gain=-1),
        lambda gazebo: gazebo.set_masses(scale={"nothing": 1}),
        lambda gazebo: gazebo.set_masses(payload={"lower": -1}),
        lambda gazebo: gazebo.set_torques([np.inf, 0]),
    ],
)
def test_bad_input_is_refused_and_changes_nothing(gazebo, call):
    expected = bits([gazebo.step([-0.01, 0], REST, 0.08)])
    gazebo.reset(REST)
    with pytest.raises(ValueError, match=r"must|choose from"):
        call(gazebo)
    assert bits([gazebo.step([-0.01, 0], REST, 0.08)]) == expected
