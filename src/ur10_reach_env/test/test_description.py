import re

import numpy as np
import pytest

from ur10_reach_env.guard.description import Description
from ur10_reach_env.robots.model import load_robot
from ur10_reach_env.scene.cell import Cell
from ur10_reach_env.scene.scene import Scene
from ur10_reach_env.scene.urdf import describe_robot

BARE = Scene.of(Cell())
URDF = describe_robot(BARE)
POSE = np.array([[0.3, -1.5, 1.7, -1.8, -1.6, 0.4]])


def with_tool0(xyz="0 0 0", rpy="0 0 0"):
    return re.sub(r'(?<=<child link="tool0" />)<origin [^>]*>', f'<origin xyz="{xyz}" rpy="{rpy}"/>', URDF)


def mounted(*rpys):
    """Below one fixed joint for each."""
    names = [f"mount_{number}" for number in range(len(rpys))]
    joints = "".join(
        f'<link name="{name}"/>'
        f'<joint name="{name}" type="fixed"><parent link="{name}"/><child link="{child}"/><origin rpy="{rpy}"/></joint>'
        for name, child, rpy in zip(names, [*names[1:], "base_link"], rpys, strict=True)
    )
    return URDF.replace("</robot>", f"{joints}</robot>")


def test_it_gives_the_kinematics_and_the_joint_limits():
    own = describe_robot(Scene.of(Cell(joint_limits=[(-3, 0.5)] + [(-3, 3)] * 5))).replace("0.612", "0.613")
    own = own.replace('name="', 'name="left_').replace('link="', 'link="left_')
    scene = Description(own, "left_").applied_to(BARE)
    moved = scene.robot.kinematics.tool_position(POSE) - load_robot("ur10").kinematics.tool_position(POSE)
    assert np.linalg.norm(moved) == pytest.approx(0.001)
    assert (scene.lower[0], scene.upper[0]) == (-3, 0.5)


def test_soft_limits_and_speeds_count_and_a_speed_of_0_is_none():
    soft = URDF.replace("<limit ", '<safety_controller soft_lower_limit="-3" soft_upper_limit="2"/><limit ', 1)
    assert Description(soft).applied_to(BARE).cell.joint_limits[0] == (-3, 2)
    slow = re.sub('velocity="[^"]*"', 'velocity="0.15"', URDF).replace('"0.15"', '"0"', 1)
    assert Description(slow).speed.tolist() == [np.inf] + [0.15] * 5


def test_another_model_is_refused():
    urdf = describe_robot(Scene.of(Cell(robot="ur10e")))
    assert Description(urdf).applied_to(Scene.of(Cell(robot="ur12e"))).robot.name == "ur12e"
    with pytest.raises(ValueError, match="is of a UR10e or UR12e, but the policy or the cell is for a UR10:"):
        Description(urdf).applied_to(BARE)
    with pytest.raises(ValueError, match="no UR model"):
        Description(urdf.replace("0.1807", "0.2"))
    ur15 = describe_robot(Scene.of(Cell(robot="ur15")))
    with pytest.raises(ValueError, match="UR18, which is not supported yet"):
        Description(ur15.replace("0.6475", "0.475").replace("0.5164", "0.3389"))


def test_a_description_without_the_arm_is_refused():
    for urdf, cause in (
        ("<robot", "not valid XML"),
        (URDF.replace("elbow_joint", "knee"), "no UR arm from base_link to tool0"),
        (URDF.replace('"tool0"', '"unused"'), "no UR arm from base_link to tool0"),
        (URDF.replace('name="', 'name="left_').replace('link="', 'link="left_'), "choose from left_"),
    ):
        with pytest.raises(ValueError, match=f"robot_description.*{cause}"):
            Description(urdf)


def test_a_base_has_to_be_tilted_as_the_cell_says():
    Description(mounted("0 0 2", "1 0 0", "-1 0 0")).applied_to(BARE)
    for rpys, degrees in ((["0 1.5708 0"], 90), (["3.1416 0 0", "0 0 1"], 180), (["0.1 0 0"], 6)):
        with pytest.raises(ValueError, match=f"tilted by {degrees} degrees"):
            Description(mounted(*rpys)).applied_to(BARE)
    on_a_wall = Scene.of(Cell(base_pose=(0, 0, 0.6, 0, 1.57, 2)))
    for urdf in (URDF, mounted("0 1.5708 0"), describe_robot(on_a_wall)):
        assert Description(urdf).applied_to(on_a_wall).mounting == on_a_wall.mounting
    for rpy in ("0 0 0", "0 -1.5708 0", "1.5708 0 0"):
        with pytest.raises(ValueError, match="unlike the cell's base_pose"):
            Description(mounted(rpy)).applied_to(on_a_wall)


def test_a_tool0_that_was_moved_has_to_be_the_cell_s_tip():
    described = Description(with_tool0("0 0 0.165"))
    with pytest.raises(ValueError, match=r"165 mm off the flange.*tool_offset: \[0.0, 0.0, 0.165\]"):
        described.applied_to(BARE)
    scene = described.applied_to(Scene.of(Cell(tool_offset=(0, 0, 0.165), tool_radius=0.03)))
    np.testing.assert_allclose(scene.robot.kinematics.tool_pose(POSE), BARE.robot.kinematics.tool_pose(POSE), atol=1e-9)
    with pytest.raises(ValueError, match="turned by 90 degrees"):
        Description(with_tool0(rpy="0 0 1.5708")).applied_to(BARE)
