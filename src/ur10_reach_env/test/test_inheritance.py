"""What a subclass of a task keeps of its bases, and what it does not."""

import math

import pytest

from ur10_reach_env import Task
from ur10_reach_env.envs.settings import EnvSettings
from ur10_reach_env.judging.evaluation import evaluate_policy
from ur10_reach_env.judging.tables import overview
from ur10_reach_env.mdp.task import merged, rule_of
from ur10_reach_env.tasks.pose import Pose
from ur10_reach_env.tasks.reach import Reach
from ur10_reach_env.tasks.registry import TASKS
from ur10_reach_env.training import train
from ur10_reach_env.training.recipes import Recipe
from ur10_rl.cli import main

BOXES = {"boxes": [(1, 1, 0, 1.2, 1.2, 1)]}


def subclass(base, **members):
    return type("Mine", (base,), members)


def recipe(task, **settings):
    values = Recipe.resolve({"task": task, **settings}).as_json()
    del values["task"]
    return values


def test_each_of_our_tasks_has_its_algorithm():
    assert [name for name in TASKS if recipe(name)["algo"] == "td3"] == ["reach", "reach-eval", "catch"]
    assert [name for name in TASKS if recipe(name)["algo"] == "ppo"] == [
        "pose",
        "avoid",
        "cup",
        "push",
        "pick",
        "stack",
    ]


@pytest.mark.parametrize("settings", [{}, BOXES], ids=["bare", "boxes"])
@pytest.mark.parametrize("base", [Task, *TASKS.values()])
def test_a_subclass_changes_only_the_settings_that_it_names(base, settings):
    mine = subclass(base, training={"steps": 1234}, defaults={"threshold": 0.03}, training_among_obstacles={"seed": 0})
    assert recipe(mine, **settings) == recipe(base, **settings) | {
        "steps": 1234,
        "threshold": 0.03,
        "train_threshold": None,
    }


@pytest.mark.parametrize("base", [Task, Reach, Pose])
@pytest.mark.parametrize("settings", [{}, BOXES, {"action_cycle_rate": 125}], ids=["bare", "boxes", "fast"])
def test_what_a_task_states_holds_in_its_training(base, settings):
    stated = {"hold": True, "threshold": 0.05, "chain": 0, "delay": (0.1,)}
    resolved = Recipe.resolve({"task": subclass(base, episode_s=20, horizon_s=0.2, defaults=stated), **settings})
    trained = resolved.training_env().flat()
    assert stated.items() <= trained.items() and trained["max_steps"] == 20 * trained["action_cycle_rate"]
    assert resolved.learner.gamma ** (0.2 * trained["action_cycle_rate"] / trained["speed_scale"]) == pytest.approx(
        1 / math.e, 0.01
    )


def test_so_does_what_its_user_gives_unless_that_is_given_for_the_training_too():
    trained = Recipe.resolve(
        {"task": subclass(Task), "hold": True, "threshold": 0.05, "train_threshold": 0.02}
    ).training_env()
    assert (trained.task.hold, trained.task.threshold) == (True, 0.02)


def test_the_overlay_is_the_same_nested_and_flat_and_leaves_the_observation_alone():
    assert recipe("pose", in_training={"max_tilt": 1, "retry": 0}) == recipe("pose", train_max_tilt=1, train_retry=0)
    for wrong in (
        {"in_training": {"history": 2}},
        {"train_threshold": 5},
        {"train_sphere_noise": 0.01},
        {"in_training": 1},
    ):
        with pytest.raises(
            ValueError, match=r"history cannot differ|in training, threshold|of the task avoid|must be a dict"
        ):
            recipe("pose", **wrong)


def test_a_training_says_how_its_episodes_differ(tmp_path, capsys):
    tiny = "--steps 8 --num-envs 8 --eval-episodes 1 --evaluations 1 --final-episodes 1 --max-steps 2"
    assert main(["train", "reach-eval", "--threshold", "0.2", "--out", str(tmp_path), *tiny.split()]) == 0
    assert "threshold 0.001 (0.2)" in capsys.readouterr().out


def test_among_obstacles_a_class_s_own_settings_for_them_come_last():
    mine = subclass(Pose, training={"steps": 10}, training_among_obstacles={"steps": 20, "algo": "sac"})
    assert [(each["steps"], each["algo"]) for each in (recipe(mine), recipe(mine, **BOXES))] == [
        (10, "ppo"),
        (20, "sac"),
    ]


def test_a_moving_target_does_not_override_a_subclass_either():
    stated = {"algo": "sac", "steps": 1234, "train_moving_share": 1}
    assert stated.items() <= recipe(subclass(Reach, training=stated), target_speed=0.1).items()
    assert recipe(subclass(Reach, training={"seed": 3}), target_speed=0.1) == recipe(Reach, target_speed=0.1, seed=3)


def test_settings_for_another_algorithm_need_its_name():
    with pytest.raises(ValueError, match=r"buffer_size is no setting of ppo: name the algo in Mine\.training"):
        recipe(mine := subclass(Task, training={"buffer_size": 1000}))
    assert recipe(mine, algo="td3")["buffer_size"] == 1000


def test_a_misspelt_setting_among_obstacles_is_named():
    with pytest.raises(ValueError, match="did you mean 'steps'"):
        recipe(subclass(Task, training_among_obstacles={"stepz": 1}))


def test_what_holds_live_and_in_training_is_inherited(tmp_path):
    assert merged(subclass(Pose, live={"chain": 0}), "live") == {"target_speed": 0, "chain": 0}
    seen = set()

    def reward(self, step):
        seen.add((self.settings.joint_penalty, self.settings.log_coefficient))
        return step.after.distance

    base = subclass(Task, training={"in_training": {"joint_penalty": 2}}, reward=reward)
    tiny = {"steps": 8, "num_envs": 2, "n_steps": 8, "batch_size": 8, "max_steps": 2, "eval_episodes": 1}
    train(tmp_path, task=subclass(base, training={"train_log_coefficient": 3}), **tiny)
    assert seen == {(1, 1), (2, 3)}


def high(self, now):
    return now.tool_position[:, 2] > 0.5


@pytest.mark.parametrize(
    ("task", "rule"),
    [
        (subclass(Pose), "ending within 0.005 m and 1°"),
        (subclass(Task, success=high), "decided by Mine.success"),
        (subclass(Pose, success=high), "decided by Mine.success at the last step"),
        (subclass(Pose, judge=Task.judge), "decided by Mine.judge"),
        (subclass(Task, success=high, rule=lambda self: f"{Task.rule(self)}, high up"), "coming within 0.1 m, high up"),
        (subclass(subclass(Task, rule=lambda _: "something else"), success=high), "decided by Mine.success"),
    ],
)
def test_a_rule_is_stated_only_for_the_success_that_it_was_written_for(task, rule):
    assert rule_of(EnvSettings.parse({"task": task}).make_task()) == rule


def test_the_table_of_an_evaluation_states_no_inherited_rule():
    summary = evaluate_policy("random", 2, task=subclass(Task, success=high), max_steps=2)
    assert "success is decided by Mine.success;" in overview([summary]).title
