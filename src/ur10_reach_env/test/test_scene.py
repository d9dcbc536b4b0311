import copy
import json
import pickle

import mujoco
import numpy as np
import pytest
import yaml

from ur10_reach_env.robots.calibration import ENTRIES, KEYS
from ur10_reach_env.robots.model import ROBOTS, load_robot
from ur10_reach_env.scene.cell import Cell
from ur10_reach_env.scene.contacts import first_contact, is_free
from ur10_reach_env.scene.mujoco import describe_scene
from ur10_reach_env.scene.parts import pairs_of
from ur10_reach_env.scene.scene import Body, Scene

POSES = np.random.default_rng(0).uniform(-np.pi, np.pi, (1500, 6))
UPRIGHT = np.array([0, -np.pi / 2, 0, -np.pi / 2, 0, 0])
WORKING = np.array([0, -np.pi / 2, np.pi / 2, -np.pi / 2, -np.pi / 2, 0])
TOOL = {"tool_offset": (0, 0, 0.15), "tool_radius": 0.04}
WALL = (-0.6, -2, 0, -0.5, 2, 2)


@pytest.fixture
def calibration_file(tmp_path):
    """Of a UR5e whose forearm is 2 mm longer. Wrist 3 is written as UR writes it."""
    numbers = np.array(load_robot("ur5e").kinematics.calibration)
    numbers[3, 0] -= 0.002
    numbers[5, 3:] = np.pi / 2, np.pi, np.pi
    entries = {entry: dict(zip(KEYS, row, strict=True)) for entry, row in zip(ENTRIES, numbers.tolist(), strict=True)}
    path = tmp_path / "calibration.yaml"
    path.write_text(yaml.safe_dump({"kinematics": {**entries, "hash": "calib_1"}}))
    return path


def test_a_calibration_moves_the_tool_and_travels_without_its_file(calibration_file):
    cell = Cell.parse({"robot": "ur5e", "kinematics": str(calibration_file)})
    assert Cell.parse({"robot": "ur5e", **yaml.safe_load(calibration_file.read_text())}) == cell
    calibration_file.unlink()
    assert Cell.parse(json.loads(cell.model_dump_json())) == cell
    moved = Scene.of(cell).robot.kinematics.tool_pose(POSES) - load_robot("ur5e").kinematics.tool_pose(POSES)
    np.testing.assert_allclose(np.linalg.norm(moved, axis=(1, 2)), 0.002)


def test_a_calibration_of_another_model_is_refused(calibration_file):
    with pytest.raises(ValueError, match=r"^the robot is a UR10e, but the calibration is of a UR5e or UR7e$"):
        Cell.parse({"robot": "ur10e", "kinematics": calibration_file})


@pytest.mark.parametrize("name", ["ur18", "UR18", "UR-18", "ur8long", "ur8_long", "UR8 Long", "ur8-long"])
def test_a_model_without_a_file_is_named_as_not_supported_yet(name):
    message = f"the {'UR18' if '18' in name else 'UR8 Long'} is not supported yet"
    with pytest.raises(ValueError, match=message):
        Cell.parse({"robot": name})
    with pytest.raises(ValueError, match=message):
        load_robot(name)


@pytest.mark.parametrize(("title", "a2", "a3"), [("UR18", -0.475, -0.3389), ("UR8 Long", -0.8989, -0.7149)])
def test_so_is_its_calibration(title, a2, a3):
    numbers = load_robot("ur15").kinematics.calibration + np.random.default_rng(0).normal(0, 1e-3, (6, 6))
    numbers[2:4, 0] = a2, a3
    with pytest.raises(ValueError, match=f"calibration is of a {title}, which is not supported yet$"):
        Cell.parse({"robot": "ur15", "kinematics": numbers})


