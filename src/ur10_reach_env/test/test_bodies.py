"""A cell's `bodies` and its `gripper`, from the file to the simulators, the guard and the views."""

from contextlib import closing
from xml.etree import ElementTree

import gymnasium
import mujoco
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from ur10_reach_env import load_policy
from ur10_reach_env.arms.gazebo import GazeboArm
from ur10_reach_env.arms.mujoco import MujocoArm
from ur10_reach_env.envs.policy import Policy
from ur10_reach_env.envs.settings import EnvSettings
from ur10_reach_env.guard import clearance
from ur10_reach_env.guard.guard import Guard
from ur10_reach_env.guard.settings import RealArmSettings
from ur10_reach_env.robots.geometry import rotation_of
from ur10_reach_env.robots.model import ROBOTS
from ur10_reach_env.robots.motion import Reference
from ur10_reach_env.ros.messages import body_marker
from ur10_reach_env.scene import solids
from ur10_reach_env.scene.cell import Cell
from ur10_reach_env.scene.contacts import first_contact, is_free
from ur10_reach_env.scene.distances import CollisionSpheres
from ur10_reach_env.scene.facets import body_faces
from ur10_reach_env.scene.grippers import GRIPPERS
from ur10_reach_env.scene.mujoco import describe_scene
from ur10_reach_env.scene.painter import Painter
from ur10_reach_env.scene.scene import Body, Scene
from ur10_reach_env.scene.solids import Solids
from ur10_reach_env.scene.urdf import describe_robot

WORKING = np.array([0, -np.pi / 2, np.pi / 2, -np.pi / 2, -np.pi / 2, 0])
POLE = {"name": "pole", "shape": "cylinder", "size": [0.03, 1], "position": [0, 0.5, 0.5]}
FIXTURE = {"name": "fixture", "shape": "box", "size": [0.4, 0.1, 0.4], "position": [0, -0.5, 0.2], "rpy": [0, 0, 0.8]}
CAMERA = {"name": "camera", "shape": "box", "size": [0.09, 0.03, 0.03], "position": [0, 0.07, 0.04], "frame": "tool0"}
LAB = {"robot": "ur5e", "gripper": "robotiq-2f85", "bodies": [POLE, FIXTURE, CAMERA]}
SEEDS = st.integers(0, 2**32)
quickly = settings(max_examples=15, deadline=None, derandomize=True)


def scattered(rng, count, largest=0.4):
    """Of every shape, and clear of the base."""
    bodies = []
    for number in range(count):
        shape, sizes = (("box", 3), ("cylinder", 2), ("sphere", 1))[number % 3]
        bearing, radius = rng.uniform(-np.pi, np.pi), rng.uniform(0.6, 1.1)
        position = radius * np.cos(bearing), radius * np.sin(bearing), rng.uniform(0, 1)
        size, rpy = rng.uniform(0.01, largest, sizes), rng.uniform(-3, 3, 3)
        bodies.append({"name": f"b{number}", "shape": shape, "size": size, "position": position, "rpy": rpy})
    return bodies


@quickly
@given(SEEDS)
def test_distances_and_directions_are_mujoco_s(seed):
    rng = np.random.default_rng(seed)
    scene, point = Scene.of(Cell(robot="ur5e", bodies=scattered(rng, 6))), rng.uniform(-1, 1, 3)
    spec = describe_scene(scene)
    spec.worldbody.add_geom(name="probe", size=(0.001, 0, 0), pos=point)
    model, gaps, ends = spec.compile(), scene.solids.gaps(point[:, None, None]), np.zeros(6)
    mujoco.mj_kinematics(model, data := mujoco.MjData(model))
    for index, body in enumerate(scene.obstacles):
        true = mujoco.mj_geomDistance(model, data, index + 1, model.geom("probe").id, 9, ends) + 0.001
        assert [body.distance(point), max(gaps.size[index].item(), 0)] == pytest.approx([max(true, 0)] * 2, abs=1e-5)
        if true > 0.01:
            np.testing.assert_allclose(gaps.direction[:, index].ravel(), (point - ends[:3]) / true, atol=1e-3)
        corners = body_faces(body).reshape(-1, 3)
        np.testing.assert_allclose([corners.min(axis=0), corners.max(axis=0)], body.corners, atol=0.015)


