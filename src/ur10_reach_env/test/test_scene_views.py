from xml.etree import ElementTree

import numpy as np
import pytest

from ur10_reach_env.robots.kinematics import Kinematics
from ur10_reach_env.robots.model import ROBOTS, load_robot
from ur10_reach_env.robots.urdf import Tree
from ur10_reach_env.scene.cell import Cell
from ur10_reach_env.scene.markers import cell_markers
from ur10_reach_env.scene.painter import Painter
from ur10_reach_env.scene.scene import Body, Scene
from ur10_reach_env.scene.urdf import describe_robot

POSES = np.random.default_rng(0).uniform(-np.pi, np.pi, (20, 6))
WORKING = np.array([0, -1.2, 1.4, -1.8, -1.57, 0])
TOOL = {"tool_offset": (0, 0, 0.15), "tool_radius": 0.04}


@pytest.mark.parametrize("robot", ROBOTS)
def test_the_urdf_has_the_calibrated_kinematics_and_the_tool(robot):
    numbers = load_robot(robot).kinematics.calibration + np.random.default_rng(0).normal(0, 1e-3, (6, 6))
    scene = Scene.of(Cell(robot=robot, kinematics=numbers, **TOOL))
    urdf = describe_robot(scene)
    read = Scene.of(Cell(robot=robot, kinematics=Kinematics.from_urdf(Tree(urdf)).calibration))
    expected = scene.robot.kinematics.tool_pose(POSES)
    np.testing.assert_allclose(read.robot.kinematics.tool_pose(POSES), expected, atol=1e-9)
    tool = ElementTree.fromstring(urdf).find("link[@name='tool0']/visual/geometry/cylinder")
    assert tool.attrib == {"radius": "0.04", "length": "0.15"}


def test_the_markers_show_floor_boxes_and_region():
    cell = Cell(mounting_height=1, boxes=[(1, 0, 0, 2, 1, 1)], target_region=(0, 0, 0.2, 1, 1, 0.2))
    floor, box, region = cell_markers(Scene.of(cell))
    np.testing.assert_allclose([floor.corners[1, 2], region.position[2]], [-1, 0.2])
    np.testing.assert_allclose(box.corners.ravel(), cell.boxes[0])


def changed(painter, first, second):
    return (np.array(painter.paint(*first), dtype=int) - painter.paint(*second)).any(axis=-1)


@pytest.mark.parametrize("robot", ["ur3", "ur10", "ur20"])
def test_the_picture_fits_the_robot(robot):
    painter = Painter(Scene.of(Cell(robot=robot, **TOOL)), size=(240, 180))
    for stretched in ([0.5, 0, 0, 0, 0, 0], [0, -np.pi / 2, 0, -np.pi / 2, 0, 0]):
        moved = changed(painter, [stretched], [[0.5, -np.pi, 0, 0, 0, 0]])
        assert moved.shape == (180, 240)
        assert moved.sum() == moved[1:-1, 1:-1].sum()
        assert np.ptp(np.nonzero(moved)[1]) > 70


def test_a_wall_does_not_hide_the_arm():
    free, walled = (Painter(Scene.of(Cell(boxes=boxes))) for boxes in ([], [(-2, -0.8, 0, 2, -0.7, 2)]))
    seen = [changed(painter, [WORKING], [-WORKING]).sum() for painter in (free, walled)]
    assert seen[1] > 0.95 * seen[0] > 1000


@pytest.mark.parametrize(
    "body", [Body("it", "sphere", 0.1, kind="moving"), Body("it", "box", [0.1] * 3, kind="moving")]
)
def test_bodies_and_the_target_are_drawn_where_they_are_put(body):
    painter, here, there = Painter(Scene.of(Cell(), [body])), np.array([0.5, -0.5, 0.3]), np.array([-0.5, -0.5, 0.3])
    assert changed(painter, [WORKING, None, {"it": here}], [WORKING, None, {"it": there}]).sum() > 200
    assert changed(painter, [WORKING, here, {}, np.eye(3)], [WORKING, here, {}, np.diag([1, -1, -1])]).sum() > 50
