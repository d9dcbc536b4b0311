import os
import socket
import subprocess
import sys

import numpy as np
import pytest

from ur10_reach_env.guard.interlock import ArmStoppedError, Interlock

STILL, MOVING = np.zeros(6), np.ones(6)


@pytest.fixture
def interlock():
    interlock = Interlock(np.full(6, np.pi))
    interlock.measure(0.85, STILL, STILL)
    interlock.measure(1.0, STILL, STILL)
    interlock.note("stale", "")
    interlock.enable()
    return interlock


def test_it_cannot_be_enabled_before_it_sees_the_arm():
    with pytest.raises(ArmStoppedError, match="no joint states"):
        Interlock(np.full(6, np.pi)).enable()


@pytest.mark.parametrize(
    ("note", "bad", "good", "reason"),
    [
        (Interlock.note_program, False, True, "program"),
        (Interlock.note_safety_mode, 3, 2, "protective stop"),
        (Interlock.note_safety_mode, 7, 1, "safety mode 7"),
        (Interlock.note_robot_mode, 5, 7, "mode 5"),
        (Interlock.note_scaling, 0.0, 0.1, "paused"),
        (Interlock.note_scaling, np.nan, 1, "nan"),
    ],
)
def test_a_fault_outlasts_its_cause_until_the_next_enable(interlock, note, bad, good, reason):
    note(interlock, bad)
    with pytest.raises(ArmStoppedError, match=reason):
        interlock.enable()
    note(interlock, good)
    assert not interlock.enabled
    assert reason in interlock.fault
    interlock.enable()
    assert interlock.enabled


@pytest.mark.parametrize(
    ("states", "reason"),
    [
        ([(1.008, STILL + np.nan, STILL)], "NaN"),
        ([(1.008, STILL, STILL + np.nan)], "NaN"),
        ([(1.008, STILL, 50 * MOVING)], "speed"),
        ([(1.008, MOVING, STILL)], "jump"),
        ([(0.5, STILL, STILL)], "clock"),
        ([(1.008, 0.008 * MOVING, MOVING), (1.12, 0.1 * MOVING, MOVING)], "resets its controller"),
        ([(1 + 0.008 * k, 0.008 * MOVING, MOVING) for k in range(1, 5)], "frozen"),
    ],
)
def test_implausible_joint_states_are_a_fault(interlock, states, reason):
    for state in states:
        assert interlock.enabled
        interlock.measure(*state)
    assert reason in interlock.fault


def test_a_resting_arm_may_repeat_itself(interlock):
    assert all(interlock.measure(1 + 0.008 * k, STILL, 0.005 * MOVING) for k in range(1, 20))
    assert interlock.enabled


def test_rest_is_judged_by_the_positions_whatever_speeds_are_reported(interlock):
    interlock.trip("")
    assert all(interlock.measure(1 + 0.008 * k, STILL, 0.15 * MOVING) for k in range(1, 20))
    interlock.enable()


@pytest.mark.parametrize("rate", [50, 125, 500])
@pytest.mark.parametrize("start", [0, 1.8e9])
def test_a_resting_arm_rests_at_every_stamp(rate, start):
    interlock = Interlock(np.full(6, np.pi))
    for cycle in range(1000):
        interlock.measure(start + cycle / rate, STILL, STILL)
        assert interlock.resting or cycle <= 0.1 * rate + 1


def test_a_moving_arm_is_not_taken_over(interlock):
    interlock.trip("")
    interlock.measure(1.008, 0.008 * MOVING, MOVING)
    with pytest.raises(ArmStoppedError, match="moving"):
        interlock.enable()


def test_without_a_master_the_arm_says_so():
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        environment = os.environ | {"ROS_MASTER_URI": f"http://127.0.0.1:{closed.getsockname()[1]}"}
        code = "import ur10_reach_env; ur10_reach_env.load_policy('reach').make_env(sim='ros_control')"
        result = subprocess.run(
            [sys.executable, "-c", code], env=environment, capture_output=True, text=True, timeout=120
        )
    assert "ConnectionError: no ROS master" in result.stderr
