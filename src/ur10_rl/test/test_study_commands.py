"""`study` and `tune` as users run them, on a real Ray."""

import csv
import os
import shutil
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from importlib.metadata import version
from pathlib import Path

import psutil
import pytest

from rl_training.run import read_config
from rl_training.trials.cluster import on_loopback
from rl_training.trials.folder import Outcome, TrialFolder
from ur10_reach_env import load_policy
from ur10_reach_env.training.recipes import Recipe
from ur10_rl.cli import main
from ur10_studies.catalogue import find, load

PATIENCE_S = 300
REWARDS = '''
import os, time
from pathlib import Path

def broken(step):
    raise RuntimeError("<b>no</b> reward")

def gated(step):
    """Tells which node it is on, and waits for the test."""
    here = Path(__file__).parent
    (here / f"{os.environ.get('NODE')}.busy").touch()
    while not (here / "open").exists():
        time.sleep(0.05)
    return -step.after.distance
'''


@pytest.fixture
def start(tmp_path, monkeypatch):
    """Starts the command in `tmp_path`, where it and its workers find the rewards above."""
    (tmp_path / "own.py").write_text(REWARDS)
    monkeypatch.setenv("PYTHONPATH", str(tmp_path), prepend=os.pathsep)
    started = []

    def start(*args):
        command = [sys.executable, "-c", "import sys, ur10_rl.cli; sys.exit(ur10_rl.cli.main())", *args]
        started.append(subprocess.Popen(command, cwd=tmp_path, text=True, stderr=subprocess.PIPE))
        return started[-1]

    yield start
    for process in started:
        process.kill()
        process.communicate()


def wait_until(condition, process):
    deadline = time.monotonic() + PATIENCE_S
    while not condition():
        assert process.poll() is None, process.stderr.read()
        assert time.monotonic() < deadline
        time.sleep(0.1)


def test_a_killed_study_resumes_and_shows_the_trial_that_fails(start, tmp_path):
    (tmp_path / "mine.yaml").write_text(
        "question: <script>alert(1)</script>\n"
        "settings: {algo: random}\n"
        "agents: {plain: , gated: {reward: 'own:gated'}, broken: {reward: 'own:broken'}}\n"
    )
    args = ("study", "mine.yaml", "--budget", "smoke", "--seeds", "1", "--workers", "1")
    folder = TrialFolder(tmp_path / "runs" / "mine-smoke")
    first = start(*args)
    wait_until(lambda: "plain-seed0" in folder.finished(), first)
    written = (folder.path / "trials" / "plain-seed0.json").stat().st_mtime_ns
    ray_processes = psutil.Process(first.pid).children(recursive=True)
    scratch = ray_processes[0].environ()["TMPDIR"]
    agents = [process for process in ray_processes if "Agent" in process.cmdline()[0]]
    first.kill()
    _, alive = psutil.wait_procs(set(ray_processes) - set(agents), timeout=PATIENCE_S)
    assert not alive
    for agent in agents:  # They would idle for a minute before they end by themselves.
        with suppress(psutil.NoSuchProcess):
            agent.kill()
    shutil.rmtree(scratch)

    (tmp_path / "open").touch()
    second = start(*args)
    _, errors = second.communicate(timeout=PATIENCE_S)
    assert "2 of 3 trials to run: about" in errors and "1 of 3 trials failed" in errors and second.returncode == 1
    assert (folder.path / "trials" / "plain-seed0.json").stat().st_mtime_ns == written
    assert set(folder.finished()) == {"plain-seed0", "gated-seed0"}
    page = folder.report.read_text()
    assert "failed (RuntimeError: &lt;b&gt;no&lt;/b&gt; reward)" in page and "<script>" not in page
    with folder.results.open() as file:
        errors = {row["case"]: row["error"] for row in csv.DictReader(file)}
    assert errors == {"plain": "", "gated": "", "broken": "RuntimeError: <b>no</b> reward"}


