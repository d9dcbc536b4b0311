"""A task of one's own: finding it, its mistakes, and the commands that take it."""

import json
import pickle
import re
import subprocess
import sys
from pathlib import Path

import gymnasium
import numpy as np
import pytest

from rl_training.policy import read_policy, write_policy
from ur10_reach_env import Goal, Task, load_policy, term
from ur10_reach_env.envs.policy import SHIPPED
from ur10_reach_env.judging.evaluation import evaluate_policy
from ur10_reach_env.robots.model import load_robot
from ur10_reach_env.training import train
from ur10_rl.cli import main
from ur10_studies import catalogue

EXAMPLE = Path(__file__).parents[3] / "examples/own_task.py"
HEAD = "import numpy as np\nfrom ur10_reach_env import *\nclass Mine(Task):\n    "
TINY = {"steps": 64, "num_envs": 8, "n_steps": 64, "batch_size": 32, "evaluations": 1, "eval_episodes": 2}


def refusal(args, capsys):
    before = set(Path().iterdir())
    assert main(args) == 1
    (line,) = capsys.readouterr().err.splitlines()
    assert set(Path().iterdir()) - before <= {Path("__pycache__")}
    return line


@pytest.fixture(autouse=True)
def _in_a_folder_of_its_own(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", sys.path.copy())


@pytest.mark.parametrize(
    ("body", "cause"),
    [
        ("def goal(self time): ...", "SyntaxError"),
        ("def reward(self, step): return step.aftr", "line 4 of mine.py: AttributeError"),
        ("def reward(self, step): return step.after.distance[:, None]", "shape (7,), not (7, 1)"),
        ("def reward(self, step): return step.after.distance * np.nan", "not NaN"),
        ("def success(self, now): return True", "success must be an array of shape (7,)"),
        ("def success(self, now): return now.distance", "true or false"),
        ("def metrics(self, now): return {'mean': now.distance.mean()}", "the metric 'mean'"),
        ("def goal(self, time): return self.drawn['target']", "must give a Goal"),
        ("def goal(self, time): return Goal(np.ones(3))", "the goal's position must be an array of shape (7, 3)"),
        ("def draw(self, rng, count): return {'target': np.ones((count, 3)), 'speed': 1}", "as many rows"),
        ("def admits(self, target): return target[:, 0] > 9", "draws did not give a target"),
        ("observation = (term('m')(lambda now: now.distance),)", "must have shape (n, k)"),
        ("observation = (lambda now: now.error,)", "each of its entries a Term"),
        ("def sucess(self, now): return now.distance < 1", "nothing uses its 'sucess'; did you mean 'success'"),
        ("def is_success(self, now): return now.distance < 1", "did you mean 'success'"),
        ("def get_reward(self, step): return step.after.distance", "did you mean 'reward'"),
        ("rewards = {rewards.nearing: 1}", "did you mean 'reward_terms'"),
        ("observations = observations.POSITION", "did you mean 'observation'"),
        ("observation = (term('mm')(lambda now: 1000 * now.error),)", "the observation '<lambda>' reaches"),
        ("observation = (term('m')(lambda now: np.sqrt(-now.arm.velocity)),)", "the observation '<lambda>' is NaN"),
        (
            "def goal(self, time): return Goal(self.drawn['target'], np.tile(np.eye(3), (self.count, 1, 1)))",
            "add observations.ORIENTATION",
        ),
        (
            "def goal(self, time): return Goal(self.drawn['target'], None, self.drawn['target'])",
            "add observations.target_motion",
        ),
        (
            "def goal(self, time): return Goal(self.drawn['target'] * np.where(time > 5, np.nan, 1)[:, None])",
            "position is not finite",
        ),
        ("reward_terms = [rewards.nearing]", "reward_terms must be a dict"),
        ("reward_terms = {lambda step: 0: 1, lambda step: 1: 1}", "two reward terms are called 'lambda'"),
        ("def remember(self, before, now): return {'last': now.distance}", "initial_memory does not have"),
        (
            "initial_memory = {'last': 0}\n    def remember(self, before, now): return {'last': now.error}",
            "the memory's 'last'",
        ),
        ("def failure(self, now): return now.distance", "failure must be true or false"),
        ("metrics_over_episode = {'speed': 'max'}", "unknown metric 'speed'"),
        ("metrics_over_episode = {'speed': 'median'}", "choose from mean, sum, max, min"),
        ("training = {'in_training': {'treshold': 0.1}}", "did you mean 'train_threshold'"),
        ("threshold = 0.01", "put it in the dict defaults"),
        ("def terminated(self, now): return now.distance > 9", "did you mean 'failure'"),
        ("reward_terms = {rewards.haste: 1}\n    def reward(self, step): return step.after.distance", "keep one"),
        (
            "reward_terms = {rewards.haste: 1}\n    def failure(self, now): return now.distance > 9",
            "its failure is free",
        ),
        (
            "@term('m')\n    def remaining(now): return now.error\n    observation = (*Task.observation, remaining)",
            "two observation terms",
        ),
        ("initial_memory = {'n': 0}\n    def remember(self, before, now): now.memory['n'] += 1; return {}", "in place"),
        (
            "initial_memory = {'n': 0}\n    def goal(self, time): return Goal(np.eye(3)[self.memory['n']])\n"
            "    def remember(self, before, now): return {'n': now.memory['n'] + (now.distance < 0.01)}",
            "line 5 of mine.py: IndexError",
        ),
        ("bodies = Body('ball', 'sphere', 0.1)", "bodies must be a tuple"),
        ("bodies = (Body('part', 'sphere', 0.1, kind='moving'),)", "the goal's place for 'part'"),
        ("bodies = (Body('crate', 'box', (9, 9, 9)),)", "does not fit"),
        ("start = (0, -1, 1)", "six angles"),
        ("defaults = {'treshold': 0.01}", "did you mean 'threshold'"),
        ("training = {'stepz': 10}", "did you mean 'steps'"),
        ("pass\nclass Other(Task): pass", "must define one subclass"),
    ],
)
def test_a_mistake_in_the_file_is_one_line_before_anything_trains(body, cause, capsys):
    Path("mine.py").write_text(HEAD + body)
    assert cause in refusal(["train", "mine.py"], capsys)


@pytest.mark.parametrize(
    ("task", "cell", "cause"),
    [
        ("pose", {"boxes": [[-3, -3, 0.2, 3, 3, 3]]}, "the UR10 does not fit in this cell"),
        ("reach", {"target_region": [2, 2, 0, 2.5, 2.5, 1]}, "check target_region"),
        ("pose", {"robot": "ur5e", "kinematics": load_robot("ur10e").kinematics.calibration}, "is of a UR10e"),
        (str(EXAMPLE), {"robot": "ur3", "target_region": [0.9, 0, 0.3, 1, 0.1, 0.3]}, "check target_region"),
        ("missing.py", {"robot": "ur10"}, "does not exist"),
        ("nowhere:Mine", {"robot": "ur10"}, "PYTHONPATH"),
        ("pathlib:Path", {"robot": "ur10"}, "no subclass"),
    ],
)
def test_so_is_a_task_that_cannot_be_found_or_done_in_its_cell(task, cell, cause, capsys):
    Path("cell.json").write_text(json.dumps(cell, default=np.ndarray.tolist))
    assert cause in refusal(["train", task, "--config", "cell.json"], capsys)


def test_helpers_with_near_names_and_own_terms_that_show_the_goal_are_no_mistakes():
    @term("mm/s", (-900, 900))
    def velocity(now):
        return 1000 * now.goal.velocity

    class Fine(Task):
        start_height = 0.2
        reward_terms = {lambda step: step.after.distance * Fine.start_height: 1}
        START = (0, -1.6, 1.6, -1.5, -1.5, 0)
        start, observation = START, (velocity,)

        def goal_velocity(self):
            return self.drawn["target"] / 10

        def goal(self, time):
            return Goal(self.drawn["target"], None, self.goal_velocity())

    assert np.abs(gymnasium.make("UR10Task-v0", task=Fine).reset(seed=0)[0]).max() > 15


def test_a_nan_that_comes_only_later_is_named_then():
    @term("m")
    def slack(now):
        return np.where(now.arm.position[:, :1] < 2, 1, np.nan)

    env = gymnasium.make(
        "UR10Task-v0", task=type("Late", (Task,), {"observation": (*Task.observation, slack)}), history=2
    )
    env.reset(seed=0)
    with pytest.raises(ValueError, match="the observation 'slack' is NaN"):
        env.reset(options={"joints": (2.5, -1.7, 1.7, -1.57, -1.57, 0)})


def test_a_file_may_import_its_neighbour_and_a_module_may_hold_the_class():
    Path("lab").mkdir()
    Path("lab/lab_sizes.py").write_text("SECONDS = 2")
    Path("lab/lab_task.py").write_text(f"import lab_sizes\n{HEAD}episode_s = lab_sizes.SECONDS")
    for task in ("lab/lab_task.py", "lab_task:Mine"):
        assert gymnasium.make("UR10Task-v0", task=task).spec.max_episode_steps == 50


def test_another_process_unpickles_its_environment():
    env = gymnasium.make("UR10Task-v0", task=str(EXAMPLE))
    env.reset(seed=0)
    script = "import pickle, sys; print(pickle.load(sys.stdin.buffer).step([1] * 5)[1])"
    theirs = subprocess.check_output([sys.executable, "-c", script], input=pickle.dumps(env))
    assert float(theirs) == env.step([1] * 5)[1] != 0


def test_ik_follows_its_target_with_five_joints():
    assert evaluate_policy("ik", 8, task=str(EXAMPLE))["motion"]["settled_error"]["p95"] < 0.002


def test_touching_a_moving_body_is_a_collision():
    env = gymnasium.make("UR10Task-v0", task=str(EXAMPLE))
    tip = env.reset()[1]["ee_position"]
    for below, touched in ((0.2, False), (0, True)):
        env.reset(options={"target": tip + np.array([0, 0, 0.17 - below])})
        _, reward, terminated, _, info = env.step(np.zeros(5))
        assert (terminated, info["collision"], reward < -4) == (touched,) * 3


def test_a_run_is_resumed_and_evaluated_with_its_task_named(capsys):
    run = train("run", task=str(EXAMPLE), max_steps=5, **TINY)
    Path("moved").mkdir()
    (moved := Path("moved", EXAMPLE.name)).write_bytes(EXAMPLE.read_bytes())
    assert train("run", resume=True, task=str(moved), steps=128).read_progress()[-1]["steps"] == 128
    assert "name its file or class" in refusal(["evaluate", "run"], capsys)
    assert "trained for the task 'Hover'" in refusal(["evaluate", "run", "--task", "pose"], capsys)
    assert main(["evaluate", "run", "--task", str(moved), "--episodes", "4", "--json"]) == 0
    assert json.loads(capsys.readouterr().out)["metrics"]["tilt_degrees"] > 0
    assert {"name": "gap", "unit": "m", "size": 1} in read_policy(run.policy)[1]["terms"]
    moved.write_text(EXAMPLE.read_text().replace("[:, 2:] - PART", " - PART"))
    assert "from before a change to its task" in refusal(["evaluate", "run", "--task", str(moved)], capsys)


def test_a_study_finds_the_file_beside_it_and_keeps_the_tasks_observation_and_reward():
    Path("lab").mkdir()
    Path("lab/hover.py").write_bytes(EXAMPLE.read_bytes())
    Path("lab/study.yaml").write_text("{settings: {task: hover.py, max_steps: 5}, agents: {short: {gamma: 0.9}}}")
    study = catalogue.load(catalogue.find("lab/study.yaml"))
    (trial,) = study.trials("smoke", 1).values()
    assert trial["preset"] == "default" and Path(trial["task"]) == Path("lab/hover.py").resolve()
    assert study.run_trial(trial)[0]["all_steps"] == 5


def test_the_tutorial_quotes_the_examples_as_they_are():
    quoted = re.findall(r"^```py\n(.*?)^```", (EXAMPLE.parents[1] / "docs/own-task.md").read_text(), re.S | re.M)
    examples = "".join((EXAMPLE.read_text() + EXAMPLE.with_name("waypoints.py").read_text()).split())
    assert quoted and all("".join(part.split()) in examples for part in quoted)


def test_the_example_is_short_and_learns():
    assert len(EXAMPLE.read_text().splitlines()) < 60
    first, *_, last = train("run", task=str(EXAMPLE), evaluations=1, eval_episodes=100).read_progress()
    assert first["success_rate"] == 0 and last["success_rate"] >= 0.95


def test_a_tasks_own_controller_is_the_one_that_is_imitated():
    class Turning(Task):
        def demonstrate(self, now):
            return np.tile([0.5, 0, 0, 0, 0], (self.count, 1))

    train("run", task=Turning, imitation=1, max_steps=10, **TINY | {"steps": 2048})
    policy = load_policy("run", Turning)
    np.testing.assert_allclose(policy(policy.make_env().reset(seed=0)[0]), [0.5, 0, 0, 0, 0], atol=0.15)


@pytest.mark.parametrize(
    "named",
    [
        {"task": "named.py"},
        {"task": "named:Mine"},
        {"task": "named:Mine", "own_task": True},
        {"observation": ["named:term"]},
        {"reward": "named:reward"},
    ],
    ids=str,
)
def test_a_policy_file_never_imports_code_that_it_names(named):
    sys.path.append(str(Path.cwd()))
    Path("named.py").write_text("open('imported', 'w').close()")
    network, about = read_policy(SHIPPED / "reach.npz")
    write_policy(Path("policy.npz"), network, about | named)
    assert main(["evaluate", "policy.npz", "--episodes", "1", "--max-steps", "2"]) == ("reward" not in named)
    assert not Path("imported").exists()
