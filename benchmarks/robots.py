"""`ur10-rl train reach` on each model: `python -m benchmarks.robots`."""

import tempfile
from pathlib import Path
from typing import Any

import tyro

from benchmarks.timing import UR10_RL, run
from benchmarks.training import rates
from rl_base.tables import TextTable
from ur10_reach_env.robots.model import ROBOTS

ON_GAZEBO = ("ur3e", "ur5e", "ur10e", "ur20")
HELD: dict[str, Any] = {"hold": True, "threshold": 0.01}
BOTH = {**HELD, "episodes": 200, "max_steps": 150}


def measure(robot: str, seed: int, folder: Path) -> list[str]:
    cost = run(UR10_RL, "train", "reach", "--robot", robot, "--seed", seed, "--out", folder)
    success, collision = rates(folder, 1000, **HELD)
    both = [rates(folder, sim=sim, **BOTH)[0] for sim in ("mujoco", "gazebo") if robot in ON_GAZEBO]
    compared = " and ".join(f"{rate:.1%}" for rate in both)
    return [robot, f"{cost.seconds:.0f} s", f"{cost.cpu_seconds:.0f} s", f"{success:.1%}", f"{collision:.1%}", compared]


def main(robots: tuple[str, ...] = tuple(ROBOTS), seed: int = 11, keep: Path | None = None) -> None:
    """Trains each, and judges it on 1,000 unseen targets: within 0.01 m, held.

    Args:
        robots: The models.
        seed: Of the trainings.
        keep: A folder to leave the runs in.
    """
    with tempfile.TemporaryDirectory() as scratch:
        rows = [measure(robot, seed, Path(keep or scratch, f"reach-{robot}")) for robot in robots]
    header = ["robot", "whole command", "CPU", "success", "collisions", "200 targets of 12 s, MuJoCo and Gazebo"]
    TextTable("ur10-rl train reach --robot ...", header, rows).print()


if __name__ == "__main__":
    tyro.cli(main)
