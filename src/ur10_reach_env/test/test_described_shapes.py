"""The guard's scene gains the shapes of the driver's robot_description that are not the arm's own."""

from importlib.metadata import distribution

import numpy as np
import pytest
import trimesh

from ur10_reach_env.guard.description import Description
from ur10_reach_env.guard.guard import Guard
from ur10_reach_env.guard.settings import RealArmSettings
from ur10_reach_env.scene.cell import Cell
from ur10_reach_env.scene.importing.writing import import_cell
from ur10_reach_env.scene.scene import Scene
from ur10_reach_env.scene.urdf import describe_robot

PLAIN = Scene.of(Cell(robot="ur5e", mounting_height=0))
LOW = np.array([0, -1.2, 1.9, -2.27, -1.57, 0])
"""The flange points down, about 20 cm above the table."""


def described(*parts):
    links = [
        f'<link name="{name}"><collision><origin xyz="{xyz}"/><geometry>{shape}</geometry></collision></link>'
        f'<joint name="{name}" type="fixed"><parent link="{parent}"/><child link="{name}"/></joint>'
        for name, parent, xyz, shape in parts
    ]
    return describe_robot(PLAIN).replace("</robot>", "".join(links) + "</robot>")


def with_described_shapes(scene, urdf):
    return Description(urdf).with_shapes(scene)


def guard(scene):
    return Guard(RealArmSettings(), scene, 0.04)


def test_the_guard_keeps_clear_of_a_described_pole_and_with_a_described_tool():
    pole = "pole", "base_link", "0.3 0.5 0.5", '<cylinder radius="0.03" length="1"/>'
    probe = "probe", "tool0", "0 0 0.15", '<box size="0.02 0.02 0.3"/>'
    table = "table", "base_link", "0 0 -0.02", '<box size="2 2 0.04"/>'
    scene, said = with_described_shapes(PLAIN, described(pole, probe, table))
    assert said == "From robot_description: pole, probe, table."
    guard(PLAIN).check_pose(LOW)
    guard(scene).check_pose(LOW - (0, 0.6, 0, 0, 0, 0))
    with pytest.raises(ValueError, match="too near"):
        guard(scene).check_pose(LOW)
    with pytest.raises(ValueError, match="is in pole"):
        guard(scene).check_target(np.array([0.3, 0.5, 0.4]))


@pytest.mark.parametrize(
    "cell",
    [{}, {"tool_offset": (0, 0.02, 0.1), "tool_radius": 0.03}, {"gripper": "robotiq-2f85"}, {"robot": "ur10"}],
    ids=str,
)
def test_our_own_description_adds_nothing(cell):
    scene = Scene.of(PLAIN.cell.replace(**cell))
    assert with_described_shapes(scene, describe_robot(scene)) == (scene, "")


@pytest.mark.parametrize("robot", ["ur3", "ur5", "ur10"])
def test_urs_description_adds_nothing_and_needs_no_meshes(robot):
    file = f"cmeel.prefix/share/example-robot-data/robots/ur_description/urdf/{robot}_robot.urdf"
    scene = Scene.of(Cell(robot=robot))
    assert with_described_shapes(scene, distribution("example-robot-data").locate_file(file).read_text()) == (scene, "")


def test_a_cell_that_was_written_from_the_description_has_nothing_twice(tmp_path):
    trimesh.creation.annulus(0.1, 0.12, 0.2).export(tmp_path / "ring.stl")
    ring = "ring", "base_link", "0.5 0 0.1", f'<mesh filename="file://{tmp_path}/ring.stl"/>'
    urdf = described(ring, ("hand", "tool0", "0 0 0.05", '<sphere radius="0.04"/>'))
    (tmp_path / "lab.urdf").write_text(urdf)
    scene = Scene.of(Cell.parse(import_cell([tmp_path / "lab.urdf"], {}).values))
    assert len(scene.obstacles) > 1
    assert with_described_shapes(scene, urdf) == (scene, "")


def test_a_shape_that_cannot_be_read_is_refused_by_name():
    with pytest.raises(ValueError, match=r"robot_description.*link 'camera'.*package://absent/camera\.stl"):
        with_described_shapes(
            PLAIN, described(("camera", "tool0", "0 0 0", '<mesh filename="package://absent/camera.stl"/>'))
        )


def test_a_shape_that_cannot_be_guarded_is_named():
    _, said = with_described_shapes(PLAIN, described(("hose", "forearm_link", "0 0 0", '<sphere radius="0.1"/>')))
    assert said.startswith("Left out 'hose'")
