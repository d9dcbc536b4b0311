"""What every simulated arm does, for every robot, in a cell with a tool."""

import copy
import pickle
from contextlib import closing

import numpy as np
import pytest

from ur10_reach_env.arms.base import Dynamics
from ur10_reach_env.arms.gazebo import GazeboArm
from ur10_reach_env.arms.mujoco import MujocoArm
from ur10_reach_env.robots.model import ROBOTS, load_robot
from ur10_reach_env.robots.motion import Limits
from ur10_reach_env.scene.cell import Cell
from ur10_reach_env.scene.contacts import first_contact, is_free
from ur10_reach_env.scene.scene import Body, Scene

PERIOD = 0.04
FIRST = np.arange(1)
WORKING = np.array([[0, -np.pi / 2, np.pi / 2, -np.pi / 2, -np.pi / 2, 0]])
ON_GAZEBO = ("ur3e", "ur5e", "ur10", "ur10e", "ur20")
ARMS = [(MujocoArm, robot) for robot in ROBOTS] + [(GazeboArm, robot) for robot in ON_GAZEBO]


def scene_of(robot, tool_radius=0.03):
    """On a table. A quarter turn of the base takes the tool, and only the tool, through a wall of 2 cm."""
    flange = load_robot(robot).kinematics.tool_position(WORKING)[0]
    wall = (-0.01, 0.7 * flange[0], 0, 0.01, 1.5, flange[2] - 0.06)
    cell = Cell(robot=robot, tool_offset=(0, 0, 0.12), tool_radius=tool_radius, boxes=[wall])
    globe = Body("globe", "sphere", 0.15 * flange[0], (-flange[0], 0, flange[2]))
    return Scene.of(cell, [globe, Body("ghost", "sphere", 0.2, flange, "moving")])


def limits_of(scene, share):
    return Limits(share * scene.robot.speed, 14, PERIOD, scene.lower, scene.upper)


@pytest.fixture(scope="module", params=ARMS, ids=lambda param: f"{param[0].__name__}-{param[1]}")
def arm(request):
    kind, robot = request.param
    with closing(kind(scene_of(robot), 1, PERIOD)) as arm:
        yield arm


def test_it_rests_where_it_is_put_and_touches_nothing(arm):
    state = arm.reset(FIRST, WORKING)
    arm.show("ghost", arm.kinematics.tool_position(WORKING))
    for _ in range(10):
        state = arm.step(state.reference)
        assert not state.collision
    np.testing.assert_allclose(state.position, WORKING, atol=1e-4)


def test_it_follows_its_reference(arm):
    state, limits = arm.reset(FIRST, WORKING - [0.5, 0.2, 0.3, 0, 0, 0]), limits_of(arm.scene, 0.5)
    for step in range(60):
        state = arm.step(limits.advance(state.reference, limits.speed * np.cos(step * PERIOD * np.arange(4, 10))))
        assert not state.collision
        np.testing.assert_allclose(state.position, state.reference.position, atol=0.01)


def collides_on_the_way(arm, start, share):
    state, limits, hit = (
        arm.reset(FIRST, WORKING + np.array([start, 0, 0, 0, 0, 0])),
        limits_of(arm.scene, share),
        False,
    )
    while not hit and state.reference.position[0, 0] < 2:
        state = arm.step(limits.advance(state.reference, np.array([[9, 0, 0, 0, 0, 0]])))
        hit = state.collision.item()
    return hit


def test_the_tool_hits_a_thin_wall_at_full_speed(arm):
    assert all(collides_on_the_way(arm, start, 1) for start in np.linspace(0.3, 0.4, 5))


@pytest.mark.parametrize("robot", ["ur3e", "ur20"])
def test_a_needle_does_not_step_over_a_thin_wall(robot):
    arm = MujocoArm(scene_of(robot, tool_radius=0.002), 1, PERIOD)
    assert all(collides_on_the_way(arm, start, 1) for start in np.linspace(0.3, 0.4, 10))


def test_it_collides_where_the_scene_says(arm):
    poses = np.random.default_rng(0).uniform(-np.pi, np.pi, (200, 6))
    poses[:, 1] = -np.abs(poses[:, 1])
    free = is_free(arm.scene, poses)
    wrong = [
        pose for pose, expected in zip(poses, free, strict=True) if arm.reset(FIRST, pose[None]).collision == expected
    ]
    assert 0.2 < free.mean() < 0.8
    # Gazebo has the UR10's meshes as they are, and MuJoCo their hulls.
    assert len(wrong) <= 2 * (arm.scene.robot.name == "ur10"), [first_contact(arm.scene, pose) for pose in wrong]


@pytest.mark.parametrize("kind", [MujocoArm, GazeboArm])
def test_the_simulator_uses_the_calibration(kind):
    numbers = np.array(load_robot("ur5e").kinematics.calibration)
    numbers[5, 1] += 0.004  # A longer wrist.
    x, y, z = load_robot("ur5e").kinematics.tool_position(WORKING)[0]
    cell = Cell(robot="ur5e", boxes=[(x - 0.1, y - 0.1, 0, x + 0.1, y + 0.1, z - 0.002)])
    assert is_free(Scene.of(cell), WORKING)
    with closing(kind(Scene.of(cell.replace(kinematics=numbers)), 1, PERIOD)) as arm:
        assert arm.reset(FIRST, WORKING).collision


@pytest.mark.parametrize("clone", [copy.deepcopy, lambda arm: pickle.loads(pickle.dumps(arm))])
@pytest.mark.parametrize("perturbed", [False, True])
def test_a_copy_goes_on_bit_for_bit(clone, perturbed):
    arm, rng = MujocoArm(scene_of("ur5e"), 8, PERIOD), np.random.default_rng(0)
    if perturbed:
        arm.dynamics = Dynamics(rng.uniform(1, 2, (8, 6)), rng.uniform(0, 5, 8), rng.uniform(0.5, 1, (8, 6)))
        arm.torques = rng.normal(0, 1, (8, 6))
    limits, speeds = limits_of(arm.scene, 1), rng.uniform(-3, 3, (8, 6))

    def run(arm, state):
        return [state := arm.step(limits.advance(state.reference, speeds)) for _ in range(15)]

    state = run(arm, arm.reset(np.arange(8), np.tile(WORKING, (8, 1))))[-1]
    twin = clone(arm)
    ours, theirs = run(arm, state), run(twin, state)
    assert any(state.collision.any() for state in ours)
    np.testing.assert_equal(ours, theirs)
