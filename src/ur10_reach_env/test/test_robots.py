from importlib.metadata import distribution

import numpy as np
import pytest
import ur_analytic_ik

from ur10_reach_env.robots.inverse import solve
from ur10_reach_env.robots.kinematics import HALF_TURN, Kinematics
from ur10_reach_env.robots.model import ROBOTS, identify, load_robot
from ur10_reach_env.robots.poses import along, to_numbers, to_transform
from ur10_reach_env.robots.shapes import Mesh
from ur10_reach_env.robots.urdf import Tree

JOINTS = np.random.default_rng(0).uniform(-np.pi, np.pi, (200, 6))


def calibrated(name, seed=0):
    """Off by a millimetre and a milliradian everywhere, as real arms are."""
    numbers = load_robot(name).kinematics.calibration + np.random.default_rng(seed).normal(0, 1e-3, (6, 6))
    return load_robot(name, tuple(map(tuple, numbers)))


def turned(angles):
    return np.abs((angles + np.pi) % (2 * np.pi) - np.pi)


@pytest.mark.parametrize("name", ROBOTS)
def test_kinematics_agree_with_an_independent_oracle(name):
    oracle = [HALF_TURN @ getattr(ur_analytic_ik, name).forward_kinematics(*joints) for joints in JOINTS]
    kinematics = load_robot(name).kinematics
    np.testing.assert_allclose(kinematics.tool_pose(JOINTS), oracle, atol=1e-5)
    np.testing.assert_allclose(kinematics.frames(JOINTS)[-1], oracle, atol=1e-5)


def test_a_urdf_in_the_old_convention_gives_the_present_frames():
    file = "cmeel.prefix/share/example-robot-data/robots/ur_description/urdf/ur10_robot.urdf"
    kinematics = Kinematics.from_urdf(Tree(distribution("example-robot-data").locate_file(file).read_text()))
    np.testing.assert_allclose(kinematics.frames(JOINTS), load_robot("ur10").kinematics.frames(JOINTS), atol=1e-9)
    assert [robot.name for robot in identify(kinematics)] == ["ur10"]


@pytest.mark.parametrize("name", ROBOTS)
def test_a_calibrated_arm_is_known_by_its_kinematics(name):
    twins = [{"ur5e", "ur7e"}, {"ur10e", "ur12e"}]
    expected = next((pair for pair in twins if name in pair), {name})
    assert {robot.name for robot in identify(calibrated(name).kinematics)} == expected


@pytest.mark.parametrize("pitch", [0.3, np.pi / 2, -np.pi / 2, np.pi])
def test_a_pose_survives_being_written_as_angles(pitch):
    pose = to_transform([1, 2, 3, 0.4, pitch, -2])
    np.testing.assert_allclose(to_transform(to_numbers(pose)), pose, atol=1e-12)


@pytest.mark.parametrize("name", ROBOTS)
@pytest.mark.parametrize("make", [load_robot, calibrated])
def test_inverse_kinematics_find_the_pose_and_give_no_wrong_one(name, make):
    robot = make(name)
    poses = robot.kinematics.tool_pose(JOINTS)
    solutions = solve(robot, poses)
    rows, branches = np.nonzero(~np.isnan(solutions).any(axis=-1))
    np.testing.assert_allclose(robot.kinematics.tool_pose(solutions[rows, branches]), poses[rows], atol=1e-5)
    assert np.nanmax(np.abs(solutions)) <= np.pi
    found = (turned(solutions - JOINTS[:, None]).max(axis=-1) < 1e-3).any(axis=1)
    # Near a singular pose, a millimetre of calibration moves a solution far from the nominal arm's, or merges two.
    frames = robot.kinematics.frames(JOINTS)[:, :, :3]
    effects = np.dstack([np.cross(frames[..., 2], frames[-1, ..., 3] - frames[..., 3]) / robot.reach, frames[..., 2]])
    regular = np.linalg.svd(effects.swapaxes(0, 1), compute_uv=False)[:, -1] > (0.05 if robot.calibration else 0)
    assert regular.mean() > 0.5
    assert found[regular].all()


@pytest.mark.parametrize("make", [load_robot, calibrated])
def test_poses_out_of_reach_have_no_solution(make):
    poses = np.array([to_transform([2, 0, 0, 0, 0, 0]), to_transform([0, 0, 0.5, 0, 0, 0])])
    assert np.isnan(solve(make("ur5e"), poses)).all()
    assert solve(make("ur5e"), poses[:0]).shape == (0, 8, 6)


def surface(shape):
    if isinstance(shape, Mesh):
        return np.concatenate(shape.pieces()).reshape(-1, 3) @ shape.pose[:3, :3].T + shape.pose[:3, 3]
    angles = np.linspace(0, 2 * np.pi, 64)
    rim = shape.radius * np.column_stack([np.cos(angles), np.sin(angles)]) @ along(shape.ends)[:3, :2].T
    return (np.linspace(*shape.ends, 30)[:, None] + rim).reshape(-1, 3)


@pytest.mark.parametrize("name", ROBOTS)
def test_the_capsules_enclose_the_shapes(name):
    robot = load_robot(name)
    for index, link in enumerate(robot.links):
        _, ends, radius = (column[robot.capsules.link == index] for column in robot.capsules)
        offset, axis = np.concatenate(list(map(surface, link.shapes)))[:, None] - ends[:, 0], ends[:, 1] - ends[:, 0]
        share = np.clip(np.vecdot(offset, axis) / np.maximum(np.vecdot(axis, axis), 1e-12), 0, 1)
        assert (np.linalg.norm(offset - share[..., None] * axis, axis=-1) - radius).min(axis=1).max() < 1e-3, link.name
