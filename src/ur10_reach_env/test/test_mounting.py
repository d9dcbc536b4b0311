"""An arm on a wall or a ceiling."""

from contextlib import closing

import gymnasium
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from ur10_reach_env import load_policy
from ur10_reach_env.arms.base import Dynamics
from ur10_reach_env.arms.gazebo import GazeboArm
from ur10_reach_env.arms.mujoco import MujocoArm
from ur10_reach_env.envs.checks import ARMS, first_moment
from ur10_reach_env.envs.policy_region import policy_region
from ur10_reach_env.envs.settings import EnvSettings
from ur10_reach_env.guard.guard import Guard
from ur10_reach_env.guard.settings import RealArmSettings
from ur10_reach_env.mdp.observations import heights
from ur10_reach_env.robots.motion import Reference
from ur10_reach_env.robots.poses import to_transform
from ur10_reach_env.robots.urdf import Tree
from ur10_reach_env.scene.cell import Cell
from ur10_reach_env.scene.contacts import first_contact
from ur10_reach_env.scene.markers import cell_markers
from ur10_reach_env.scene.mujoco import describe_scene
from ur10_reach_env.scene.scene import Scene
from ur10_reach_env.scene.urdf import describe_robot
from ur10_reach_env.tasks.registry import ENVIRONMENTS

WALL, CEILING, ASLANT = (1, 2, 0.6, 0, np.pi / 2, 0.3), (0, 0, 1.2, np.pi, 0, 0), (0, 0, 0.7, 0.9, -0.4, 2)
STRETCHED = np.array([[0.0, 0, 0, 0, 0, 0]])
"""Along the base's x axis, which points down from the wall."""
FIRST = np.arange(1)


def in_the_room(base_pose, points):
    pose = to_transform(base_pose)
    return points @ pose[:3, :3].T + pose[:3, 3]


@settings(max_examples=15, deadline=None, derandomize=True)
@given(st.tuples(*[st.floats(-3, 3)] * 2, st.floats(0.5, 3), *[st.floats(-3.2, 3.2)] * 3))
def test_gravity_the_floor_and_the_room_s_bodies_follow_the_base(base_pose):
    lamp = {"name": "lamp", "shape": "box", "size": [1, 2, 3], "position": [9, 0, 2], "rpy": [1, 2, 3], "frame": "room"}
    scene, base = Scene.of(Cell(robot="ur5e", base_pose=base_pose, bodies=[lamp])), to_transform(base_pose)
    np.testing.assert_allclose(base[:3, :3] @ describe_scene(scene).option.gravity, (0, 0, -9.81), atol=1e-9)
    np.testing.assert_allclose(base @ scene.obstacles[0].pose, to_transform([9, 0, 2, 1, 2, 3]), atol=1e-9)
    np.testing.assert_allclose(base @ Tree(describe_robot(scene)).pose("room", "base_link"), np.eye(4), atol=1e-9)
    np.testing.assert_allclose((base @ cell_markers(scene)[0].pose)[2], (0, 0, 1, 0), atol=0.003)


@pytest.mark.parametrize("base_pose", [WALL, CEILING, ASLANT])
def test_down_in_a_task_is_the_room_s(base_pose):
    task = EnvSettings.parse({"task": "pose", "robot": "ur5e", "base_pose": base_pose}).make_task(ARMS)
    rows, up = task.draw(np.random.default_rng(0), 200), to_transform(base_pose)[2, :3]
    assert len(rows["target"]) > 50
    assert in_the_room(base_pose, rows["target"])[:, 2].min() > 0.02
    assert (rows["rotation"][:, :, 2] @ up).max() <= -np.cos(np.radians(45))
    now, region = first_moment(task), policy_region(task)
    assert now.tool_pose[0, :3, 2] @ up == pytest.approx(-1, abs=1e-3)
    tip = in_the_room(base_pose, now.tool_position)[0, 2]
    assert heights.observe(now)[0, -1] == pytest.approx(np.log(tip / task.size) + 1)
    assert not any(map(region.objection, rows["target"], rows["rotation"]))
    assert "straight down" in region.objection(rows["target"][0], -rows["rotation"][0])


@pytest.mark.parametrize("kind", [MujocoArm, GazeboArm])
def test_a_simulator_has_the_room_s_floor_and_its_gravity(kind):
    """The servos do not know of the payload, so it pulls the arm off its reference."""
    level = STRETCHED + np.array([np.pi / 2, 0, 0, 0, 0, 0])
    with closing(kind(Scene.of(Cell(robot="ur5e", base_pose=WALL)), 1, 0.04)) as arm:
        arm.reset(FIRST, STRETCHED)
        assert arm.step(Reference.at_rest(STRETCHED)).collision
        arm.dynamics = Dynamics(np.ones((1, 6)), np.array([5.0]), np.ones((1, 6)))
        arm.reset(FIRST, level)
        for _ in range(15):
            state = arm.step(Reference.at_rest(level))
    sag = (state.position - level)[0]
    assert not state.collision
    assert sag[0] < -1e-4
    assert abs(sag[1]) < abs(sag[0]) / 10


def test_the_guard_keeps_the_turning_base_from_the_floor():
    scene = Scene.of(Cell(robot="ur5e", base_pose=WALL))
    guard, turn = Guard(RealArmSettings(), scene, 0.04), np.array([1.5, 0, 0, 0, 0, 0])
    assert first_contact(scene, turn) == first_contact(scene, -turn) == ""
    assert "the floor" in guard.in_the_way(turn, -turn)
    guard.check_target(np.array([0.5, 0, -0.3]))
    with pytest.raises(ValueError, match="too near the floor"):
        guard.check_target(np.array([0.59, 0, 0.3]))


def test_an_upright_base_pose_is_a_mounting_height():
    cells = {"mounting_height": 0.3}, {"base_pose": (4, -2, 0.3, 0, 0, 1)}
    first, second = (load_policy("reach").make_env(**cell).reset(seed=1)[0] for cell in cells)
    np.testing.assert_array_equal(first, second)


def test_a_policy_for_another_tilt_is_refused():
    with pytest.raises(ValueError, match="trained upright"):
        load_policy("pose").make_env(base_pose=WALL)


@pytest.mark.parametrize("name", ["catch", "cup", "reach-eval"])
def test_some_tasks_need_an_upright_arm(name):
    with pytest.raises(ValueError, match="needs an upright arm"):
        gymnasium.make(ENVIRONMENTS[name], base_pose=WALL)


@pytest.mark.parametrize(
    ("values", "cause"),
    [
        ({"base_pose": (0, 0, 600, 0, 1.57, 0)}, "x, y and z must be in metres"),
        ({"base_pose": (0, 0, 0.6, 0, 90, 0)}, "must be in radians"),
        ({"base_pose": (0, 0, -1, 0, 0, 0)}, "z is the height above the floor"),
        ({"base_pose": WALL, "mounting_height": 0}, "mounting_height is 0, but the z of base_pose is 0.6"),
    ],
)
def test_a_bad_one_is_refused(values, cause):
    with pytest.raises(ValueError, match=cause):
        Cell.parse(values)
