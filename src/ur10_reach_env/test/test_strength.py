"""The tool's mass: in the scene, in both simulators, and in what the guard asks of the drives."""

from contextlib import closing
from xml.etree import ElementTree

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.spatial.transform import Rotation

from ur10_reach_env.arms.base import Dynamics
from ur10_reach_env.arms.gazebo import GazeboArm
from ur10_reach_env.arms.mujoco import MujocoArm
from ur10_reach_env.guard.guard import Guard
from ur10_reach_env.guard.lockstep import GuardedArm
from ur10_reach_env.guard.plan import Plan
from ur10_reach_env.guard.settings import RealArmSettings
from ur10_reach_env.guard.strength import Drives, attainable_acceleration
from ur10_reach_env.robots.model import ROBOTS, load_robot
from ur10_reach_env.robots.motion import Reference
from ur10_reach_env.scene.cell import Cell
from ur10_reach_env.scene.scene import Scene
from ur10_reach_env.scene.urdf import describe_robot

PERIOD = 0.04
FIRST = np.arange(1)
LEVEL = np.array([[0, 0, 0, -np.pi / 2, 0, 0]])
TOOL = {"tool_offset": (0, 0, 0.2), "tool_radius": 0.04}


def scene_of(**cell):
    return Scene.of(Cell(**cell))


def torques(cell, position, velocity, acceleration):
    """Inverse dynamics of (n, 6) motions by Newton's and Euler's laws, with the tool as a body of its own."""
    robot, step = load_robot(cell.robot), 1e-4
    radius = np.cbrt(3 * cell.tool_mass / 4000 / np.pi)
    tool = 5, cell.tool_mass, cell.tool_centre, 0.4 * cell.tool_mass * radius**2 * np.eye(3)
    frames = [robot.kinematics.frames(position + t * velocity + t * t / 2 * acceleration) for t in (-step, 0, step)]
    axes, anchors, total = frames[1][..., :3, 2], frames[1][..., :3, 3], np.zeros((6, len(position)))
    for last, mass, centre, inertia in [tool, *((i, *link[1:4]) for i, link in enumerate(robot.links))]:
        before, now, after = (each[last, :, :3] @ [*centre, 1] for each in frames)
        force = mass * ((before - 2 * now + after) / step**2 + [0, 0, 9.81])
        turns = [each[last, :, :3, :3] for each in frames]
        early, late = (Rotation.from_matrix(turns[k + 1] @ turns[k].mT).as_rotvec() / step for k in (0, 1))
        spin, turned = (early + late) / 2, turns[1] @ inertia @ turns[1].mT
        moment = np.vecdot(turned, (late - early)[:, None] / step) + np.cross(spin, np.vecdot(turned, spin[:, None]))
        total[: last + 1] += np.vecdot(axes, moment + np.cross(now - anchors, force))[: last + 1]
    return total.T


@st.composite
def loaded_cells(draw):
    random = np.random.default_rng(draw(st.integers(0, 2**32)))
    robot = load_robot(draw(st.sampled_from(ROBOTS)))
    centre = random.uniform(-0.12, 0.12, 3)
    return Cell(robot=robot.name, tool_mass=random.uniform(0.01, 0.7) * robot.payload, tool_centre=centre), random


@settings(max_examples=12, derandomize=True, deadline=None)
@given(loaded_cells())
def test_the_attainable_acceleration_takes_all_of_some_joint_s_torque_and_no_more(drawn):
    cell, random = drawn
    poses = random.uniform(-np.pi, np.pi, (2000, 6))
    poses[::2, 1:3] /= 10  # The shoulder and the elbow are weakest near the level.
    acceleration = attainable_acceleration(Scene.of(cell)) * random.choice([-1, 1], poses.shape)
    share = np.abs(torques(cell, poses, 0, acceleration)) / load_robot(cell.robot).effort
    assert 0.9 < share.max() < 1.005


@settings(max_examples=12, derandomize=True, deadline=None)
@given(loaded_cells())
def test_the_drives_follow_a_plan_only_if_its_stop_keeps_within_their_torques(drawn):
    cell, random = drawn
    scene = Scene.of(cell)
    drives, limit, verdicts = Drives(scene), 0.98 * attainable_acceleration(scene), []
    for speed in np.linspace(0.05, 1, 10):
        start = Reference(random.uniform(-np.pi, np.pi, 6), speed * scene.robot.speed * random.choice([-1, 1], 6))
        plan = Plan.toward(start, start.velocity, limit, PERIOD)
        position, velocity = np.swapaxes([plan.at(t) for t in np.linspace(PERIOD, plan.duration, 50)], 0, 1)
        share = np.abs(torques(cell, position, velocity, -start.velocity / plan.braking_time)) / scene.robot.effort
        verdicts.append(drives.can_follow(plan))
        assert share.max() < 1.03 if verdicts[-1] else share.max() > 0.97
    assert verdicts[0]