@quickly
@given(SEEDS)
def test_a_line_crosses_the_boxes_and_cylinders_that_a_point_of_it_is_in(seed):
    rng = np.random.default_rng(seed)
    bodies = [body for body in Scene.of(Cell(bodies=scattered(rng, 9))).obstacles if body.shape != "sphere"]
    packed, (start, end) = Solids.of(bodies), rng.uniform(-1, 1.2, (2, 50, 3))
    nearest = packed.gaps(np.linspace(start, end, 1000).transpose(2, 0, 1)).size.min(axis=1)
    crossed = packed.crossed(start, end)
    assert crossed[nearest == 0].all()
    assert (nearest[crossed] < 0.002).all()


@pytest.mark.parametrize("robot", ["ur5e", "ur10e"])
def test_leaving_far_bodies_out_changes_no_observation_and_no_reward(robot, monkeypatch):
    cell, seen = {"robot": robot, "bodies": scattered(np.random.default_rng(0), 60, 0.1), "start_anywhere": 1}, []
    for many in (solids.MANY, np.inf):
        monkeypatch.setattr(solids, "MANY", many)
        with closing(gymnasium.make_vec("UR10Pose-v0", 16, **cell)) as env:
            env.reset(seed=0)
            seen.append(np.column_stack(env.step(np.ones((16, 6)))[:2]))
            assert (env.unwrapped.episodes.now.box_gaps.size < 0.05).any()
    np.testing.assert_allclose(*seen, atol=1e-4)


def test_a_point_may_have_no_body_near():
    many = Scene.of(Cell(bodies=scattered(np.random.default_rng(0), 60))).solids
    assert many.near(np.full((3, 2, 1), 9.0), 0.2).size.min() > 0.2


@pytest.mark.parametrize("kind", [MujocoArm, GazeboArm])
def test_a_simulator_collides_the_tool_s_shapes_with_turned_bodies(kind):
    scene = Scene.of(Cell(**LAB))
    poses = WORKING + np.outer(np.linspace(-3, 3, 60), [1, 0, 0, 0, 0, 1])
    poses = poses[is_free(scene, poses, 0.004) == is_free(scene, poses)]
    contacts = [first_contact(scene, pose) for pose in poses]
    assert {"", "the tool touches fixture", "the tool touches pole"} <= set(contacts)
    with closing(kind(scene, 1, 0.004)) as arm:
        for pose, contact in zip(poses[:, None], contacts, strict=True):
            states = arm.reset(np.arange(1), pose), arm.step(Reference.at_rest(pose))
            assert any(state.collision for state in states) == bool(contact)


@pytest.mark.parametrize(
    ("tool", "lowest"),
    [
        ({"tool_offset": (0, 0, 0.15), "tool_radius": 0.045}, 0.065),
        ({"tool_offset": (0, 0, 0.15), "tool_radius": 0.045, "tool_shape": "cylinder"}, 0.02),
        ({"gripper": "robotiq-2f85"}, 0.02),
        ({"gripper": "robotiq-hand-e"}, 0.02),
    ],
)
def test_a_tool_with_a_flat_end_brings_its_tip_to_the_table(tool, lowest):
    task = EnvSettings.parse({"task": "pose", "robot": "ur5e", **tool}).make_task()
    targets, down = np.array([(0.5, 0, lowest + 0.001), (0.5, 0, lowest - 0.001)]), np.diag([1.0, -1, -1])
    assert task.admits(targets, np.array([down, down])).tolist() == [True, False]


