import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from ball_trajectory.ballistics import GRAVITY
from ball_trajectory.contact import free_parts
from ball_trajectory.fitting import calibrate
from ball_trajectory.flight import Flight

TIMES = np.arange(80) / 100


def throws(push, noise=0.0003, seed=0):
    """Without drag, and pushed by so much at each of TIMES."""
    rng = np.random.default_rng(seed)
    fall = (GRAVITY + push + np.zeros((len(TIMES), 3))).cumsum(axis=0).cumsum(axis=0) / 100**2
    velocities = rng.uniform([-3, -3, 2], [3, 3, 5], (4, 3))
    return [Flight("", TIMES, each * TIMES[:, None] + rng.normal(fall, noise)) for each in velocities]


def during(start, end, push):
    return np.outer((start <= TIMES) & (end > TIMES), push)


@settings(max_examples=30, derandomize=True, deadline=None)
@given(st.floats(0.1, 0.3), st.floats(2.5, 10), st.floats(0, 2 * np.pi), st.booleans())
def test_a_hand_at_either_end_is_cut_off(duration, strength, angle, releases):
    start = 0 if releases else 0.8 - duration
    parts = free_parts(throws(during(start, start + duration, strength * np.array([np.cos(angle), 0, np.sin(angle)]))))
    assert len(parts) == 4
    for part in parts:
        assert min(part.times[-1], start + duration) - max(part.times[0], start) < 0.035


@pytest.mark.parametrize("noise", [0, 0.0003, 0.002])
def test_free_flights_are_kept_whole(noise):
    assert [len(part) for part in free_parts(throws(0, noise))] == [len(TIMES)] * 4


def test_outliers_do_not_cut_a_flight():
    flights = throws(0, noise=0.002)
    for flight in flights:
        flight.positions[10::20] += 0.3
    assert [len(part) for part in free_parts(flights)] == [len(TIMES) - 4] * 4


def test_a_calibration_comes_from_the_free_flight_among_hands():
    calibration = calibrate(free_parts(throws(during(0, 0.3, [1, 0, 3])) + throws([0.5, 0, 2.5], seed=1)[:1]))
    assert calibration.acceleration == pytest.approx(GRAVITY, abs=0.03)
    assert calibration.drag < 0.002


@pytest.mark.parametrize(
    ("flights", "cause"),
    [
        (throws(during(0, 0.4, [0, 0, 2.5]) + during(0.55, 0.8, [0, 0, -8])), "not in free flight"),
        ([each[:9] for each in throws(0)], "not in free flight"),
        ([each[::3] for each in throws([0, 0, 0.8])], r"gravity would be (8\.9|9\.0)\d m/s²"),
        ([each[::3] for each in throws([1.3, 0, 0])], r"7\.\d° off the vertical"),
        (
            [throws(push)[0][::2] for push in ([1.2, 0, 0], [-1.2, 0, 0], [0, 1.2, 0], [0, -1.2, 0])],
            "acceleration varies",
        ),
        (throws(during(0, 0.35, [1.3, 0, 0]), noise=0.002), "changes by .* in mid-flight"),
        ([throws(0, noise=0.005)[0][:35]], "gravity is uncertain"),
    ],
    ids=["dribbled", "short", "weak", "tilted", "spinning", "guided", "noisy"],
)
def test_an_implausible_calibration_is_refused(flights, cause):
    with pytest.raises(ValueError, match=cause):
        calibrate(free_parts(flights))
