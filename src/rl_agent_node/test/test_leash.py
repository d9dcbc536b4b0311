"""Near, streamed and dragged targets, with the shipped policies behind the guard."""

from functools import cache

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.spatial.transform import Rotation

from rl_agent_node.lockstep import LockstepNode
from ur10_reach_env import load_policy
from ur10_reach_env.mdp.resets import free_poses
from ur10_reach_env.scene.distances import Spheres

USUAL = np.array([0, -1.6, 1.8, -1.77, -1.57, 0])
AT_THE_END = USUAL + np.array([6.22, 0, 0, 0, 0, 0])
ELBOW_DOWN = np.array([0, -0.45, -1.3, 0.18, -1.57, 0])
ONWARD = np.eye(6)[0]


@cache
def cached_node(name, real):
    return LockstepNode(load_policy(name, robot="ur5e"), simulator=None if real else "robot_server")


def node_at(joints, name="pose", real=True):
    node = cached_node(name, real)
    node.start(joints)
    return node


def goal_at(node, joints, shift=(0, 0, 0), turn=(0, 0, 0)):
    pose = node.plant.kinematics.tool_pose(joints[None])[0]
    return node.agent.goal(pose[:3, 3] + shift, Rotation.from_rotvec(turn).as_matrix() @ pose[:3, :3], 0)


def extent(node):
    """How far the tool and any joint have been from the start, in m and in degrees."""
    tips = node.plant.tip_position(node.path)
    return np.linalg.norm(tips - tips[0], axis=1).max(), np.degrees(np.abs(node.path - node.path[0]).max())


def drag(node, poses):
    """Gives how far the tool was from the target at most."""
    goals = [goal_at(node, joints) for joints in poses]
    for goal in goals:
        node.cycle(goal)
    tips = node.plant.tip_position(node.path[-len(goals) :])
    return np.linalg.norm(tips - [goal.position[0] for goal in goals], axis=1).max()


@settings(max_examples=40, derandomize=True, deadline=None)
@given(st.integers(0, 2**32), st.sampled_from(["reach", "pose"]), st.booleans())
def test_from_any_pose_a_near_target_causes_no_large_motion(seed, name, real):
    rng = np.random.default_rng(seed)
    node = node_at(joints := free_poses(cached_node(name, real).guard.scene, rng, 32)[0], name, real)
    shift, turn = rng.uniform(-1, 1, (2, 3)) / np.sqrt(3)
    node.go(goal_at(node, joints, 0.05 * shift, np.radians(15) * turn), seconds=5)
    assert np.less(extent(node), (0.15, 45)).all()


@pytest.mark.parametrize("name", ["reach", "pose"])
def test_an_ordinary_near_target_is_reached_and_there_is_nothing_to_allow(name):
    node = node_at(USUAL, name)
    node.go(goal_at(node, USUAL, (0.03, -0.03, 0.02), (0.15, 0, 0.2)))
    assert node.pursuit.approach.outcome == "reached"
    assert not node.detour()


@pytest.mark.parametrize("name", ["reach", "pose"])
def test_past_the_base_s_limit_the_arm_holds_and_says_why(name):
    node = node_at(AT_THE_END, name)
    node.go(goal_at(node, AT_THE_END + 0.09 * ONWARD))
    assert "shoulder_pan_joint is near the end of its range" in node.pursuit.leash.refusal
    assert extent(node)[0] < 1e-3


@pytest.mark.parametrize(("start", "end"), [(AT_THE_END, AT_THE_END + 0.09 * ONWARD), (ELBOW_DOWN, ELBOW_DOWN + 0.04)])
def test_leave_is_for_one_detour(start, end):
    node = node_at(start, real=False)
    node.go(goal := goal_at(node, end))
    assert node.detour()
    node.go(goal)
    assert node.pursuit.approach.outcome == "reached"
    assert extent(node)[1] > 90
    pursuit = node.pursuit
    node.start(start)
    node.pursuit = pursuit
    node.go(goal_at(node, end, (0, 0, 0.002)))
    assert "arm/detour" in pursuit.leash.refusal


def test_a_joint_at_its_end_is_unwound_and_nothing_else_moves():
    node = node_at(AT_THE_END, "reach", real=False)
    node.go(goal_at(node, AT_THE_END + 0.09 * ONWARD))
    assert node.detour()
    np.testing.assert_allclose(np.ptp(node.path, axis=0), 2 * np.pi * ONWARD, atol=0.01)


