"""The shipped policies, and the training that makes them."""

import shutil

import numpy as np
import pytest

from rl_training.policy import read_policy, write_policy
from ur10_reach_env import load_policy
from ur10_reach_env.envs.policy import SHIPPED
from ur10_reach_env.envs.settings import ArmSettings
from ur10_reach_env.judging.evaluation import evaluate_policy
from ur10_reach_env.training import train
from ur10_reach_env.training.recipes import Recipe
from ur10_reach_env.training.workflow import judge

TINY = {"steps": 300, "num_envs": 4, "evaluations": 1, "eval_episodes": 2, "max_steps": 5, "learning_starts": 100}


def test_the_shipped_reach_policy_is_quick_and_settles():
    touched, held = evaluate_policy("reach", 1000, 7), evaluate_policy("reach", 256, 7, hold=True, threshold=0.01)
    assert touched["success_rate"] >= 0.995 and touched["mean_steps"] <= 50
    assert held["success_rate"] >= 0.97 and held["median_final_distance"] < 0.001


def test_the_shipped_reach_policy_goes_from_target_to_target():
    env, policy = load_policy("reach").make_env(chain=1, threshold=0.01), load_policy("reach")
    observation, info = env.reset(seed=7)
    successes = 0
    for _ in range(100):
        ended = False
        while not ended:
            observation, _, terminated, truncated, info = env.step(policy(observation))
            ended = terminated or truncated
        successes += info["is_success"]
        observation, start = env.reset()
        assert info["collision"] or (start["joint_positions"] == info["joint_positions"]).all()
    assert successes >= 98


def test_the_shipped_catch_policy_is_there_within_1_2_s():
    assert evaluate_policy("catch", 1000, 7, max_steps=36)["success_rate"] >= 0.995


@pytest.mark.parametrize(("algo", "steps"), [("td3", 120_000), ("ppo", 250_000)])
def test_a_short_training_learns_to_catch(tmp_path, algo, steps):
    run = train(
        tmp_path,
        task="catch",
        algo=algo,
        steps=steps,
        evaluations=1,
        eval_episodes=50,
        max_steps=60,
    )
    first, *_, last = run.read_progress()
    assert first["success_rate"] < 0.2 and last["success_rate"] > 0.8


def test_the_published_recipes_are_tables_3_5_and_3_6():
    td3, ppo = (Recipe.resolve({"preset": "published", "algo": algo}) for algo in ("td3", "ppo"))
    both = {"learning_rate": 3e-4, "gamma": 0.995, "net_arch": [256, 256], "num_envs": 1, "imitation": 0}
    table_3_5 = {"buffer_size": 10**6, "learning_starts": 10**4, "batch_size": 128, "tau": 0.005, "train_freq": 100}
    table_3_5 |= {"gradient_steps": 100, "action_noise": 0.2, "policy_delay": 2, "learning_rate_decay": 0}
    table_3_6 = {"n_steps": 2048, "batch_size": 64, "n_epochs": 10, "gae_lambda": 0.95, "learning_rate_decay": 1}
    for recipe, table in ((td3, table_3_5), (ppo, table_3_6)):
        assert {key: recipe.as_json()[key] for key in both | table} == both | table
        assert recipe.training_env() == recipe.env


def test_a_setting_of_the_other_algorithm_is_refused():
    with pytest.raises(ValueError, match="n_epochs is no setting of td3"):
        Recipe.resolve({"n_epochs": 3})


def test_a_reward_of_ones_own_trains_and_is_not_needed_to_run(tmp_path):
    paid = []

    def height(step):
        paid.append(len(step.action))
        return step.after.tool_position[:, 2]

    run = train(tmp_path, reward=height, **TINY)
    assert paid.count(4) >= 75 and run.read_settings()["imitation"] == 0
    assert load_policy(tmp_path).settings.reward is None


def test_a_run_goes_on_only_with_its_own_settings(tmp_path):
    run = train(tmp_path, **TINY)
    with pytest.raises(ValueError, match="started with seed 0"):
        train(tmp_path, resume=True, seed=1)
    assert train(tmp_path, resume=True, steps=900).read_progress()[-1]["steps"] >= 900
    assert run.read_settings()["max_steps"] == 5


