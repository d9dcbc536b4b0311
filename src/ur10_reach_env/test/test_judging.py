"""The `ik` baseline, and the measures of a motion's quality."""

import gymnasium
import numpy as np
import pytest

from ur10_reach_env.envs.settings import EnvSettings
from ur10_reach_env.judging.baselines import Ik
from ur10_reach_env.judging.evaluation import evaluate, evaluate_policy
from ur10_reach_env.judging.motion import MotionMeter


@pytest.mark.parametrize(("task", "robot"), [("pose", "ur10e"), ("pose", "ur3e"), ("reach-eval", "ur10")])
def test_ik_settles_exactly_and_its_move_is_the_straight_one(task, robot):
    summary = evaluate_policy("ik", 24, task=task, robot=robot, hold=True, threshold=0.001, chain=0, max_steps=150)
    motion = summary["motion"]
    assert summary["timeout_rate"] == 0 and summary["success_rate"] >= 0.75  # It is blind to what is in its way.
    assert motion["settled_error"]["p95"] < 1e-4 and motion["resting_speed"]["p95"] < 1e-3
    assert motion["time_over_straight"]["median"] == pytest.approx(1, abs=0.05)
    assert motion["path_over_straight"]["median"] == pytest.approx(1, abs=0.02)
    assert motion["reversals"]["median"] == 0


def test_ik_follows_a_moving_target_which_has_no_rest_and_no_straight_move():
    motion = evaluate_policy("ik", 16, task="pose", target_speed=0.1, max_steps=150)["motion"]
    assert motion["settled_error"]["median"] < 0.001
    assert motion["resting_speed"] is motion["time_over_straight"] is None


def test_ik_is_blind_to_a_wall_on_its_way():
    cell = {
        "task": "pose",
        "target_region": (0.5, 0.5, 0.1, 0.6, 0.6, 0.2),
        "start_pose": (-1, -1.7, 1.7, -1.6, -1.6, 0),
    }
    free, walled = (
        evaluate_policy("ik", 8, boxes=boxes, chain=0, max_steps=100, **cell)
        for boxes in ([], [(0.4, -0.05, 0, 2, 0.05, 2)])
    )
    assert free["success_rate"] >= 0.75 and walled["collision_rate"] >= 0.75


def test_a_slower_move_shows_against_the_straight_one():
    class Slow(Ik):
        def __call__(self, observation=None):
            return super().__call__().clip(-0.25, 0.25)

    settings = EnvSettings.parse({"task": "reach-eval", "speed_scale": 0.2, "max_steps": 150} | Ik.settings)
    assert evaluate(Slow(), settings, 16)[0]["motion"]["time_over_straight"]["median"] > 2


def test_the_meter_counts_the_path_and_the_reversals_of_a_known_motion_anew_in_each_episode():
    env = MotionMeter(gymnasium.make_vec("UR10Reach-v0", 1, action="velocities", autoreset_mode="Disabled"))
    for _ in range(2):
        angles = [env.reset(seed=0)[1]["joint_positions"][0, 0]]
        for way in np.repeat([1, -1, 1, 0], 5):
            *_, info = env.step([[way, 0, 0, 0, 0]])
            angles.append(info["joint_positions"][0, 0])
        assert info["reversals"] == 2 and np.isnan(info["time_to_arrive"])
        assert info["joint_path"] == pytest.approx(np.abs(np.diff(angles)).sum(), rel=0.01)
