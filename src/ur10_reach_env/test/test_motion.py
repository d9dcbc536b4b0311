import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

from ur10_reach_env.robots.joints import JOINT_RANGE
from ur10_reach_env.robots.kinematics import Kinematics
from ur10_reach_env.robots.model import load_robot
from ur10_reach_env.robots.motion import Limits, Reference, interpolate
from ur10_reach_env.robots.urdf import Tree
from ur10_reach_env.scene.cell import Cell
from ur10_reach_env.scene.scene import Scene
from ur10_reach_env.scene.urdf import describe_robot

UR10 = load_robot("ur10")
poses = arrays(float, (1, 6), elements=st.floats(-0.95, 0.95)).map(lambda shares: shares * JOINT_RANGE)


def denavit_hartenberg(joints):
    """Universal Robots' published table for the UR10, from `base` to the flange."""
    a, d = [0, -0.612, -0.5723, 0, 0, 0], [0.1273, 0, 0, 0.163941, 0.1157, 0.0922]
    pose = np.eye(4)
    for angle, length, offset, twist in zip(joints, a, d, np.pi / 2 * np.array([1, 0, 0, 1, -1, 0]), strict=True):
        c, s, ct, st_ = np.cos(angle), np.sin(angle), np.cos(twist), np.sin(twist)
        pose = pose @ [
            [c, -s * ct, s * st_, length * c],
            [s, c * ct, -c * st_, length * s],
            [0, st_, ct, offset],
            [0, 0, 0, 1],
        ]
    return pose


@given(poses)
def test_forward_kinematics_agrees_with_the_makers_table(joints):
    base_in_base_link = np.diag([-1, -1, 1, 1])
    expected = base_in_base_link @ denavit_hartenberg(joints[0])
    np.testing.assert_allclose(UR10.kinematics.tool_pose(joints)[0], expected, atol=1e-6)


@pytest.mark.parametrize(
    ("description", "message"),
    [
        ("<robot", "not valid XML"),
        ('<robot><link name="base_link"/></robot>', "no chain"),
        (describe_robot(Scene.of(Cell())).replace("elbow_joint", "knee"), "no UR arm"),
    ],
    ids=["broken", "empty", "other"],
)
def test_another_robot_is_refused(description, message):
    with pytest.raises(ValueError, match=message):
        Kinematics.from_urdf(Tree(description))


@given(poses, st.sampled_from([5, 12.5, 30, 125]), st.floats(1, 30), st.integers(1, 200))
def test_bang_bang_commands_keep_every_limit(start, rate, acceleration, cycles_each):
    limits, rng = Limits(UR10.speed, acceleration, 1 / rate, -JOINT_RANGE, JOINT_RANGE), np.random.default_rng(0)
    reference = Reference.at_rest(start)
    for cycle in range(200):
        if cycle % cycles_each == 0:
            wanted = rng.choice([-100.0, 100.0], (1, 6))
        before, reference = reference, limits.advance(reference, wanted)
        assert (np.abs(reference.position) <= JOINT_RANGE + 1e-9).all()
        assert (np.abs(reference.velocity) <= UR10.speed + 1e-9).all()
        assert (np.abs(reference.velocity - before.velocity) <= acceleration / rate + 1e-9).all()


def test_the_cubic_between_two_references_is_their_constant_acceleration():
    start = Reference(np.ones((1, 6)), np.full((1, 6), 0.5))
    end = Limits(UR10.speed, 10, 0.1, -JOINT_RANGE, JOINT_RANGE).advance(start, np.full((1, 6), 9))
    position, velocity = interpolate(start, end, 0.1, 0.04)
    np.testing.assert_allclose(position, 1 + 0.5 * 0.04 + 10 * 0.04**2 / 2)
    np.testing.assert_allclose(velocity, 0.5 + 10 * 0.04)


@pytest.mark.parametrize(("goal", "velocity"), [((0.1, 0.05), (0.2, 0.1)), ((4, 1), (np.radians(24), np.radians(6)))])
def test_a_goal_is_approached_in_a_straight_line_of_half_a_second_or_at_top_speed(goal, velocity):
    after = Limits(UR10.speed * 0.2, 14, 0.08, -JOINT_RANGE, JOINT_RANGE).toward(
        Reference.at_rest(np.zeros((1, 6))), np.pad([goal], [(0, 0), (0, 4)])
    )
    np.testing.assert_allclose(after.velocity[0, :2], velocity)