def test_a_shipped_name_wins_over_a_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "reach").mkdir()
    shutil.copy(SHIPPED / "catch.npz", "reach/policy.npz")
    assert (load_policy("reach").settings.task, load_policy("./reach").settings.task) == ("reach", "catch")


@pytest.mark.parametrize(
    ("change", "message"), [({"task": "cartpole"}, "policy for cartpole"), ({"observation": ["way"]}, "does not fit")]
)
def test_a_file_for_something_else_is_refused(tmp_path, change, message):
    network, about = read_policy(SHIPPED / "reach.npz")
    write_policy(tmp_path / "other.npz", network, about | change)
    with pytest.raises(ValueError, match=message):
        load_policy(tmp_path / "other.npz")


def test_another_rate_takes_effect_and_the_log_names_both(caplog):
    env = load_policy("reach").make_env(action_cycle_rate=25)
    assert "25 Hz" in caplog.text and "12.5 Hz" in caplog.text
    np.testing.assert_allclose(env.unwrapped.episodes.arm.period, 0.04)


def test_a_policy_for_another_robot_or_tool_is_refused_and_one_without_a_tool_takes_any(tmp_path):
    tool = {"tool_offset": (0, 0, 0.15), "tool_radius": 0.04}
    train(tmp_path, robot="ur5e", **tool, **TINY)
    policy = load_policy(tmp_path)
    assert policy.make_env().unwrapped.settings.scene.tool_offset.tolist() == [0, 0, 0.15]
    for other, cause in (({"robot": "ur10"}, "for the robot 'ur5e'"), ({"tool_offset": (0, 0, 0.2)}, "another tool")):
        with pytest.raises(ValueError, match=cause):
            policy.make_env(**other)
    cells = {}, tool, tool | {"aim": "tool0"}
    bare, tip, flange = (load_policy("reach").make_env(**cell).reset(seed=0)[1]["ee_position"] for cell in cells)
    assert np.linalg.norm(tip - bare) == pytest.approx(0.15)
    np.testing.assert_array_equal(bare, flange)


@pytest.mark.parametrize("task", ["reach", "pose"])
@pytest.mark.parametrize("rate", [5, 125, 500])
def test_horizons_are_times_at_any_rate(task, rate):
    def seconds(**settings):
        recipe = Recipe.resolve({"task": task} | settings)
        judged, trained = recipe.env.task, recipe.training_env().task
        cycles = np.array([trained.max_steps, -1 / np.log(recipe.learner.gamma)])
        return [judged.max_steps / judged.action_cycle_rate, *cycles / trained.action_cycle_rate]

    assert seconds(action_cycle_rate=rate) == pytest.approx(seconds(), rel=0.02)
    assert seconds(train_action_cycle_rate=rate) == pytest.approx(seconds(), rel=0.02)


def test_imitating_ik_learns_without_any_reward(tmp_path):
    short = {"task": "reach-eval", "steps": 8192, "num_envs": 64, "learning_starts": 1024, "gradient_steps": 8}
    short |= {"evaluations": 1, "eval_episodes": 50, "max_steps": 30, "threshold": 0.03, "algo": "td3"}
    short["reward"] = lambda step: step.success * 0
    alone, taught = (train(tmp_path / str(weight), imitation=weight, **short).read_progress()[-1] for weight in (0, 1))
    assert alone["success_rate"] < 0.3 and taught["success_rate"] > 0.7


@pytest.mark.parametrize(("threshold", "told"), [(0.001, True), (1, False)])
def test_a_training_that_has_not_solved_its_task_says_so(tmp_path, capsys, threshold, told):
    run = train(
        tmp_path,
        task="reach-eval",
        threshold=threshold,
        final_episodes=10,
        action_cycle_rate=1,
        **TINY | {"max_steps": 1, "speed_scale": 0.01},
    )
    judge(run, ArmSettings())
    assert ("has not solved its task" in capsys.readouterr().out) == told