@pytest.mark.parametrize("stored", ["quick", "full"])
def test_a_study_that_quick_does_not_cut_has_one_name_and_its_results_name_their_cases(stored, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("mine.yaml").write_text(
        "agents: {chance: {algo: random, preset: default, max_steps: 2}}\nepisodes: 2\nseeds: 1\n"
        "tests: {wide: {threshold: 1}, at 5 cm: {threshold: 0.05}}\n"
    )
    study, folder = load(find("mine.yaml")), TrialFolder(Path("runs/mine-quick"))
    folder.write_plan({"study": "mine", "budget": stored, "release": version("ur10-rl")})
    for name, parameters in study.trials("quick", 1).items():  # So that the command needs no Ray.
        folder.write(name, Outcome(parameters, study.run_trial(parameters)))
    assert main(["study", "mine.yaml"]) == 0
    assert "mine (quick)" in folder.report.read_text() and "It cuts nothing" in folder.report.read_text()
    with folder.results.open() as file:
        names = [(row["case"], row["agent"], row["test"]) for row in csv.DictReader(file)]
    assert names == [("chance at wide", "chance", "wide"), ("chance at at 5 cm", "chance", "at 5 cm")]


def test_a_study_on_two_nodes_outlives_the_loss_of_one(start, tmp_path, tmp_path_factory, monkeypatch):
    """Each node has a scratch folder of its own, and none is told where the study's is."""
    with on_loopback():  # Ray takes that setting as it is imported.
        from ray.cluster_utils import Cluster

    (tmp_path / "mine.yaml").write_text("agents: {gated: {algo: random, reward: 'own:gated'}}\n")
    monkeypatch.setenv("RAY_AUTH_TOKEN", os.environ.get("RAY_AUTH_TOKEN", "0" * 64))
    monkeypatch.setenv("RAY_worker_niceness", "0")
    cluster, nodes, session = Cluster(), {}, tempfile.mkdtemp(dir="/tmp")  # Short, for the sockets in it.
    monkeypatch.setenv("RAY_TMPDIR", session)
    try:
        for name in ("head", "other"):
            with on_loopback(), monkeypatch.context() as own:
                own.setenv("NODE", name)
                own.setenv("TMPDIR", str(tmp_path_factory.mktemp(name)))
                own.chdir(os.environ["TMPDIR"])
                nodes[name] = cluster.add_node(node_ip_address="127.0.0.1", resources={"TPU": 0})
        study = start("study", "mine.yaml", "--budget", "smoke", "--seeds", "4", "--ray-address", cluster.address)
        wait_until(lambda: all((tmp_path / f"{name}.busy").exists() for name in nodes), study)
        cluster.remove_node(nodes["other"], allow_graceful=False)
        (tmp_path / "open").touch()
        _, errors = study.communicate(timeout=PATIENCE_S)
    finally:
        (tmp_path / "open").touch()
        cluster.shutdown()
        shutil.rmtree(session, ignore_errors=True)
    assert study.returncode == 0 and "2 at a time" in errors, errors
    with (tmp_path / "runs" / "mine-smoke" / "results.csv").open() as file:
        assert [row["seed"] for row in csv.DictReader(file)] == ["0", "1", "2", "3"]


def test_tune_starts_from_the_known_settings_checks_on_fresh_seeds_and_writes_a_config(tmp_path, capsys):
    (space := tmp_path / "space.yaml").write_text("learning_rate: {low: 1e-3, high: 1e-1, log: true}\n")
    folder = TrialFolder(tmp_path / "search")
    args = ["tune", "reach", "--algo", "ppo", "--max-steps", "20", "--space", str(space), "--out", str(folder.path)]
    args += ["--budget", "smoke", "--seeds", "2", "--workers", "1"]
    assert main(args) == 0
    trials = folder.finished()
    known, *others = (outcome.parameters["learning_rate"] for outcome in trials.values())
    assert known == 3e-4 and len(others) == 2 and all(1e-3 <= rate <= 1e-1 for rate in others)

    best = max(trials.values(), key=lambda outcome: sum(row["score"] for row in outcome.rows))
    recipe = Recipe.resolve(read_config(folder.path / "best.yaml"))
    assert (recipe.learner.learning_rate, recipe.env.task.max_steps) == (best.parameters["learning_rate"], 20)
    checked = {(each.parameters.get("learning_rate", known), each.parameters["seed"]) for each in check(folder)}
    assert checked == {(rate, seed) for rate in (known, recipe.learner.learning_rate) for seed in (1, 2)}

    capsys.readouterr()
    assert main(args) == 0 and "to run" not in capsys.readouterr().err
    assert main([*args, "--gamma", "0.5"]) == 1 and "choose another --out" in capsys.readouterr().err
    folder.report.unlink()
    assert main(["report", str(folder.path)]) == 0 and "<td>winner</td>" in folder.report.read_text()


def check(search):
    return TrialFolder(search.path / "check").finished().values()


def test_a_study_keeps_its_policies_when_asked(start, tmp_path):
    (tmp_path / "mine.yaml").write_text("agents: {short: {steps: 64, num_envs: 8, evaluations: 1, max_steps: 5}}\n")
    study = start("study", "mine.yaml", "--seeds", "1", "--workers", "1", "--budget", "smoke", "--keep-policies")
    errors = study.communicate(timeout=PATIENCE_S)[1]
    assert study.returncode == 0, errors
    (kept,) = tmp_path.glob("**/policies/short-seed0.npz")
    assert load_policy(kept).settings.max_steps == 5
    assert "policy_file" not in (kept.parents[1] / "results.csv").read_text()