@quickly
@given(SEEDS)
def test_the_collision_spheres_enclose_the_tool_s_bodies(seed):
    rng = np.random.default_rng(seed)
    parts = [body | {"frame": "tool0", "position": rng.uniform(0, 0.2, 3)} for body in scattered(rng, 3, 0.15)]
    scene = Scene.of(Cell(gripper="robotiq-2f85", bodies=parts))
    own, points = CollisionSpheres.of(scene), np.vstack([body_faces(body).reshape(-1, 3) for body in scene.tool_bodies])
    centres = own.centres(np.tile(np.eye(4), (6, 1, 1, 1)))[..., 0].T
    gaps = np.linalg.norm(points - centres[:, None], axis=-1) - own.radius
    assert gaps[own.part == 5].min(axis=0).max() < 1e-6


def test_a_gripper_brings_its_mass_and_its_tip_unless_the_cell_gives_them():
    bare, scene = Scene.of(Cell()), Scene.of(Cell(gripper="robotiq-2f85"))
    assert scene.robot.links[-1].mass - bare.robot.links[-1].mass == pytest.approx(0.925)
    assert scene.tool_offset.tolist() == [0, 0, 0.175]
    own = Scene.of(scene.cell.replace(tool_mass=2, tool_offset=(0, 0, 0.14)))
    assert (own.tool_mass, own.tool_offset[2], own.tool_bodies) == (2, 0.14, scene.tool_bodies)


@pytest.mark.parametrize("fingertip", [(0.049, 0.012, 0.1603), (0.03, 0.012, 0.1714), (0.007, 0.012, 0.1741)])
def test_a_2f85_is_enclosed_open_half_closed_and_closed(fingertip):
    assert min(body.distance(np.array(fingertip)) for body in GRIPPERS["robotiq-2f85"].bodies) == 0


@pytest.mark.parametrize("robot", ROBOTS)
@pytest.mark.parametrize("gripper", GRIPPERS)
def test_a_gripper_leaves_wrist_3_room_to_turn(robot, gripper):
    walker = clearance.Clearance(Scene.of(Cell(robot=robot, gripper=gripper, mounting_height=0.2)), 0.02)
    for angle in np.linspace(0, np.pi, 9):
        assert (walker.distances(np.append(WORKING[:5], angle)) >= walker.wanted).all()


def test_the_guard_refuses_a_target_by_the_body_s_true_shape():
    guard = Guard(RealArmSettings(), Scene.of(Cell(**LAB)), 0.04)
    guard.check_target(np.array([0.12, -0.62, 0.2]))  # Within the box around the fixture.
    with pytest.raises(ValueError, match="is in fixture"):
        guard.check_target(np.array([0.12, -0.38, 0.2]))


def test_among_many_bodies_the_guard_finds_what_it_would_by_walking_every_pair(monkeypatch):
    rng = np.random.default_rng(0)
    scene = Scene.of(Cell(**LAB | {"bodies": [CAMERA, *scattered(rng, 255, 0.05)]}))
    starts = rng.uniform(-3, 3, (300, 6))
    lines = [(start, start + rng.normal(0, 0.5, 6)) for start in starts[is_free(scene, starts, 0.02)][:40]]
    found = []
    for many in (clearance.MANY_PAIRS, np.inf):
        monkeypatch.setattr(clearance, "MANY_PAIRS", many)
        walker = clearance.Clearance(scene, 0.02)
        found.append([(hit := walker.along_line(*line)) and hit.pair for line in lines])
    assert found[0] == found[1]
    assert 5 < found[0].count(None) < len(lines) - 5


