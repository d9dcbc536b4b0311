"""A task's memory, its failure, its metrics over the episode, and the policy's history."""

from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from ur10_reach_env import Task, load_policy, observations, term
from ur10_reach_env.envs.environments import UR10VectorEnv
from ur10_reach_env.envs.policy_region import policy_region
from ur10_reach_env.envs.settings import EnvSettings
from ur10_reach_env.judging.evaluation import evaluate_policy
from ur10_reach_env.judging.tables import overview
from ur10_reach_env.training import train

EXAMPLE = Path(__file__).parents[3] / "examples/waypoints.py"


@term("steps")
def age(now):
    return now.memory["steps"][:, None] / 10


class Counting(Task):
    initial_memory = {"steps": 0, "path": 0.0}
    observation = (*observations.POSITION, age)
    metrics_over_episode = {how: how for how in ("mean", "sum", "max", "min")}

    def remember(self, before, now):
        moved = np.linalg.norm(now.tool_position - before.tool_position, axis=1)
        return {"steps": now.memory["steps"] + 1, "path": now.memory["path"] + moved}

    def metrics(self, now):
        return {"path": now.memory["path"]} | dict.fromkeys(self.metrics_over_episode, now.tool_position[:, 0])


class Impatient(Counting):
    def failure(self, now):
        return now.memory["steps"] >= 3


@given(st.lists(st.lists(st.booleans(), min_size=3, max_size=3), min_size=1, max_size=8), st.integers(1, 4))
def test_memory_metrics_and_history_are_each_arms_own_and_start_with_its_episode(resets, history):
    env, rng = UR10VectorEnv(3, autoreset_mode="Disabled", task=Counting, history=history), np.random.default_rng(0)
    observation, info = env.reset(seed=0)
    width = observation.shape[1] // history
    seen, tips = [[row[-width:]] for row in observation], [[tip] for tip in info["ee_position"]]
    for mask in np.array(resets):
        observation, *_, info = env.step(rng.uniform(-1, 1, (3, 5)))
        for arm in range(3):
            seen[arm].append(observation[arm, -width:])
            tips[arm].append(info["ee_position"][arm])
            x = np.array(tips[arm])[1:, 0]
            assert observation[arm, -1] == pytest.approx(len(x) / 10)
            assert info["path"][arm] == pytest.approx(np.linalg.norm(np.diff(tips[arm], axis=0), axis=1).sum())
            assert [info[how][arm] for how in ("mean", "sum", "max", "min")] == pytest.approx(
                [x.mean(), x.sum(), x.max(), x.min()]
            )
        observation, info = env.reset(options={"reset_mask": mask})
        for arm in np.flatnonzero(mask):
            seen[arm], tips[arm] = [observation[arm, -width:]], [info["ee_position"][arm]]
        np.testing.assert_array_equal(
            observation, [np.concatenate((own[:1] * history + own)[-history:]) for own in seen]
        )


def test_a_failure_ends_the_episode_costs_as_a_collision_does_and_is_counted_apart():
    summary = evaluate_policy("random", 4, task=Impatient)
    assert (summary["failed_rate"], summary["timeout_rate"], summary["by_outcome"]["all"]["mean_steps"]) == (1, 0, 3)
    assert summary["reward_terms"]["failure"] == -10
    assert "failed" in [row[0] for row in overview([summary]).rows]
    assert "failed_rate" not in evaluate_policy("random", 1, task=Counting, max_steps=2)


def test_a_step_is_paid_for_the_waypoint_that_it_headed_for():
    policy = load_policy("reach", EXAMPLE)
    env = policy.make_env(speed_scale=0.5)
    observation, info = env.reset(seed=0, options={"target": (0.7, 0, 0.3)})
    targets, terminated = [info["target"]], False
    while not terminated:
        observation, _, terminated, truncated, info = env.step(policy(observation))
        assert not truncated
        if info["reward_passing"]:
            assert info["reward_nearing"] > 0
            targets.append(info["target"])
    np.testing.assert_allclose(targets, [(0.7, -0.3, 0.55), (0.85, 0.2, 0.45), (0.7, 0, 0.3), (0.7, 0, 0.3)])
    assert info["is_success"]


def test_the_guard_admits_every_goal_that_the_memory_leads_to():
    region = policy_region(EnvSettings.parse({"task": str(EXAMPLE)}).make_task())
    np.testing.assert_allclose(region.box, [(0.45, -0.75, 0.15), (1.05, 0.65, 0.9)], atol=0.01)


def test_the_example_is_short_and_learns(tmp_path):
    assert len(EXAMPLE.read_text().splitlines()) <= 50
    first, *_, last = train(tmp_path, task=str(EXAMPLE), evaluations=1, eval_episodes=200).read_progress()
    assert first["success_rate"] == 0 and last["success_rate"] >= 0.98


def test_a_policy_that_gets_a_history_starts_by_acting_as_before(tmp_path):
    tiny = {"steps": 64, "num_envs": 8, "evaluations": 1, "eval_episodes": 2, "max_steps": 10}
    run = train(tmp_path, task="catch", init="catch", history=3, **tiny)
    own, given = (evaluate_policy(each, 4, max_steps=10)["mean_return"] for each in (run.snapshot(0), "catch"))
    assert own == pytest.approx(given, abs=1e-3)
    with pytest.raises(ValueError, match="trained for the history '3'"):
        load_policy(run.folder).make_env(history=1)
