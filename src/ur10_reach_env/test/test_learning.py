"""Each task still learns from its reward. `catch` has its test in test_policies.py."""

import numpy as np
import pytest

from ur10_reach_env.judging.evaluation import actor, play
from ur10_reach_env.training import train

# By default PPO would update only five times in so few steps.
QUICK_PPO = {"num_envs": 128, "n_steps": 2048, "batch_size": 256, "net_arch": (64, 64), "learning_rate": 3e-3}
# The training's settings, what measures a miss, and the share of the untrained policy's miss that may be left.
CASES = {
    "reach": ({"steps": 100_000}, "distance", 0.5),
    "reach-eval": ({"steps": 60_000}, "distance", 0.5),
    "pose": ({"steps": 60_000, **QUICK_PPO}, "distance", 0.1),
    "avoid": ({"steps": 85_000, **QUICK_PPO}, "distance", 0.8),
    "cup": ({"steps": 50_000, **QUICK_PPO}, "closest_approach", 0.1),
}


@pytest.mark.parametrize("task", CASES)
def test_a_short_training_comes_nearer_than_the_untrained_policy(tmp_path, task):
    settings, miss, share = CASES[task]
    run = train(tmp_path, task=task, seed=5, evaluations=1, eval_episodes=1, **settings)
    first, *_, last = (run.snapshot(int(row["steps"])) for row in run.read_progress())
    untrained, trained = (np.median(play(*actor(policy), episodes=48)[miss]) for policy in (first, last))
    assert trained < share * untrained


@pytest.mark.parametrize(("task", "stage"), [("push", "bringing"), ("pick", "reaching"), ("stack", "reaching")])
def test_a_short_training_learns_the_first_stage_of_a_task_that_touches(tmp_path, task, stage):
    run = train(tmp_path, task=task, seed=5, evaluations=1, eval_episodes=8, steps=70_000, **QUICK_PPO)
    untrained, trained = (row[f"reward_{stage}"] for row in run.read_progress())
    assert trained > untrained + 1
