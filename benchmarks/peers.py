"""Time to 99 %: `ur10-rl train` beside stock Stable-Baselines3 and SBX.

After `tools/setup.sh peers`: `python -m benchmarks.peers`.
"""

import math
import os
import signal
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import NamedTuple

import psutil
import tyro

from benchmarks.timing import PEERS_PYTHON, UR10_RL
from benchmarks.training import TARGETS, rates
from rl_base.tables import TextTable

FIRST_TARGETS = {64: 0.07, 256: 0.025}
"""A policy that falls short by so much on so many targets is spared the rest. That hits a good one once in 500."""
AS_OUR_COMMAND = {"OPENBLAS_NUM_THREADS": "1", "MUJOCO_GL": "disable"}
POLL_S = 0.02
PEER = [PEERS_PYTHON, "-m", "benchmarks.peer"]
COMMANDS = {
    "ours": [UR10_RL, "train"],
    "sb3": [*PEER, "sb3"],
    "sbx": [*PEER, "sbx"],
}


class Arrival(NamedTuple):
    seconds: float
    cpu_seconds: float
    steps: int

    def __str__(self) -> str:
        if math.isinf(self.seconds):
            return "never"
        return f"{self.seconds:.1f} s, {self.cpu_seconds:.1f} s of CPU, {self.steps:,} steps"


def is_good(policy: Path, level: float) -> bool:
    return all(rates(policy, count)[0] >= level - slack for count, slack in (FIRST_TARGETS | {TARGETS: 0}).items())


def time_to_level(library: str, task: str, seed: int, level: float, folder: Path) -> Arrival:
    """From the command's start to the first good policy that it saves.

    While a policy is judged, the training stands still, and so does its clock.
    """
    command = [*map(str, COMMANDS[library]), task, "--seed", str(seed), "--out", str(folder)]
    began, judged = time.time(), set[Path]()
    with tempfile.TemporaryFile("w+") as log, subprocess.Popen(command, stdout=log, stderr=log) as training:
        try:
            while training.poll() is None:
                time.sleep(POLL_S)
                for policy in sorted(set(folder.glob("policies/*.npz")) - judged, key=lambda each: int(each.stem)):
                    training.send_signal(signal.SIGSTOP)
                    seconds = time.time() - began
                    if is_good(policy, level):
                        used = psutil.Process(training.pid).cpu_times()
                        return Arrival(seconds, used.user + used.system, int(policy.stem))
                    judged.add(policy)
                    began = time.time() - seconds
                    training.send_signal(signal.SIGCONT)
        finally:
            training.kill()
        if training.returncode:
            log.seek(0)
            sys.exit(f"{log.read()}{library} ended with status {training.returncode}")
    return Arrival(math.inf, math.inf, 0)


def main(
    tasks: tuple[str, ...] = ("reach", "pose"),
    seeds: tuple[int, ...] = (41, 42, 43),
    libraries: tuple[str, ...] = tuple(COMMANDS),
    level: float = 0.99,
) -> None:
    """The libraries take turns. Each has the whole machine, and all the steps of our training if it needs them.

    Args:
        tasks: What to train. Each is judged by its own rule, on 2,000 unseen targets.
        seeds: Of the trainings.
        libraries: Which of them run.
        level: The share of successes that stops the clock.
    """
    os.environ.update(AS_OUR_COMMAND)
    for task in tasks:
        arrivals = {library: list[Arrival]() for library in libraries}
        for seed in seeds:
            for library, row in arrivals.items():
                with tempfile.TemporaryDirectory() as folder:
                    row.append(time_to_level(library, task, seed, level, Path(folder, "run")))
                print(f"{task}, seed {seed}, {library}: {row[-1]}", file=sys.stderr)
        rows = [[library, *map(str, row)] for library, row in arrivals.items()]
        TextTable(f"{task}: time to {level:.1%}", ["", *(f"seed {seed}" for seed in seeds)], rows).print()


if __name__ == "__main__":
    tyro.cli(main)
