"""Terms with parameters, the reward as their weighted sum, and what a policy file keeps of them."""

import json

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from rl_training.policy import read_policy, write_policy
from ur10_reach_env import Task, load_policy, observations, rewards, term
from ur10_reach_env.envs.environments import UR10VectorEnv
from ur10_reach_env.envs.policy import SHIPPED
from ur10_reach_env.judging.evaluation import evaluate_policy
from ur10_reach_env.tasks.registry import TASKS
from ur10_reach_env.training import train
from ur10_rl.cli import main

TINY = {
    "steps": 64,
    "num_envs": 8,
    "n_steps": 64,
    "batch_size": 32,
    "evaluations": 1,
    "eval_episodes": 2,
    "max_steps": 5,
}
WALL = [(0.95, -2, 0, 1, 2, 2)]


def stepped(steps=3, fixed=None, **settings):
    env = UR10VectorEnv(4, autoreset_mode="Disabled", **settings)
    env.reset(seed=0)
    action = np.random.default_rng(0).uniform(-1, 1, env.action_space.shape) if fixed is None else fixed
    return [env.step(np.resize(action, env.action_space.shape)) for _ in range(steps)]


def paid(info):
    return {key.removeprefix("reward_"): values for key, values in info.items() if key.startswith("reward_")}


@pytest.mark.parametrize("task", TASKS)
def test_the_logged_terms_are_the_tasks_and_add_up_to_its_reward(task):
    for _, reward, *_, info in stepped(task=task):
        assert list(paid(info)) == [each.__name__ for each in TASKS[task].reward_terms]
        np.testing.assert_allclose(sum(paid(info).values()), reward, atol=1e-12)


@pytest.mark.parametrize(
    "settings", [{"task": task} for task in (Task, *TASKS)] + [{"boxes": WALL}, {"reward": "progress"}]
)
def test_a_collision_costs_the_same_everywhere(settings):
    downward = np.resize([0, 1, 0, 0, 0, 0], 6 if settings.get("task") in ("pose", "avoid") else 5)
    action = "velocities"
    if settings.get("task") in ("pick", "stack"):
        action, downward = "twist", np.array([0, 0, 1, 0, 0, 0, 1])
    infos = [info for *_, info in stepped(150, downward, mounting_height=0, **settings | {"action": action})]
    costs = np.array([info["reward_collision"] for info in infos])
    assert set(costs[np.array([info["collision"] for info in infos])]) == {-rewards.COLLISION_COST}


@given(st.floats(-10, 10))
def test_a_weight_scales_its_term_alone(weight):
    usual, other = (paid(stepped(1, parameters=each)[0][-1]) for each in ({}, {"effort": {"weight": weight}}))
    np.testing.assert_allclose(other.pop("effort"), usual.pop("effort") * weight / -0.005, atol=1e-12)
    np.testing.assert_equal(other, usual)


def test_a_parameter_changes_what_is_seen():
    seen = [
        stepped(1, task="pose", boxes=WALL, observation=["boxes"], parameters={"boxes": {"felt": felt}})[0][0]
        for felt in (0.01, 0.9)
    ]
    assert not seen[0].any() and seen[1][:, :5].all()


@pytest.mark.parametrize(
    ("parameters", "cause"),
    [
        ({"unrets": {"weight": 1}}, "did you mean 'unrest'"),
        ({"unrest": {"wieght": 1}}, "did you mean 'weight'"),
        ({"boxes": {"felt": 1}}, "unknown term with parameters 'boxes'"),
        ({"unrest": 1}, "parameters.unrest"),
    ],
)
def test_a_parameter_that_would_do_nothing_is_refused(parameters, cause):
    with pytest.raises(ValueError, match=cause):
        UR10VectorEnv(parameters=parameters)


def test_the_command_line_takes_them_as_yaml(capsys):
    assert (
        main(
            [
                "evaluate",
                "reach",
                "--episodes",
                "1",
                "--max-steps",
                "2",
                "--json",
                "--parameters",
                "{effort: {weight: 0}}",
            ]
        )
        == 0
    )
    assert json.loads(capsys.readouterr().out)["reward_terms"]["effort"] == 0


def tunable(usual, weight):
    @term("m")
    def height(now, *, scale=usual):
        return now.tool_position[:, 2:] * scale

    members = {"observation": (*observations.POSITION, height), "reward_terms": {rewards.nearing: weight}}
    return type("Mine", (Task,), members)


def test_a_policy_keeps_its_parameters_when_its_task_is_retuned(tmp_path):
    run = train(tmp_path / "run", task=tunable(2, 3), **TINY)
    stored = read_policy(run.policy)[1]["parameters"]
    assert (stored["height"], stored["nearing"]) == ({"scale": 2}, {"weight": 3})
    assert run.read_settings()["parameters"] == stored
    then, now = (evaluate_policy(run.folder, 4, task=task) for task in (tunable(2, 3), tunable(-1, 1)))
    assert then == now
    with pytest.raises(ValueError, match="other parameters of its observation"):
        load_policy(run.folder, tunable(2, 3)).make_env(parameters={"height": {"scale": 1}})
    further = train(tmp_path / "further", task=tunable(-1, 1), init=str(run.folder), **TINY).read_settings()
    assert (further["parameters"]["height"], further["parameters"]["nearing"]) == ({"scale": 2}, {"weight": 1})


def test_each_term_is_logged_in_training_and_in_an_evaluation(tmp_path):
    from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

    run, keys = train(tmp_path, task="pose", **TINY), {f"reward_{each.__name__}" for each in TASKS["pose"].reward_terms}
    row, summary = run.read_progress()[-1], evaluate_policy(run.folder, 4)
    assert sum(row[key] for key in keys) == pytest.approx(row["mean_return"])
    assert {f"eval/{key}" for key in keys} <= set(EventAccumulator(str(run.tensorboard)).Reload().Tags()["scalars"])
    assert sum(summary["reward_terms"].values()) == pytest.approx(summary["mean_return"])


def test_a_reward_in_one_method_is_one_term_and_may_build_on_the_list():
    class Doubled(TASKS["pose"]):
        def reward(self, step):
            return 2 * super().reward(step)

    (_, own, *_, info), (_, usual, *_) = (stepped(task=task)[-1] for task in (Doubled, "pose"))
    assert list(paid(info)) == ["reward"]
    np.testing.assert_allclose(own, 2 * usual)


@pytest.mark.parametrize(
    ("name", "changes", "cost"),
    [
        ("reach", {}, 9),
        ("reach", {"boxes": WALL}, 14),
        ("reach", {"reward": "progress"}, 5),
        ("pose", {}, 10),
        ("avoid", {}, 25),
        ("cup", {}, 20),
    ],
)
def test_a_released_policy_keeps_its_cost_of_a_collision(name, changes, cost, tmp_path):
    network, about = read_policy(SHIPPED / f"{name}.npz")
    about.pop("collision_cost", None)
    write_policy(tmp_path / "policy.npz", network, about | changes)
    assert load_policy(tmp_path / "policy.npz").settings.collision_cost == cost