def test_leave_lapses_when_the_arm_is_disabled():
    node = node_at(ELBOW_DOWN)
    node.go(goal := goal_at(node, ELBOW_DOWN + 0.04))
    assert node.detour()
    node.pursuit.stop()
    node.go(goal)
    assert extent(node)[0] < 1e-3


def test_a_point_is_near_whatever_orientation_the_policy_would_add():
    sideways = USUAL + np.array([0, 0, 0, 1.5, 0, 2])
    node = node_at(sideways)
    goal = goal_at(node, sideways, (0, 0, 0.01))._replace(rotation=goal_at(node, USUAL).rotation)
    node.go(goal, oriented=False)
    assert node.pursuit.leash.refusal
    node.start(sideways)
    node.go(goal, oriented=True)
    assert node.pursuit.approach.outcome == "reached"


@pytest.mark.parametrize("seed", range(4))
def test_one_leave_is_enough_under_a_noisy_stream(seed):
    node, rng = node_at(ELBOW_DOWN), np.random.default_rng(seed)
    node.go(goal_at(node, ELBOW_DOWN + 0.04))
    assert node.detour()
    while node.time < 12:
        node.cycle(goal_at(node, ELBOW_DOWN + 0.04, rng.normal(0, 0.001, 3)))
        assert not node.pursuit.leash.refusal
    assert extent(node)[1] > 90


def test_the_policy_gets_leave_where_the_arm_cannot_be_unwound():
    def no_route(joints):
        raise OSError("found no free way")

    node = node_at(AT_THE_END, real=False)
    node.go(goal := goal_at(node, AT_THE_END + 0.09 * ONWARD))
    node.pursuit.take_detour(no_route)
    node.go(goal)
    assert node.pursuit.approach.outcome == "reached"


@pytest.mark.parametrize("name", ["reach", "pose"])
@pytest.mark.parametrize("seconds", [5, 0.6])
def test_a_target_that_is_dragged_past_the_limit_holds_the_arm_until_it_is_dragged_back(name, seconds):
    node = node_at(AT_THE_END - 0.1 * ONWARD, name)
    way = np.linspace(node.path[0], AT_THE_END + 1.2 * ONWARD, round(seconds / node.guard.period))
    drag(node, way[: len(way) // 2])
    node.pursuit.stop()  # Disabling the arm while the drag goes on must not set it free.
    for joints in way[len(way) // 2 :]:
        node.send(goal_at(node, joints))
    drag(node, np.repeat(way[-1:], 50, axis=0))
    assert node.pursuit.leash.refusal
    assert node.path[:, 0].max() > 6.1 and np.ptp(node.path[node.path[:, 0].argmax() :], axis=0).max() < np.pi / 4
    drag(node, way[::-1])
    node.go(goal_at(node, way[0]))
    assert node.pursuit.approach.outcome == "reached"


@pytest.mark.parametrize("seconds", [0.5, 8])
def test_a_target_may_be_dragged_far_and_ahead_of_the_tool(seconds):
    node = node_at(USUAL)
    way = np.linspace(USUAL, USUAL + np.array([1.1, 0.3, -0.5, 0.2, 0, -1]), round(seconds / node.guard.period) + 6)
    assert (drag(node, way) > 0.3) == (seconds < 1)
    node.go(goal_at(node, way[-1]))
    assert node.pursuit.approach.outcome == "reached"


def test_a_far_target_may_turn_the_arm_over():
    node = node_at(AT_THE_END, real=False)
    node.go(goal_at(node, AT_THE_END + 0.5 * ONWARD))
    assert node.pursuit.approach.outcome == "reached"


def test_an_arm_dodges_as_far_as_it_has_to_and_comes_back():
    node = LockstepNode(load_policy("avoid"), simulator="robot_server")
    node.start(USUAL)
    goal, velocity = goal_at(node, USUAL), np.array([[[0, -0.3, 0]]])
    while node.time < 8:
        middle = goal.position[None] + velocity * (node.time - 3)
        node.cycle(goal._replace(spheres=Spheres(middle, velocity, np.array([[0.12]]))))
    assert extent(node)[0] > 0.15
    assert node.pursuit.approach.is_there