@pytest.mark.parametrize(
    ("values", "cause"),
    [
        ({"robot": "ur11"}, "robot: should be 'ur3'"),
        ({"kinematics": "absent.yaml"}, "no file absent.yaml"),
        ({"kinematics": [0] * 35}, "36 numbers"),
        ({"kinematics": [0] * 36}, "of no UR model"),
        ({"kinematics": {"shoulder": {"x": 0}}}, "no number for shoulder.y"),
        ({"tool_offset": (0, 0, 150), "tool_radius": 0.04}, "in metres"),
        ({"tool_offset": (0, 0, 0.15)}, "needs a tool_radius"),
        ({"tool_mass": 900}, "must be in kg, and a UR10 carries 10 at most, not 900"),
        ({"tool_mass": 7.5, "robot": "ur5e"}, "a UR5e carries 5 at most"),
        ({"tool_mass": 7.6, "robot": "ur7e"}, "a UR7e carries 7.5 at most"),
        ({"tool_mass": -1}, "tool_mass: should be greater than or equal to 0"),
        ({"tool_mass": 1, "tool_centre": (0, 0, 60)}, "tool_centre: must be in metres"),
        ({"tool_centre": (0, 0, 0.06)}, "needs a tool_mass"),
        ({"boxes": [(1, 0, 0, 0, 1, 1)]}, "lowest x, y, z and then"),
        ({"target_region": (0, 0, 0, 500, 500, 500)}, "in metres"),
        ({"joint_limits": [(-180, 180)] * 6}, "shoulder_pan_joint needs"),
        ({"joint_limits": [(-1, 1)] * 6, "start_pose": (0, 2, 0, 0, 0, 0)}, "shoulder_lift_joint at 2"),
    ],
)
def test_a_bad_cell_is_refused_in_one_line(values, cause):
    with pytest.raises(ValueError, match=cause) as error:
        Cell.parse(values)
    assert "\n" not in str(error.value)


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [(("a", "cone", 1), "sphere or box"), (("a", "box", 1), "3 finite"), (("a", "sphere", 0), "positive")],
)
def test_a_bad_body_is_refused(arguments, cause):
    with pytest.raises(ValueError, match=cause):
        Body(*arguments)


def test_a_scene_is_a_value():
    bodies = [Body("crate", "box", np.array([0.2, 0.2, 0.2]), [1, 0, 0.1]), Body("bird", "sphere", 0.1, kind="moving")]
    scene = Scene.of(Cell(boxes=[WALL], joint_limits=[(-1, 2)] * 6), bodies)
    np.testing.assert_allclose(scene.boxes.reshape(2, 6), [WALL, (0.9, -0.1, 0, 1.1, 0.1, 0.2)])
    assert (scene.lower.tolist(), scene.upper.tolist()) == ([-1] * 6, [2] * 6)
    assert len({scene, copy.deepcopy(scene), pickle.loads(pickle.dumps(scene))}) == 1


@pytest.mark.parametrize("robot", ROBOTS)
def test_working_poses_are_clear_on_a_table_however_the_wrist_turns(robot):
    turning = np.tile(WORKING, (50, 1))
    turning[:, [0, 4, 5]] = POSES[:50, [0, 4, 5]]
    table = Scene.of(Cell(robot=robot, boxes=[(-1, -1, -0.1, 1, 1, 0)], tool_radius=0.04, tool_offset=(0, 0, 0.05)))
    assert is_free(table, np.array([UPRIGHT, WORKING]), 0.02).all()
    assert is_free(table, turning).all()


def test_the_ur15_s_margin_leaves_wrist_1_room_to_turn_all_the_way_round():
    turning = np.tile(UPRIGHT, (50, 1))
    turning[:, 3] = POSES[:50, 3]
    assert is_free(Scene.of(Cell(robot="ur15")), turning).all()


@pytest.mark.parametrize("robot", ["ur10", "ur3e", "ur20"])
@pytest.mark.parametrize("clearance", [0, 0.02])
def test_a_pose_is_free_if_each_pair_keeps_its_distance(robot, clearance):
    scene = Scene.of(Cell(robot=robot, boxes=[WALL], **TOOL), [Body("globe", "sphere", 0.1, (0.3, 0.2, 0.3))])
    model, pairs = describe_scene(scene).compile(), pairs_of(scene)
    data, free = mujoco.MjData(model), is_free(scene, POSES, clearance)
    assert 0.02 < free.mean() < 0.6
    for joints, found in zip(POSES[::8], free[::8], strict=True):
        data.qpos = joints
        mujoco.mj_kinematics(model, data)
        spare = min(
            mujoco.mj_geomDistance(model, data, a, b, 0.03, None) - clearance * (not close) for a, b, close in pairs
        )
        assert found == (spare > 0) or abs(spare) < 1e-4
        assert found == (first_contact(scene, joints, clearance) == "")


def test_a_contact_is_told_in_words():
    x, y, z = load_robot("ur10").kinematics.tool_position(WORKING[None])[0]
    scene = Scene.of(Cell(boxes=[(x - 0.1, y - 0.1, 0, x + 0.1, y + 0.1, z - 0.18)], **TOOL))
    assert first_contact(scene, WORKING) == "the tool touches box 1"
    assert first_contact(Scene.of(scene.cell.replace(tool_radius=0.02)), WORKING, 0.02) == (
        "the tool is within 0.02 m of box 1"
    )
    assert is_free(scene, np.array([UPRIGHT, WORKING, WORKING * np.nan])).tolist() == [True, False, False]
