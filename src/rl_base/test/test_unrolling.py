import copy
import pickle
from typing import NamedTuple

import numpy as np
import pytest

from rl_base.unrolling import MAX_OPERATIONS, Unrolled

MATRIX = np.array([[0, 1, -2.5], [1e-17, 0, 3], [1, 1, 1]])


class Pair(NamedTuple):
    first: np.ndarray
    second: np.ndarray | None = None


def mixed(pair, more):
    x, y = pair.first, np.ones(3) if pair.second is None else pair.second
    z = np.where((x > y) | ~more["flag"][:, None], np.clip(x @ MATRIX, -1, 0.5), np.arctan2(y, -x) % 2)
    z -= np.hypot(x, 2) / (1 + np.square(y))
    wide = np.concatenate([z, np.sin(x)[:, ::-1], np.ones((len(x), 1))], axis=1, dtype=np.float32)
    return Pair(wide, np.vecdot(z, x)), {"any": (z > 0).any(axis=1), "most": np.abs(z).max(axis=(0, 1), keepdims=True)}


class Counted:
    def __init__(self, function):
        self.function, self.calls = function, 0

    def __call__(self, *arguments):
        self.calls += 1
        return self.function(*arguments)


def drawn(rng, rows=1):
    return Pair(*rng.normal(size=(2, rows, 3))), {"flag": rng.random(rows) < 0.5}


def assert_same(found, expected):
    assert type(found[0]) is Pair
    for ours, theirs in zip((*found[0], *found[1].values()), (*expected[0], *expected[1].values()), strict=True):
        np.testing.assert_allclose(ours, theirs, atol=1e-12, strict=True)


def test_it_gives_what_numpy_gives_without_calling_the_function_again():
    rng, unrolled = np.random.default_rng(0), Unrolled(counted := Counted(mixed))
    for _ in range(200):
        assert_same(unrolled(*(arguments := drawn(rng))), mixed(*arguments))
    assert counted.calls == 2


def test_arguments_of_another_form_go_to_numpy():
    rng, unrolled = np.random.default_rng(1), Unrolled(mixed)
    pair, more = drawn(rng)
    for arguments in ((pair, more), drawn(rng, 4), (Pair(pair.first), more), (pair, more)):
        assert_same(unrolled(*arguments), mixed(*arguments))
    scaled = Unrolled(lambda x, factor: x * factor)
    assert [scaled(np.ones(1), factor).item() for factor in (2, 3.5)] == [2, 3.5]


@pytest.mark.parametrize(
    "function",
    [
        lambda x: x if x[0] > 0 else -x,
        lambda x: x if (x > 0).any() else -x,
        lambda x: x if x[0] == 1 else -x,
        lambda x: x[x > 0],
        lambda x: x * float(x[0]),
        lambda x: np.arange(3.0)[x.astype(int)],
        lambda x: np.sort(x),
        lambda x: np.add(x, 1, out=np.zeros(2)),
        lambda x: x[:1] * np.arange(MAX_OPERATIONS + 9),
    ],
)
def test_what_cannot_be_unrolled_runs_as_it_is(function):
    unrolled = Unrolled(function)
    for x in np.array([[1.0, 2], [-1, -2], [2, -1]]):
        np.testing.assert_array_equal(unrolled(x), function(x), strict=True)


def test_numpy_answers_where_floats_would_raise():
    unrolled = Unrolled(lambda x: np.log(x) + 1 / (x - 2))
    with np.errstate(all="ignore"):
        np.testing.assert_array_equal([unrolled(np.array([x])) for x in (1.0, 0.0, 2.0)], [[-1], [-np.inf], [np.inf]])


def test_it_can_be_copied_and_pickled_after_use():
    unrolled, arguments = Unrolled(mixed), drawn(np.random.default_rng(2))
    expected = unrolled(*arguments)
    for other in (copy.deepcopy(unrolled), pickle.loads(pickle.dumps(unrolled))):
        assert_same(other(*arguments), expected)
