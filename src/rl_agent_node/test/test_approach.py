import numpy as np
import pytest

from rl_agent_node.approach import Approach

TARGET = np.array([0.8, 0, 0.5])


def outcome(path, seconds=20):
    """And its time."""
    approach = Approach(TARGET)
    for time in np.arange(0, seconds, 0.08):
        approach.follow(time, TARGET + path(time), TARGET)
        if approach.outcome != "moving":
            break
    return approach.outcome, time


@pytest.mark.parametrize(
    ("path", "expected", "earliest", "latest"),
    [
        (lambda t: [max(0.5 - 0.25 * t, 0.003), 0, 0], "reached", 2, 3),
        (lambda t: [0.009 * np.exp(-2 * t) * np.sin(10 * t), 0, 0], "reached", 1.5, 3),
        (lambda t: [max(0.5 - 0.25 * t, 0.25), 0, 0], "stuck", 3, 5),
        (lambda t: [0.3, 0.1 * np.sin(4 * t), 0], "stuck", 3, 5),
        (lambda t: [-0.8 - 0.8 * np.cos(0.3 * t - 2), 0.8 * np.sin(0.3 * t - 2), 0], "moving", 19, 20),
    ],
    ids=["arrives", "rings", "is blocked", "swings", "goes the long way round"],
)
def test_an_approach_ends_when_there_is_no_more_progress(path, expected, earliest, latest):
    found, time = outcome(path)
    assert found == expected
    assert earliest <= time <= latest


def test_a_repeated_target_resumes_nothing_and_a_nudged_one_does():
    approach = Approach(TARGET)
    for time in (0, 1):
        approach.follow(time, TARGET, TARGET)
    assert approach.outcome == "reached"
    assert approach.serves(TARGET.copy())
    assert not approach.serves(TARGET + 0.001)