@pytest.mark.parametrize(("tool_mass", "expected"), [(0, 11.4), (4, 5.2), (10, 1.5)])
def test_a_ur10_has_ur_s_masses_and_slows_with_its_tool(tool_mass, expected):
    assert attainable_acceleration(scene_of(tool_mass=tool_mass)) == pytest.approx(expected, abs=0.1)


@pytest.mark.parametrize("robot", sorted(set(ROBOTS) - {"ur20"}))
def test_a_model_can_brake_its_rated_payload_at_the_flange(robot):
    assert attainable_acceleration(scene_of(robot=robot, tool_mass=load_robot(robot).payload)) > 0.2


def test_a_tool_that_cannot_be_braked_everywhere_needs_joint_limits():
    heavy = {"robot": "ur20", "tool_mass": 25, **TOOL}
    with pytest.raises(
        ValueError, match=r"UR20 cannot brake a tool_mass of 25 kg .* shoulder_lift_joint .* joint_limits"
    ):
        attainable_acceleration(scene_of(**heavy))
    bent = [(-6, 6), (-3, 0), (1.2, 2.8), (-6, 6), (-6, 6), (-6, 6)]
    assert attainable_acceleration(scene_of(**heavy, joint_limits=bent)) > 0.4


def test_the_urdf_has_the_tool_s_mass_halfway_to_its_tip():
    inertial = ElementTree.fromstring(describe_robot(scene_of(tool_mass=2, **TOOL))).find(
        "*[@name='wrist_3_link']/inertial"
    )
    assert float(inertial.find("mass").get("value")) == pytest.approx(0.365 + 2)
    centre = np.array(inertial.find("origin").get("xyz").split(), dtype=float)
    np.testing.assert_allclose(centre, (0, 0, (2 * 0.1 - 0.365 * 0.026) / 2.365))


@pytest.fixture(scope="module", params=[MujocoArm, GazeboArm])
def loaded_arm(request):
    scene = scene_of(mounting_height=0.1, tool_mass=8, tool_centre=(0.05, 0, 0.1), **TOOL)
    with closing(request.param(scene, 1, PERIOD)) as arm:
        yield arm


def test_the_servos_know_the_tool_s_weight_but_not_a_payload_s(loaded_arm):
    def sag(payload):
        loaded_arm.dynamics = Dynamics(np.ones((1, 6)), np.array([payload]), np.ones((1, 6)))
        state = loaded_arm.reset(FIRST, LEVEL - [0, 0.5, 0, 0, 0, 0])
        for _ in range(20):
            state = loaded_arm.step(state.reference)
        return np.abs(state.position - state.reference.position).max()

    assert sag(2.0) > 1e-4
    assert sag(0.0) < 1e-5


def test_a_heavy_tool_keeps_its_stop_above_the_floor_only_if_the_guard_knows_it(loaded_arm):
    def dive(scene):
        arm = GuardedArm(loaded_arm, Guard(RealArmSettings(simulator="robot_server"), scene, PERIOD))
        states = [arm.reset(FIRST, LEVEL - [0, 1.5, 0, 0, 0, 0])]
        states += [arm.step(Reference(LEVEL, np.array([[0, 2.0, 0, 0, 0, 0]]))) for _ in range(60)]
        lag = max(np.abs(state.position - state.reference.position).max() for state in states)
        return any(state.collision for state in states), lag, states[-1].position[0, 1]

    touched, lag, shoulder = dive(loaded_arm.scene)
    assert not touched
    assert lag < 0.005
    assert shoulder > -0.2
    _, lag, _ = dive(scene_of(mounting_height=0.1, **TOOL))
    assert lag > 0.03


def test_the_guard_admits_no_swing_whose_stop_would_overload_a_drive():
    scene = scene_of(robot="ur15", mounting_height=2, tool_mass=6, **TOOL)
    guard = Guard(RealArmSettings(simulator="robot_server"), scene, PERIOD)
    pose, velocity = np.array([(-1, -0.6, 0.7, -0.9, 1.6, 0.9), (2.9, 2.8, 2.5, 3.8, -1.6, -1)])
    assert guard.admit(Reference(pose, velocity / 2), velocity)
    assert not guard.admit(Reference(pose, velocity), velocity)
