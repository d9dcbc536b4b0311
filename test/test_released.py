"""What users stored with the first release (commit 79cd3c7), and what its manual showed them, still works.

That release made everything in released/, and wrote the expected results there by running this file as a script.
The results that depend on the UR10's masses are those of commit 8ed1921, with UR's masses in its models/ur10.yaml.
The runs lack the files that nothing reads back: model.zip, the report and the TensorBoard log.
"""

import csv
import io
import json
import pkgutil
import shutil
from contextlib import chdir, closing, redirect_stdout
from pathlib import Path

import gymnasium
import numpy as np
import pytest

from ur10_reach_env import load_policy
from ur10_reach_env.training import train
from ur10_rl.cli import main

RELEASED = Path(__file__).with_name("released")
TOLERANCE = 1e-4
STEPS = 40
INFO = ("joint_positions", "ee_position", "target", "distance", "is_success", "collision")
PERTURBED = {"delay": (0, 0.05), "target_noise": 0.002, "mass_scale": (0.8, 1.2), "payload": 2}

# A policy file, or the id of an environment with the published preset; then the settings.
ENVIRONMENTS = {
    "reach": ("reach.npz", {}),
    "reach-eval": ("reach-eval.npz", {"max_steps": 15}),
    "catch": ("catch.npz", {}),
    "perturbed": ("reach.npz", PERTURBED),
    "published": ("published.npz", {}),
    "published-reach": ("UR10Reach-v0", {"target_frame": "base", "max_steps": 15}),
    "published-reach-eval": ("UR10ReachEval-v0", {"reward": "joint-log", "max_steps": 15}),
    "published-catch": ("UR10BallCatch-v0", {"max_steps": 15}),
}
EPISODES = [
    f"{name}.{driver}.{face}"
    for name, (source, _) in ENVIRONMENTS.items()
    for driver in (("policy", "random") if source.endswith(".npz") else ("random",))
    for face in ("single", "vector")
]
# With the tolerance of each. The filter is free to improve, so its answer only has to stay near.
COMMANDS = {
    "evaluate policies/reach.npz --episodes 20 --seed 3": TOLERANCE,
    "evaluate policies/catch.npz --episodes 20 --hold --threshold 0.01 --max-steps 60": TOLERANCE,
    "evaluate policies/published.npz --episodes 8": TOLERANCE,
    "evaluate td3 --episodes 8": TOLERANCE,
    "evaluate ppo --episodes 8": TOLERANCE,
    "catch policies/catch.npz --episodes 10 --seed 3": TOLERANCE,
    "catch policies/catch.npz --episodes 6 --throws throws.npz --predictor polyfit": TOLERANCE,
    "predict flight.csv --predictor polyfit --samples 20": TOLERANCE,
    "predict flight.csv --calibration calibration.json": 0.01,
}
FREE = ("format", "uncertainty", "samples", "outliers")
"""Keys that stay, and whose values may change."""
NAMES = """
    ball_trajectory.predictors:make_predictor ball_trajectory.scenarios:load_scenario
    rl_classics.gridworld:score rl_classics.q_learning:train rl_classics.q_learning:QSettings rl_classics.gridworld_dqn
    rl_classics.pendulum rl_classics.cartpole rl_classics.cartpole_dqn rl_classics.studies.classics:TUNED_DQN
    rl_training.perturbations rl_training.sb3:SB3VecEnv
    ur10_reach_env:load_policy ur10_reach_env.rewards:progress ur10_reach_env.training:train
    ur10_reach_env.catching.evaluation:evaluate_catching ur10_reach_env.catching.grid:reach_grid
    ur10_reach_env.catching.scoring:Outcome ur10_reach_env.tasks.regions:Box ur10_reach_env.tasks.settings:TaskSettings
""".split()  # noqa: SIM905


def episodes(case):
    """A row for each step: observation, reward, both ends, and `INFO`."""
    name, driver, face = case.split(".")
    (source, settings), single = ENVIRONMENTS[name], face == "single"
    if source.endswith(".npz"):
        act = load_policy(RELEASED / "policies" / source)
        env = act.make_env(**settings) if single else act.make_vec(2, **settings)
    else:
        settings = settings | {"id": f"ur10_reach_env:{source}", "preset": "published"}
        env = gymnasium.make(**settings) if single else gymnasium.make_vec(num_envs=2, **settings)
    random, rows = np.random.default_rng(0), []
    with closing(env):
        observation, _ = env.reset(seed=5)
        for _ in range(STEPS):
            action = act(observation) if driver == "policy" else random.uniform(-1, 1, env.action_space.shape)
            observation, reward, terminated, truncated, info = env.step(action)
            rows.append(row(observation, reward, terminated, truncated, *map(info.get, INFO)))
            if single and (terminated or truncated):
                observation, _ = env.reset()
    return np.array(rows)


def thrown_ball():
    policy, rows, ended = load_policy(RELEASED / "policies/catch.npz"), [], False
    with closing(policy.make_env(mode="evaluation", throws="published")) as env:
        observation, _ = env.reset(seed=1)
        while not ended:
            observation, _, terminated, truncated, info = env.step(policy(observation))
            rows.append(row(*map(info.get, (*INFO, "ball_position", "has_target", "intercept", "outcome"))))
            ended = terminated or truncated
    return np.array(rows)


