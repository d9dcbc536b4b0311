"""A policy runs on any task whose goal it can see."""

import json
from pathlib import Path

import numpy as np
import pytest

from ur10_reach_env import Task, load_policy, regions
from ur10_reach_env.judging.evaluation import evaluate_policy
from ur10_reach_env.ros.deployment import deploy
from ur10_reach_env.training import train
from ur10_rl.cli import main

EXAMPLES = Path(__file__).parents[3] / "examples"
HOVER, WAYPOINTS = (str(EXAMPLES / name) for name in ("own_task.py", "waypoints.py"))
TINY = {
    "steps": 64,
    "num_envs": 8,
    "n_steps": 64,
    "batch_size": 32,
    "evaluations": 1,
    "eval_episodes": 2,
    "max_steps": 5,
}


class Shelf(Task):
    defaults = {"threshold": 0.02}

    def own_region(self):
        return regions.Box((0.5, -0.4, 0.4), (0.8, 0.4, 0.6))


@pytest.mark.parametrize(
    ("policy", "task"),
    [("reach", Shelf), ("reach", "reach-eval"), ("catch", WAYPOINTS), ("avoid", "pose"), ("pose", HOVER)],
)
def test_it_does_the_other_task_by_that_one_s_rule(policy, task):
    own, baseline = (evaluate_policy(each, 16, task=task) for each in (policy, "ik"))
    assert own["success_rate"] >= 0.8 and f"for the task {policy}" in own["trained"]
    assert (own["task"], own["rule"], list(own["reward_terms"])) == (
        baseline["task"],
        baseline["rule"],
        list(baseline["reward_terms"]),
    )


def test_it_keeps_its_robot_rate_and_speed_and_has_the_tasks_seconds():
    settings = load_policy("reach", robot="ur5e").make_env(task=Shelf).unwrapped.settings
    task = settings.task
    assert (settings.cell.robot, task.action_cycle_rate, task.speed_scale, task.max_steps) == ("ur5e", 12.5, 0.2, 125)


@pytest.mark.parametrize(
    ("policy", "task", "cause"),
    [
        ("reach", "pose", "does not see the goal's orientation"),
        ("pose", "reach", "have an orientation"),
        ("cup", "reach", "'path_offset'"),
    ],
)
def test_one_that_cannot_see_the_goal_is_refused(policy, task, cause):
    with pytest.raises(ValueError, match=f"trained for the task '{policy}', and cannot do '{task}': .*{cause}"):
        load_policy(policy, task)


def test_five_joints_do_not_ease_a_task_for_six(tmp_path):
    run = train(tmp_path, task="pose", driven_joints=5, **TINY)
    with pytest.raises(ValueError, match="does not drive wrist 3"):
        load_policy(run.folder, "avoid")


def test_that_of_a_user_s_task_needs_its_class_only_for_its_own_terms(tmp_path):
    assert evaluate_policy(train(tmp_path, task=Shelf, **TINY).folder, 2, task="reach", max_steps=2)["task"] == "reach"


def test_policies_of_two_tasks_are_compared_in_the_first_one_s(capsys):
    assert main(["evaluate", "avoid", "pose", "--episodes", "16", "--json"]) == 0
    dodging, blind = json.loads(capsys.readouterr().out)["policies"]
    assert blind["task"] == "avoid" and blind["collision_rate"] > dodging["collision_rate"]


def test_a_training_from_it_gets_the_other_tasks_terms_too(tmp_path):
    start, given = load_policy(train(tmp_path, task="avoid", init="pose", **TINY).snapshot(0)), load_policy("pose")
    assert start.settings.observation[-3:] == ("spheres", "sphere_paths", "spheres_close")
    actions = (each(each.make_env(task="avoid").reset(seed=0)[0]) for each in (start, given))
    np.testing.assert_allclose(*actions, atol=1e-5)


def test_what_a_user_s_task_states_holds_when_it_starts_from_another_s_policy(tmp_path):
    class Slow(Shelf):
        defaults, training = {"history": 2, "speed_scale": 0.3}, {"algo": "ppo"}

    stored = train(tmp_path / "run", task=Slow, init="reach", **TINY).read_settings()
    assert (stored["history"], stored["speed_scale"], stored["algo"], stored["action_cycle_rate"]) == (
        2,
        0.3,
        "ppo",
        12.5,
    )
    with pytest.raises(ValueError, match="did you mean 'success'"):
        train(tmp_path / "other", task=type("Slip", (Task,), {"sucess": Task.success}), init="reach", **TINY)


def test_the_node_runs_it_only_on_its_own():
    with pytest.raises(ValueError, match="trained for the task 'reach', not 'Waypoints'"):
        deploy({"policy": "reach", "task": WAYPOINTS})
