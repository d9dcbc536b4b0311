"""What `ur10-rl train` costs and what comes of it: `python -m benchmarks.training`."""

import math
import shlex
import tempfile
from contextlib import closing
from pathlib import Path
from typing import Any

import numpy as np
import tyro

from benchmarks.catching import CASES as THROWS
from benchmarks.timing import UR10_RL, run
from rl_base.tables import TextTable
from ur10_reach_env import load_policy
from ur10_reach_env.catching.evaluation import evaluate_catching
from ur10_reach_env.judging.evaluation import actor, evaluate_policy, play

TARGETS = 2000
TARGET_SEED = 6113
GRIPPER = "--robot ur10e --tool-offset 0 0 0.15 --tool-radius 0.04"
ANYWHERE = {"start_anywhere": 1, "chain": 0}
CASES: dict[str, dict[str, dict[str, Any]]] = {
    "reach": {
        "within 0.1 m": {},
        "within 0.01 m, held": {"hold": True, "threshold": 0.01},
        "within 0.1 m, from any free start": ANYWHERE,
    },
    "catch": {"within 0.1 m in 1.2 s": {"max_steps": 36}, "within 0.01 m, held": {"hold": True, "threshold": 0.01}},
    "pose": {
        "within 1 mm and 0.5°": {"threshold": 0.001, "angle_threshold": math.radians(0.5)},
        "within 5 mm and 1°, from any free start": ANYWHERE,
    },
}


def rates(policy: Path | str, episodes: int = TARGETS, **settings: Any) -> tuple[float, float]:
    """Of success and of collision."""
    table = play(*actor(policy, **settings), episodes, TARGET_SEED)
    return table["is_success"].mean(), table["collision"].mean()


def judge(policy: Path | str, task: str, episodes: int = TARGETS) -> dict[str, str]:
    figures = {
        name: "{:.2%}; {:.2%} collide".format(*rates(policy, episodes, **settings))
        for name, settings in CASES[task].items()
    }
    motion = evaluate_policy(policy, episodes // 8, TARGET_SEED, hold=True)["motion"]
    figures |= {
        "median settled error": f"{motion['settled_error']['median'] * 1000:.3f} mm",
        "time to 1 cm over ik's, median": f"{motion['time_over_straight']['median']:.2f}",
        "speed at rest, 95th percentile": f"{motion['resting_speed']['p95']:.5f} rad/s",
    }
    for speed in () if task == "catch" else (0.1, 0.2):
        behind = evaluate_policy(policy, episodes // 16, TARGET_SEED, hold=True, target_speed=speed)["motion"]
        figures[f"behind a target at {speed} m/s, RMS"] = f"{behind['settled_error']['rms'] * 1000:.1f} mm"
    if task == "catch":
        for name, throws in THROWS.items():
            caught = evaluate_catching(policy, episodes, TARGET_SEED, **throws)["catch_rate"]
            figures[f"caught, {name}"] = f"{caught:.2%}"
    if task == "reach":
        figures["mean steps to 0.1 m"] = f"{evaluate_policy(policy, episodes // 4, TARGET_SEED)['mean_steps']:.1f}"
        figures["1.35 to 1.8 m away on a UR10"] = beyond_reach(policy, episodes // 4)
    return figures


def beyond_reach(policy: Path | str, count: int) -> str:
    loaded = load_policy(policy)
    rng = np.random.default_rng(TARGET_SEED)
    directions = loaded.task.region.sample(rng, count)
    distances = rng.uniform(1.35, 1.8, count) * loaded.task.size
    targets = directions * (distances / np.linalg.norm(directions, axis=1))[:, None]
    with closing(loaded.make_vec(count, hold=True, autoreset_mode="Disabled")) as env:
        observation, _ = env.reset(seed=0, options={"target": targets})
        collided = np.zeros(count, dtype=bool)
        for _ in range(loaded.settings.max_steps):
            observation, *_, info = env.step(loaded(observation))
            collided |= info["collision"]
    resting = np.abs(info["joint_velocities"]).max(axis=1) < 0.01
    return f"{collided.mean():.2%} collide; {resting.mean():.1%} rest"


def measure(task: str, seed: int, options: list[str], folder: Path) -> dict[str, str]:
    cost = run(UR10_RL, "train", task, "--seed", seed, "--out", folder, *options)
    figures = {
        "whole command": f"{cost.seconds:.0f} s",
        "its CPU time": f"{cost.cpu_seconds:.0f} s",
        "peak memory": f"{cost.peak_mb:.0f} MB",
    }
    return figures | judge(folder, task)


def main(
    tasks: tuple[str, ...] = tuple(CASES),
    seeds: tuple[int, ...] = (51, 52, 53),
    options: str | None = None,
    keep: Path | None = None,
) -> None:
    """Trains with each seed, then judges the saved policies on 2,000 unseen targets.

    Args:
        tasks: What to train.
        seeds: Of the trainings.
        options: More options for the command, such as --options='--algo ppo'. By default pose gets a UR10e and a tool.
        keep: A folder to leave the runs in.
    """
    for task in tasks:
        given = (GRIPPER if task == "pose" else "") if options is None else options
        with tempfile.TemporaryDirectory() as scratch:
            root = keep or Path(scratch)
            columns = [measure(task, seed, shlex.split(given), root / f"{task}-{seed}") for seed in seeds]
        rows = [[name, *(column[name] for column in columns)] for name in columns[0]]
        TextTable(f"ur10-rl train {task} {given}", ["", *(f"seed {seed}" for seed in seeds)], rows).print()


if __name__ == "__main__":
    tyro.cli(main)