def row(*values):
    return np.concatenate([np.ravel(value) for value in values]).astype(np.float32)


def result_of(command):
    with chdir(RELEASED), redirect_stdout(io.StringIO()) as output:
        assert main([*command.split(), "--json"]) == 0
    return json.loads(output.getvalue())


def assert_kept(now, then, tolerance, where=""):
    """Every released key is there with its value. New keys may have come."""
    if isinstance(then, dict):
        for key, value in then.items():
            assert_kept(now[key], now[key] if key in FREE else value, tolerance, f"{where}/{key}")
    elif then is None or isinstance(then, str | bool):
        assert now == then, where
    else:
        assert now == pytest.approx(then, rel=tolerance, abs=tolerance), where


def read_csv(path):
    return list(csv.DictReader(path.read_text().splitlines()))


@pytest.mark.parametrize("case", [*EPISODES, "thrown-ball"])
def test_episodes_are_the_same(case):
    found = thrown_ball() if case == "thrown-ball" else episodes(case)
    np.testing.assert_allclose(found, np.load(RELEASED / "episodes.npz")[case], rtol=TOLERANCE, atol=TOLERANCE)


@pytest.mark.parametrize(("command", "tolerance"), COMMANDS.items())
def test_stored_files_give_the_same_results(command, tolerance):
    assert_kept(result_of(command), json.loads((RELEASED / "results.json").read_text())[command], tolerance)


@pytest.mark.parametrize("name", ["td3", "ppo"])
def test_a_run_reports_and_resumes_with_all_that_it_had(name, tmp_path):
    import torch

    folder = shutil.copytree(RELEASED / name, tmp_path / name)
    assert main(["report", str(folder)]) == 0
    now, then = (json.loads((each / "evaluation.json").read_text()) for each in (folder, RELEASED / name))
    assert_kept(now, then, TOLERANCE)

    run = train(folder, resume=True)  # It has all its steps, so it only loads and saves.
    now, then = (torch.load(each / "checkpoint.pt", weights_only=True) for each in (folder, RELEASED / name))
    for part in ("steps", "updates", "policy", "demonstrations"):
        torch.testing.assert_close(now[part], then[part], rtol=0, atol=0)
    for restored, stored in zip(now["optimizers"], then["optimizers"], strict=True):
        torch.testing.assert_close(restored["state"], stored["state"], rtol=0, atol=0)
    for field in ("observations", "actions", "rewards") if name == "td3" else ():
        torch.testing.assert_close(now["replay_buffer"][field], then["replay_buffer"][field], rtol=0, atol=0)

    observations = then["demonstrations"]["observations"].flatten(0, 1).numpy()
    np.testing.assert_array_equal(load_policy(folder)(observations), load_policy(RELEASED / name)(observations))

    seen = []
    train(folder, resume=True, steps=384, listener=seen.append)
    assert (seen[0].steps, seen[-1].steps) == (256, 384)
    assert [float(line["steps"]) for line in read_csv(run.progress)][:3] == [0, 128, 256]
    assert load_policy(folder).settings.replace(parameters={}) == load_policy(RELEASED / name).settings


@pytest.mark.parametrize("name", ["study", "search", "search/check"])
def test_a_study_or_search_reports_the_same_figures(name, tmp_path):
    folder = shutil.copytree(RELEASED / name, tmp_path / "copy", ignore=shutil.ignore_patterns("results.csv"))
    assert main(["report", str(folder)]) == 0
    for now, then in zip(read_csv(folder / "results.csv"), read_csv(RELEASED / name / "results.csv"), strict=True):
        then.pop("test", None)  # It was a number, and is a name.
        assert then.items() <= now.items()


def test_a_search_s_winner_still_trains(tmp_path):
    from rl_training.run import read_config

    assert train(tmp_path, **read_config(RELEASED / "search/best.yaml")).policy.exists()


@pytest.mark.parametrize("name", NAMES)
def test_a_documented_name_exists(name):
    assert pkgutil.resolve_name(name)


def test_a_reward_of_one_s_own_gets_the_documented_step():
    from ur10_reach_env.rewards import progress

    def reward(step):
        assert step.action.shape == (1, 5) and step.success.shape == step.after.arm.collision.shape == (1,)
        assert step.after.tool_pose.shape == (1, 4, 4) and step.after.arm.position.shape == (1, 6)
        np.testing.assert_allclose(step.before.target - step.before.tool_position, step.before.error)
        return progress(step) + step.after.distance

    rewards = []
    for each in (reward, "progress"):
        with closing(load_policy(RELEASED / "policies/reach.npz").make_env(reward=each)) as env:
            env.reset(seed=0)
            _, value, _, _, info = env.step(np.ones(5))
            rewards.append(value)
    assert rewards[0] == pytest.approx(rewards[1] + info["distance"])


if __name__ == "__main__":
    recorded = {case: episodes(case) for case in EPISODES} | {"thrown-ball": thrown_ball()}
    np.savez_compressed(RELEASED / "episodes.npz", **recorded)
    (RELEASED / "results.json").write_text(json.dumps({each: result_of(each) for each in COMMANDS}, indent=1) + "\n")
