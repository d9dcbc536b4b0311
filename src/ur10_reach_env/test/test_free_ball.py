"""The ball and the cup, in both simulators."""

import copy
from contextlib import closing
from dataclasses import replace

import numpy as np
import pytest

from ur10_reach_env.arms.gazebo import GazeboArm
from ur10_reach_env.arms.mujoco import MujocoArm
from ur10_reach_env.catching.bouncing import UPRIGHT, dropped_restitution, standing_cup_keeps
from ur10_reach_env.envs.settings import EnvSettings
from ur10_reach_env.robots.motion import Limits, Reference
from ur10_reach_env.scene.cell import Cell
from ur10_reach_env.scene.cup import WALL_M, seen_from
from ur10_reach_env.scene.scene import Scene

PERIOD, RADIUS = 1 / 30, 0.033
FIRST, STILL = np.arange(1), Reference.at_rest(UPRIGHT[None])


def scene_of(restitution):
    return EnvSettings.parse({"task": "cup", "restitution": restitution}).scene


@pytest.fixture(
    scope="module",
    params=[(kind, restitution) for kind in (MujocoArm, GazeboArm) for restitution in (0.1, 0.3)],
    ids=lambda param: f"{param[0].__name__}-{param[1]}",
)
def arm(request):
    kind, restitution = request.param
    with closing(kind(scene_of(restitution), 1, PERIOD)) as arm:
        yield arm


def throw(arm, offset, velocity):
    """From an offset to where the ball would lie in the upright cup, which it returns."""
    arm.reset(FIRST, UPRIGHT[None])
    lying = arm.kinematics.tool_position(UPRIGHT[None])[0] + (0, 0, WALL_M + RADIUS)
    arm.throw(np.array([[lying + offset, velocity]]))
    return lying


@pytest.mark.parametrize("height", [0.8, 1.0, 1.3, 2.5])
def test_a_dropped_ball_rises_as_high_as_its_restitution_says(arm, height):
    assert dropped_restitution(arm, height) == pytest.approx(arm.scene.ball.restitution, abs=0.03)


def test_a_ball_comes_to_lie_on_the_bottom_and_is_no_collision(arm):
    lying = throw(arm, (0, 0, 0.3), (0, 0, 0))
    states = [arm.step(STILL) for _ in range(45)]
    assert states[-1].ball.position[0] == pytest.approx(lying, abs=0.001)
    assert not any(state.collision[0] for state in states)
    assert np.abs(states[-1].velocity).max() < 0.005


def test_no_ball_passes_a_wall_or_the_bottom_at_10_m_s(arm):
    rng = np.random.default_rng(0)
    for angle, lead in rng.uniform((-np.pi, 0.11), (np.pi, 0.3), (8, 2)):
        out, up = np.array([np.cos(angle), np.sin(angle), 0]), np.array([0, 0, 1])
        for side in (out, -up):  # From outside, it stays outside.
            lying = throw(arm, lead * side + 0.02 * up, -10 * side)
            assert (arm.step(STILL).ball.position[0] - lying) @ side > 0.03
        lying = throw(arm, 0.02 * up, 10 * (out - lead * up))
        assert np.linalg.norm(arm.step(STILL).ball.position[0] - lying) < 0.06


def test_a_swinging_cup_carries_its_ball(arm):
    throw(arm, (0, 0, 0), (0, 0, 0))
    scene, reference = arm.scene, STILL
    limits = Limits(scene.robot.speed, 14, PERIOD, scene.lower, scene.upper)
    for speed in np.repeat([2, -2, 0], 15):
        state = arm.step(reference := limits.advance(reference, np.array([speed, 0, 0, 0, 0, 0])))
        place = seen_from(arm.kinematics.tool_pose(state.position), state.ball.position)[0]
        assert np.hypot(*place[:2]) < scene.cup.radius - RADIUS + 0.004
        assert place[2] == pytest.approx(WALL_M + RADIUS, abs=0.003)


def test_a_ball_that_has_touched_is_not_thrown_again_before_a_reset(arm):
    lying = throw(arm, (0, 0, 0.002), (0, 0, 0))
    arm.step(STILL)
    arm.throw(np.array([[(3.0, 0, 0), (0, 0, 0)]]))
    assert arm.step(STILL).ball.position[0] == pytest.approx(lying, abs=0.002)
    assert not arm.reset(FIRST, UPRIGHT[None]).ball.touched[0]


def test_a_copy_of_an_arm_has_its_ball():
    arm = MujocoArm(scene_of(0.3), 1, PERIOD)
    throw(arm, (0.01, 0, 0.1), (0, 0, -5))
    assert np.array_equal(copy.deepcopy(arm).step(STILL).ball.position, arm.step(STILL).ball.position)


def test_a_standing_cup_keeps_the_soft_ball_and_loses_the_lively_one():
    velocity = np.array([(-4.2, 0, -5.3)])
    assert [standing_cup_keeps(scene_of(bounce), velocity)[0] for bounce in (0.1, 0.3)] == [True, False]


def test_a_bouncing_ball_needs_a_cup_and_a_cup_needs_a_size():
    ball = scene_of(0.1).ball
    with pytest.raises(ValueError, match="only the ball for a cup"):
        Scene.of(Cell(), [ball])
    with pytest.raises(ValueError, match="a cup needs a tool_offset along z"):
        Cell(tool_shape="cup")
    with pytest.raises(ValueError, match="restitution below 1"):
        replace(ball, restitution=1)
