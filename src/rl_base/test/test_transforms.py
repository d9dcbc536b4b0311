import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.spatial.transform import Rotation

from rl_base.transforms import FrameTree

UPRIGHT = (0, 0, 0, 1)


@settings(derandomize=True, deadline=None, max_examples=20)
@given(st.integers(0, 10**6))
def test_a_point_goes_up_one_branch_and_down_another(seed):
    rng, tree = np.random.default_rng(seed), FrameTree()
    (point, camera, base), turns = rng.normal(size=(3, 3)), Rotation.from_quat(rng.normal(size=(2, 4)))
    tree.set("/world", "camera", camera, turns[0].as_quat())
    tree.set("world", "base_link", base, turns[1].as_quat())
    expected = turns[1].inv().apply(turns[0].apply(point) + camera - base)
    np.testing.assert_allclose(tree.transform(point, "/camera", "base_link", 5.0), expected, atol=1e-9)


def test_a_moving_frame_is_interpolated_refused_when_stale_and_follows_a_clock_that_jumps_back():
    tree = FrameTree()
    tree.set("base_link", "camera", (0, 0, 0), UPRIGHT, 10.0)
    tree.set("base_link", "camera", (1, 0, 0), (0, 0, 0, -1), 10.2)
    assert tree.transform(np.zeros(3), "camera", "base_link", 10.1) == pytest.approx([0.5, 0, 0])
    with pytest.raises(ValueError, match="off in time"):
        tree.transform(np.zeros(3), "camera", "base_link", 11.0)
    tree.set("base_link", "camera", (3, 0, 0), UPRIGHT, 1.0)
    assert tree.transform(np.zeros(3), "camera", "base_link", 1.0) == pytest.approx([3, 0, 0])


def test_a_frame_that_stands_may_be_told_seldom_but_has_to_be_told():
    tree = FrameTree()
    for time in (10.0, 12.0):
        tree.set("base_link", "camera", (1, 0, 0), UPRIGHT, time)
    assert tree.transform(np.zeros(3), "camera", "base_link", 11.0) == pytest.approx([1, 0, 0])
    with pytest.raises(ValueError, match="off in time"):
        tree.transform(np.zeros(3), "camera", "base_link", 13.0)


@pytest.mark.parametrize(("frame", "cause"), [("", "no frame"), ("a", "no transform"), ("broken", "no transform")])
def test_a_frame_that_is_missing_looped_or_broken_is_refused(frame, cause):
    tree = FrameTree()
    tree.set("a", "b", (0, 0, 0), UPRIGHT)
    tree.set("b", "a", (0, 0, 0), UPRIGHT)
    tree.set("base_link", "broken", (0, 0, 0), (0, 0, 0, 0))
    with pytest.raises(ValueError, match=cause):
        tree.transform(np.zeros(3), frame, "base_link", 0.0)