def test_a_real_arm_keeps_clear_of_the_bodies_of_both_cells_and_needs_the_policy_s_tool():
    shipped = load_policy("pose")
    policy = Policy(shipped.network, shipped.trained.replace(**LAB))
    moved = POLE | {"position": [0, 0.7, 0.5]}
    scene = EnvSettings.parse(policy.env_settings(sim="ros_control", bodies=[moved, FIXTURE])).scene
    assert [body.name for body in scene.cell.bodies] == ["pole", "fixture", "pole as trained", "camera"]
    for other, cause in (({"bodies": [POLE]}, "had the body 'camera'"), ({"gripper": None}, "its gripper is")):
        with pytest.raises(ValueError, match=cause):
            policy.env_settings(**other)


def test_an_environment_observes_bodies_as_it_does_the_same_boxes():
    turned = {
        "name": "a",
        "shape": "box",
        "size": [0.4, 0.2, 0.3],
        "position": [0.6, 0, 0.15],
        "rpy": [0, 0, np.pi / 2],
    }
    cells = {"boxes": [(0.5, -0.2, 0, 0.7, 0.2, 0.3)]}, {"bodies": [turned]}
    first, second = (gymnasium.make("UR10Pose-v0", robot="ur5e", **cell).reset(seed=0)[0] for cell in cells)
    np.testing.assert_allclose(first, second, atol=1e-4)


def test_the_views_show_them():
    scene = Scene.of(Cell(**LAB))
    for gone in range(3):
        fewer = Scene.of(scene.cell.replace(bodies=np.delete(LAB["bodies"], gone).tolist()))
        assert Painter(fewer).paint(WORKING) != Painter(scene).paint(WORKING)
    tool = ElementTree.fromstring(describe_robot(scene)).findall("link[@name='tool0']/collision/geometry/*")
    assert [shape.tag for shape in tool] == ["cylinder", "box", "box", "box"]
    body = Body("it", "cylinder", (0.1, 1), rpy=(0.3, 1, -2))
    marker = body_marker(body, body.position)
    turn = marker.pose.orientation
    assert (marker.type, marker.scale.x, marker.scale.y, marker.scale.z) == (marker.CYLINDER, 0.2, 0.2, 1)
    np.testing.assert_allclose(rotation_of(np.array([[turn.x, turn.y, turn.z, turn.w]]))[0], body.pose[:3, :3])


@pytest.mark.parametrize(
    ("values", "cause"),
    [
        ({"bodies": [POLE | {"size": [30, 1000]}]}, "the size of 'pole' must be in metres"),
        ({"bodies": [POLE | {"position": [0, 500, 500]}]}, "the position of 'pole' must be in metres"),
        ({"bodies": [CAMERA | {"size": [9, 3, 3]}]}, "the size of 'camera' must be in metres"),
        ({"bodies": [POLE | {"rpy": [0, 90, 0]}]}, "the rpy of 'pole' must be in radians"),
        ({"bodies": [POLE | {"size": [0.03, 0.03, 1]}]}, "the size of 'pole' must be 2 finite numbers"),
        ({"bodies": [POLE | {"size": [0, 1]}]}, "must be positive"),
        ({"bodies": [POLE | {"postion": [0, 0, 0]}]}, "did you mean 'position'"),
        ({"bodies": [POLE | {"frame": "world"}]}, "'base_link', 'room' or 'tool0'"),
        ({"bodies": [POLE, POLE]}, "2 bodies are named 'pole'"),
        ({"bodies": [FIXTURE | {"position": [0, 0, 0]}]}, "the base stands in 'fixture'"),
        ({"bodies": [POLE] * 257}, "at most 256"),
        ({"bodies": POLE}, "must be a list"),
        ({"gripper": "robotiq-2f85", "tool_radius": 0.04}, "a gripper takes the place"),
        ({"gripper": "robotiq-2f85", "tool_mass": 0.2}, "includes the gripper's 0.925 kg"),
        ({"tool_shape": "cylinder"}, "needs a tool_offset and a tool_radius"),
    ],
)
def test_bad_ones_are_refused_in_one_line(values, cause):
    with pytest.raises(ValueError, match=cause) as error:
        Cell.parse(values)
    assert "\n" not in str(error.value)
