"""The `jacobian` baseline."""

from pathlib import Path

import gymnasium
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from ur10_reach_env.judging.evaluation import actor, evaluate_policy, play
from ur10_reach_env.judging.jacobian import joint_velocity

EXAMPLE = Path(__file__).parents[3] / "examples/own_task.py"


def played(name, episodes=16, **values):
    return play(*actor(name, **{"chain": 0, "hold": True, "max_steps": 150} | values), episodes)


@pytest.mark.parametrize(("task", "robot"), [("pose", "ur10e"), ("reach", "ur5e")])
def test_it_settles_exactly_and_calmly(task, robot):
    summary = evaluate_policy("jacobian", 16, task=task, robot=robot, hold=True, threshold=0.001, chain=0)
    motion = summary["motion"]
    assert summary["success_rate"] > 0.9 and summary["collision_rate"] == 0
    assert motion["settled_error"]["median"] < 1e-5 and motion["resting_speed"]["median"] < 1e-3
    assert motion["time_over_straight"]["median"] < 1.6 and motion["reversals"]["median"] < 6


def test_long_cycles_do_not_make_it_swing():
    assert played("jacobian", task="pose", action_cycle_rate=3, max_steps=45)["is_success"].mean() > 0.8


def test_it_follows_a_moving_target_without_lag():
    assert np.median(played("jacobian", task="pose", target_speed=0.2)["distance"]) < 0.003


def test_it_dodges_spheres_that_hit_ik():
    own, blind = (played(name, task="avoid", max_steps=250, sphere_scatter=0.1) for name in ("jacobian", "ik"))
    assert own["is_success"].mean() > 0.8 and blind["hit"].mean() > 0.5


def test_it_stops_before_a_wall_that_it_cannot_get_round():
    wall = (0.4, -0.05, 0, 2, 0.05, 2)
    cell = {"target_region": (0.5, 0.5, 0.1, 0.6, 0.6, 0.2), "start_pose": (-1, -1.7, 1.7, -1.6, -1.6, 0)}
    table = played("jacobian", 8, task="pose", boxes=[wall], **cell)
    assert not table["collision"].any() and table["distance"].max() > 0.1


def test_it_runs_a_task_of_ones_own():
    assert evaluate_policy("jacobian", 8, task=str(EXAMPLE))["motion"]["settled_error"]["median"] < 0.002


@settings(derandomize=True, deadline=None, max_examples=5)
@given(st.integers(0, 1000), st.sampled_from([{}, {"base_pose": (0, 0, 1.5, np.pi, 0, 0)}]))
def test_from_any_start_it_keeps_the_limits_of_speed_and_acceleration(seed, cell):
    env = gymnasium.make_vec("ur10_reach_env:UR10Avoid-v0", 8, action="velocities", start_anywhere=1, **cell)
    env.reset(seed=seed)
    for _ in range(15):
        now = env.episodes.measured
        velocity, limits = joint_velocity(now), now.plant.limits
        assert (np.abs(velocity) <= limits.speed).all()
        assert np.abs(velocity - now.arm.reference.velocity).max() <= limits.acceleration * limits.period + 1e-9
        env.step(velocity / limits.speed)
