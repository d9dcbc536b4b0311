import json
from itertools import pairwise

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from rl_base.files import atomic_write
from rl_training.policy import Network, Scaling, read_policy, write_policy


def network(*widths):
    rng = np.random.default_rng(0)
    layers = [(rng.normal(size=(a, b)).astype("f"), rng.normal(size=b).astype("f")) for a, b in pairwise(widths)]
    return Network(layers, "relu", "tanh")


@pytest.fixture(scope="module")
def saved(tmp_path_factory):
    path = tmp_path_factory.mktemp("policy") / "policy.npz"
    write_policy(path, network(3, 4, 2), {"task": "any"})
    return path


def test_a_policy_survives_save_and_load(saved):
    loaded, about = read_policy(saved)
    observations = np.random.default_rng(1).normal(size=(5, 3))
    np.testing.assert_array_equal(loaded(observations), network(3, 4, 2)(observations))
    assert about == {"task": "any"}


@given(st.data())
def test_a_damaged_file_is_refused_or_acts_as_before(saved, data):
    content = bytearray(saved.read_bytes())
    at = data.draw(st.integers(0, len(content) - 1))
    if data.draw(st.booleans()):
        del content[at:]
    else:
        content[at] ^= 0xFF
    (damaged := saved.with_name("damaged.npz")).write_bytes(content)
    try:
        loaded, _ = read_policy(damaged)
    except ValueError as error:
        assert "damaged" in str(error)
    else:
        np.testing.assert_array_equal(loaded(np.ones(3)), network(3, 4, 2)(np.ones(3)))


@pytest.mark.parametrize(
    ("shapes", "scaling"),
    [
        ([((10**12, 0), (0,))], None),
        ([((1, 0), (0,)), ((0, 2), (2,))], None),
        ([((3, 4), (10**4, 1)), ((4, 2), (2,))], None),
        ([((3, 4), (4,))], (10**4, 1)),
    ],
)
def test_false_sizes_are_refused_before_anything_is_computed(tmp_path, shapes, scaling, monkeypatch):
    layers = [(np.zeros(weights, "f"), np.zeros(biases, "f")) for weights, biases in shapes]
    scaling = scaling and Scaling(*np.ones((3, *scaling), "f"))
    write_policy(path := tmp_path / "false.npz", Network(layers, "relu", "tanh", scaling), {})
    monkeypatch.setattr(Network, "__call__", lambda *_: pytest.fail("it was run"))
    with pytest.raises(ValueError, match="is damaged"):
        read_policy(path)


def test_a_newer_format_is_refused_by_name(tmp_path):
    np.savez(tmp_path / "new.npz", header=json.dumps({"format": 4}))
    with pytest.raises(ValueError, match="format version 4, newer"):
        read_policy(tmp_path / "new.npz")


def test_pickled_content_is_never_loaded(tmp_path):
    np.savez(tmp_path / "pickled.npz", header=np.array({"format": 1}, dtype=object))
    with pytest.raises(ValueError, match="no policy file"):
        read_policy(tmp_path / "pickled.npz")


def test_a_misshapen_observation_is_refused():
    with pytest.raises(ValueError, match="observes 3 numbers"):
        network(3, 2)(np.ones(4))


def test_a_failed_write_leaves_the_old_file_alone(tmp_path):
    (path := tmp_path / "file").write_bytes(b"old")
    with pytest.raises(KeyboardInterrupt), atomic_write(path) as file:
        file.write(b"new")
        raise KeyboardInterrupt
    assert [entry.read_bytes() for entry in tmp_path.iterdir()] == [b"old"]
