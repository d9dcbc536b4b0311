"""Steps a second of the environments, beside PandaReach, PandaPickAndPlace, Reacher-v5 and bare MuJoCo.

After `tools/setup.sh peers`: `python -m benchmarks.environments`.
"""

import os
import subprocess
import time
from collections import defaultdict
from collections.abc import Iterator
from contextlib import closing
from itertools import cycle
from pathlib import Path
from statistics import mean, median
from typing import Any

import gymnasium
import numpy as np
import tyro

from benchmarks.scene import CELL
from benchmarks.timing import PEERS_PYTHON, Clock, calls_per_second
from rl_base.tables import TextTable

REACH, POSE = "ur10_reach_env:UR10Reach-v0", "ur10_reach_env:UR10Pose-v0"
Tasks = dict[str, tuple[str, dict[str, Any]]]
TASKS: Tasks = {
    "reach": (REACH, {}),
    "pose": (POSE, {}),
    "pose, in a cell": (POSE, CELL.model_dump(exclude_defaults=True)),
    "avoid": ("ur10_reach_env:UR10Avoid-v0", {}),
    "cup": ("ur10_reach_env:UR10CupCatch-v0", {}),
}
BESIDE: dict[str, Tasks] = {"PandaReach": TASKS, "PandaPickAndPlace": {"pick": ("ur10_reach_env:UR10Pick-v0", {})}}
"""Ours, by the task of panda-gym's that they are compared with."""
SEED = 9377


def random_actions(env: Any) -> Iterator[np.ndarray]:
    env.reset(seed=SEED)
    env.action_space.seed(SEED)
    return cycle([env.action_space.sample() for _ in range(101)])


def single(env_id: str, seconds: float, clock: Clock, **settings: Any) -> float:
    with closing(gymnasium.make(env_id, **settings)) as env:
        actions = random_actions(env)
        return calls_per_second(lambda: any(env.step(next(actions))[2:4]) and env.reset(), seconds, clock)


def vector(env_id: str, count: int, seconds: float, clock: Clock, **settings: Any) -> float:
    with closing(gymnasium.make_vec(env_id, count, **settings)) as env:
        actions = random_actions(env)
        return count * calls_per_second(lambda: env.step(next(actions)), seconds, clock)


def panda(task: str, python: Path, seconds: float, clock: Clock) -> float:
    """By `single`, in the peers' venv. PyBullet writes lines of its own around ours."""
    speed = f"single('panda_gym:{task}-v3', {seconds}, time.{clock.__name__})"
    code = f"import time; from benchmarks.environments import single; print('<', {speed}, '>')"
    output = subprocess.run([python, "-c", code], capture_output=True, text=True, check=True).stdout
    return float(output.partition("<")[2].partition(">")[0])


def with_physics_share(count: int, seconds: float, clock: Clock) -> tuple[float, float]:
    """The vector environment's speed, and the share of a step's time that the call into mujoco.batch takes."""
    with closing(gymnasium.make_vec(REACH, count)) as env:
        batch, actions, inside = env.unwrapped.episodes.arm._batch, random_actions(env), []  # type: ignore[attr-defined]
        physics = batch.step

        def timed(**options: Any) -> None:
            start = clock()
            physics(**options)
            inside.append(clock() - start)

        batch.step = timed
        whole = calls_per_second(lambda: env.step(next(actions)), seconds, clock)
    return count * whole, whole * mean(inside)


def by_task(peer: str, arms: int, rounds: int, seconds: float, clock: Clock, peers: Path) -> TextTable:
    """The environments take turns, and each is compared with panda-gym's `peer` in the same round."""
    speeds, theirs = defaultdict(list), []
    for _ in range(rounds):
        theirs.append(panda(peer, peers, seconds, clock))
        for name, (env_id, cell) in BESIDE[peer].items():
            speeds[name].append((single(env_id, seconds, clock, **cell), vector(env_id, arms, seconds, clock, **cell)))
    rows = [[peer, f"{median(theirs):,.0f}", "1", "", ""]]
    for name, pairs in speeds.items():
        rows.append([name])
        for ours in np.transpose(pairs):
            rows[-1] += [f"{median(ours):,.0f}", f"{median(ours / theirs):.1f}"]
    return TextTable("Steps a second", ["", "single", f"over {peer}", f"{arms} arms", f"over {peer}"], rows)


def by_count(counts: tuple[int, ...], seconds: float, clock: Clock) -> TextTable:
    rows = []
    for count in counts:
        speed, physics = with_physics_share(count, seconds, clock)
        reacher = f"{vector('Reacher-v5', count, seconds, clock):,.0f}" if count <= 256 else ""
        rows.append([f"{count:,}", f"{speed:,.0f}", f"{physics:.0%}", reacher])
    return TextTable("Steps a second", ["arms", "reach", "physics", "Reacher-v5"], rows)


def main(
    counts: tuple[int, ...] = (1, 6, 20, 100, 3000),
    arms: int = 700,
    rounds: int = 3,
    seconds: float = 1.5,
    cpu: bool = False,
    peers: Path = PEERS_PYTHON,
    beside: tuple[str, ...] = tuple(BESIDE),
) -> None:
    """Steps with random actions, resets included.

    Args:
        counts: Sizes of the vector environments of reach.
        arms: Size of each task's vector environment.
        rounds: Of the comparison with panda-gym. The median counts.
        seconds: Of each timing.
        cpu: Count CPU time on one thread, and not wall time on all cores.
        peers: The Python that has panda-gym.
        beside: Its tasks to compare with. PandaPickAndPlace is for pick, and PandaReach for the others.
    """
    clock = time.process_time if cpu else time.perf_counter
    if cpu:
        os.environ["OMP_NUM_THREADS"] = "1"
    for peer in beside:
        by_task(peer, arms, rounds, seconds, clock, peers).print()
    if counts:
        by_count(counts, seconds, clock).print()


if __name__ == "__main__":
    tyro.cli(main)
