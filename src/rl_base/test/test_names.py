from string import ascii_lowercase

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from rl_base.names import nearest_name
from rl_base.settings import unknown

KNOWN = [
    *("action", "activation", "algo", "batch_size", "boxes", "clearance", "gamma", "learning_rate", "max_steps"),
    *("max_tool_speed", "n_epochs", "num_envs", "payload", "restitution", "reward", "robot", "seed", "start_pose"),
    *("target_noise", "tau", "threshold", "time_unit", "tool_centre", "train_retry", "up"),
]
SLIPS = {
    "gama": "gamma",
    "tua": "tau",
    "Treshold": "threshold",
    "box": "boxes",
    "learningrate": "learning_rate",
    "lerning-rte": "learning_rate",
    "size_batch": "batch_size",
    "pay_load": "payload",
    "tool_center": "tool_centre",
    "algorithm": "algo",
    "epochs": "n_epochs",
    "n_envs": "num_envs",
    "max_speed": "max_tool_speed",
    "max_episode_steps": "max_steps",
    "random_seed": "seed",
}
UNRELATED = "gravity train_gravity friction resolution tolerance target_size wind_speed render restart update x --"


@pytest.mark.parametrize(("typed", "meant"), SLIPS.items())
def test_a_slip_gets_the_name_that_was_meant(typed, meant):
    assert str(unknown("setting", typed, KNOWN)) == f"unknown setting '{typed}'; did you mean '{meant}'?"


@pytest.mark.parametrize("typed", UNRELATED.split())
def test_an_unrelated_word_gets_no_name_or_all_of_a_few(typed):
    assert str(unknown("setting", typed, KNOWN)) == f"unknown setting '{typed}'"
    assert str(unknown("task", typed, ["reach", "pose"])) == f"unknown task '{typed}'; choose from reach, pose"


@settings(derandomize=True, deadline=None)
@given(st.sampled_from([name for name in KNOWN if len(name) > 3]), st.integers(0, 99), st.sampled_from(ascii_lowercase))
def test_any_one_slip_of_the_fingers_is_understood(name, place, letter):
    place %= len(name)
    head, own, tail = name[:place], name[place], name[place + 1 :]
    for typed in (head + tail, head + letter + tail, head + letter + own + tail, head + tail[:1] + own + tail[1:]):
        assert nearest_name(typed, KNOWN) == name
