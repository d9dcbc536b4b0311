"""What `ur10-rl train` costs and what comes of it: `python -m benchmarks.training`."""

import shlex
import tempfile
from pathlib import Path

import tyro

from benchmarks.process import UR10_RL, run
from rl_base.tables import TextTable
from rl_training.run import Run
from ur10_reach_env.judging.evaluation import evaluate_policy

TARGETS = 2000
TARGET_SEED = 6113
LEVELS = (0.97, 0.995)
CATCH_STEPS = 36  # 1.2 s


def measure(task: str, seed: int, options: list[str], folder: Path) -> dict[str, str]:
    cost = run(UR10_RL, "train", task, "--seed", seed, "--out", folder, *options)
    in_time = {"max_steps": CATCH_STEPS} if task == "catch" else {}
    figures = {"whole command": f"{cost.seconds:.0f} s", "peak memory": f"{cost.peak_mb:.0f} MB"}

    saved = [Run(folder).snapshot(int(row["steps"])) for row in Run(folder).read_progress()[1:]]
    reached: dict[float, str] = {}
    for policy in saved:
        success = evaluate_policy(policy, TARGETS, TARGET_SEED, **in_time)["success_rate"]
        reached = {
            level: f"{policy.stat().st_mtime - cost.began:.1f} s" for level in LEVELS if success >= level
        } | reached
        if len(reached) == len(LEVELS):
            break
    figures |= {f"time to {level:.1%}": reached.get(level, "never") for level in LEVELS}

    touched = evaluate_policy(folder, TARGETS, TARGET_SEED, **in_time)
    held = evaluate_policy(folder, TARGETS, TARGET_SEED, hold=True, threshold=0.01)
    return figures | {
        "within 0.1 m" + (" in 1.2 s" if in_time else ""): f"{touched['success_rate']:.2%}",
        "within 0.01 m, held": f"{held['success_rate']:.2%}",
        "median settled error": f"{held['median_final_distance'] * 1000:.2f} mm",
        "collisions, held": f"{held['collision_rate']:.2%}",
        "mean steps to 0.1 m": f"{touched['mean_steps'] or float('nan'):.1f}",
    }


def main(tasks: tuple[str, ...] = ("reach", "catch"), seeds: tuple[int, ...] = (11, 12, 13), options: str = "") -> None:
    """Trains with each seed, then judges the saved policies on 2,000 unseen targets.

    Args:
        tasks: What to train.
        seeds: Of the trainings.
        options: More options for the command, such as --options='--algo ppo'.
    """
    for task in tasks:
        with tempfile.TemporaryDirectory() as folder:
            columns = [measure(task, seed, shlex.split(options), Path(folder, str(seed))) for seed in seeds]
        rows = [[name, *(column[name] for column in columns)] for name in columns[0]]
        TextTable(f"ur10-rl train {task} {options}", ["", *(f"seed {seed}" for seed in seeds)], rows).print()


if __name__ == "__main__":
    tyro.cli(main)
