import json
import signal
import subprocess
import sys
import time
from importlib.metadata import version
from pathlib import Path

import pytest
import torch

from rl_training.run import Run
from ur10_reach_env.training import train
from ur10_rl.cli import main

COMMAND = Path(sys.executable).with_name("ur10-rl")
QUICK = ["--num-envs", "16", "--eval-episodes", "4", "--final-episodes", "8", "--max-steps", "10", "--evaluations", "2"]


def test_training_ends_with_a_policy_its_table_and_its_report(tmp_path, capsys):
    (config := tmp_path / "mine.yaml").write_text("seed: 5\nsteps: 9999\n")
    run = Run(tmp_path / "run")
    assert (
        main(["train", "reach-eval", "--config", str(config), "--steps", "600", "--out", str(run.folder), *QUICK]) == 0
    )
    assert "success" in capsys.readouterr().out
    assert {"seed": 5, "steps": 600, "task": "reach-eval"}.items() <= run.read_settings().items()
    assert "stable-baselines3" in run.config.read_text()

    run.report.unlink()
    assert main(["report", str(run.folder)]) == 0
    assert (run.report.read_text().count("data:image/png"), run.report.read_text().count("data:image/webp")) == (4, 1)

    before = run.policy.read_bytes()
    assert main(["train", "reach-eval", "--config", str(run.config), "--out", str(run.folder)]) == 1
    assert "already exists" in capsys.readouterr().err and run.policy.read_bytes() == before


def has_saved(run):
    return run.checkpoint.exists() and torch.load(run.checkpoint, weights_only=True)["steps"] > 0


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGTERM, signal.SIGKILL], ids=["ctrl-c", "term", "kill"])
def test_a_stopped_training_resumes_from_its_checkpoint(tmp_path, stop):
    run = Run(tmp_path)
    command = [
        COMMAND,
        "train",
        "reach",
        "--out",
        tmp_path,
        "--steps",
        "2000000",
        "--checkpoint-seconds",
        "0.3",
        *QUICK,
    ]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as process:
        deadline = time.monotonic() + 120
        while not has_saved(run) and process.poll() is None and time.monotonic() < deadline:
            time.sleep(0.05)
        process.send_signal(stop)
        error = process.communicate(timeout=60)[1]
    assert process.returncode != 0 and "Traceback" not in error and ("--resume" in error) == (stop != signal.SIGKILL)

    saved = torch.load(run.checkpoint, weights_only=True)
    steps = saved["steps"]
    assert steps > 0 and abs(len(saved["replay_buffer"]["rewards"]) * 16 - steps) <= 16

    seen = []
    train(tmp_path, resume=True, steps=steps + 500, listener=seen.append)
    assert seen[0].steps == steps and seen[-1].steps >= steps + 500


def test_evaluate_prints_one_object_with_the_promised_figures(capsys):
    assert main(["evaluate", "reach", "--episodes", "20", "--json", "--hold", "--threshold", "0.01"]) == 0
    result = json.loads(capsys.readouterr().out)
    assert result["episodes"] == 20 and result["mean_steps"] == 300 and result["median_final_distance"] < 0.01
    assert result["success_rate"] + result["collision_rate"] + result["timeout_rate"] == pytest.approx(1)
    assert result["success_ci"][0] < result["success_rate"] <= result["success_ci"][1]
    assert result["by_outcome"]["success"]["mean_elapsed_time"] == pytest.approx(24)


@pytest.mark.parametrize(
    ("args", "message"),
    [
        ("trian", "did you mean 'train'"),
        ("train reach --gamma 2", "gamma: should be less than or equal to 1"),
        ("train reach --resume", "no run of reach to resume"),
        ("train reach --config missing.yaml", "missing.yaml"),
        ("train reach --reward nowhere:reward", "cannot import"),
        ("evaluate missing", "no policy file, run folder or shipped policy"),
        ("evaluate reach --task pose", "trained for the task 'reach'"),
        ("evaluate reach --episodes 0", "episodes must be between"),
        ("evaluate reach --threshold nan", "finite"),
        ("report .", "is no run"),
    ],
)
def test_bad_input_gets_one_line_and_leaves_nothing_behind(args, message, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    assert main(args.split()) == 1
    (line,) = capsys.readouterr().err.splitlines()
    assert message in line and not any(tmp_path.iterdir())


@pytest.mark.parametrize(("args", "text"), [("help", "usage: ur10-rl COMMAND"), ("--version", version("ur10-rl"))])
def test_help_and_version(args, text, capsys):
    assert main([args]) == 0 and text in capsys.readouterr().out
