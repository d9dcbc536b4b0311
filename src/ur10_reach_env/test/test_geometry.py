import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial.transform import Rotation
from scipy.stats import kstest

from ur10_reach_env.mdp import regions
from ur10_reach_env.mdp.resets import pointing_down
from ur10_reach_env.robots.geometry import angle_between, cross, open_turn, quaternion_of, rotation_of, turned
from ur10_reach_env.scene.cell import Cell
from ur10_reach_env.scene.scene import Scene

HALF_TURNS = Rotation.from_rotvec(np.pi * np.array([(1, 0, 0), (0, 1, 0), (0, 0, 1), (0.6, -0.8, 0)]))
ROTATIONS = Rotation.concatenate([Rotation.random(200, rng=0), HALF_TURNS, Rotation.identity(1)])


def test_quaternions_and_matrices_agree_with_scipys():
    np.testing.assert_allclose(rotation_of(3 * ROTATIONS.as_quat()), ROTATIONS.as_matrix(), atol=1e-12)
    np.testing.assert_allclose(np.abs(np.vecdot(quaternion_of(ROTATIONS.as_matrix()), ROTATIONS.as_quat())), 1)


@pytest.mark.parametrize("angle", [1e-7, 0.01, 3])
def test_the_angle_between_rotations_is_exact_also_where_it_is_small(angle):
    other = ROTATIONS * Rotation.from_rotvec([0, angle, 0])
    np.testing.assert_allclose(angle_between(*(each.as_matrix().reshape(-1, 9) for each in (ROTATIONS, other))), angle)


def test_products_and_turns_agree_with_numpy_and_scipy():
    first, second = np.random.default_rng(0).normal(size=(2, 5, 3))
    np.testing.assert_allclose(cross(first, second), np.cross(first, second))
    np.testing.assert_allclose(turned(first, second[:, :1]), Rotation.from_euler("z", second[:, :1]).apply(first))


@given(st.floats(-10, 10), st.floats(0, 1), st.floats(np.pi + 0.01, 2 * np.pi))
def test_an_open_turn_ends_at_the_same_bearing_within_the_joints_range(turn, share, end):
    joint = (2 * share - 1) * end
    taken = open_turn(np.array(turn), np.array(joint), -end, end)
    assert np.cos(taken - turn) == pytest.approx(1) and abs(joint + taken) <= end + 1e-9


@pytest.mark.parametrize(
    "region", [regions.Box((0, -1, 0.2), (1, 0, 0.5)), regions.Ring(0.4, 1, 0.1, 0.6), regions.Dome(0.3, 1)], ids=str
)
def test_a_region_is_drawn_from_as_rejection_would(region):
    drawn, cube = region.sample(np.random.default_rng(0), 3000), np.random.default_rng(1).uniform(-1, 1, (80_000, 3))
    assert region.contains(drawn).all()
    assert kstest(drawn, cube[region.contains(cube)]).pvalue.min() > 0.001


def test_orientations_are_uniform_within_their_tilt():
    drawn = pointing_down(Scene(Cell()), np.random.default_rng(0), 3000, 0.8)
    anywhere = Rotation.random(20_000, rng=1).as_matrix()
    expected = anywhere[anywhere[:, 2, 2] < -np.cos(0.8)]
    assert kstest(drawn.reshape(-1, 9), expected.reshape(-1, 9)).pvalue.min() > 0.001
