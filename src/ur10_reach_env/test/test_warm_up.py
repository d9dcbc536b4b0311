import numpy as np

from ur10_reach_env.tasks.registry import TASKS
from ur10_reach_env.training import train
from ur10_reach_env.training.recipes import Recipe


def test_no_task_warms_up_unless_it_is_asked_to():
    assert not any(Recipe.resolve({"task": task}).learner.warm_up for task in TASKS)


def test_the_starts_of_a_training_spread_out_during_its_warm_up(tmp_path):
    turns = []

    def noting(step):
        if len(step.success) == 64:  # The evaluations have one arm.
            turns.append(np.abs(step.before.arm.position[:, 0]).max())
        return np.zeros(len(step.success))

    starts = {"train_start_turn": 2, "train_start_anywhere": 0, "train_chain": 0, "train_max_steps": 1}
    budget = {"steps": 64 * 20, "num_envs": 64, "evaluations": 1, "eval_episodes": 1, "max_steps": 2}
    train(tmp_path, task="reach", reward=noting, warm_up=0.5, **starts, **budget)
    assert turns[0] == 0 and 0.1 < turns[5] < 0.5 and min(turns[13:]) > 1.5
