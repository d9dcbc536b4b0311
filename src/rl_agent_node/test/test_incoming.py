import numpy as np
import pytest

from ball_trajectory.ballistics import GRAVITY, BallState
from rl_agent_node.incoming import expiry_of
from ur10_reach_env import load_policy
from ur10_reach_env.arms.base import ArmState
from ur10_reach_env.mdp.situation import Situation
from ur10_reach_env.robots.motion import Reference

TASK = load_policy("cup").task


def estimate(speed=4.0):
    """It comes down after 1 s, at x = 5 - speed."""
    velocity = np.array([[-speed, 0, 4.9]])
    return BallState(np.array([[5.0, 0, 0]]), velocity, GRAVITY[None], np.zeros(1), velocity * 0)


def pursuing(age):
    joints, no = TASK.start_pose[None], np.zeros(1, dtype=bool)
    arm = ArmState(joints, joints * 0, Reference.at_rest(joints), no, no)
    return Situation(TASK.plant, arm, TASK.goal_for(estimate(), np.array([age])))


def test_a_resting_arm_sets_off_only_for_a_ball_that_it_can_get():
    assert expiry_of(TASK.goal_for, estimate(), 0.1, None) == pytest.approx(1.45)
    assert expiry_of(TASK.goal_for, estimate(), 0.8, None) is None
    assert expiry_of(TASK.goal_for, estimate(speed=3), 0.1, None) is None


def test_a_moving_arm_takes_each_estimate_until_the_ball_is_at_the_cup():
    assert expiry_of(TASK.goal_for, estimate(), 0.8, pursuing(0.78)) == pytest.approx(0.75)
    assert expiry_of(TASK.goal_for, estimate(), 1.0, pursuing(0.98)) is None
