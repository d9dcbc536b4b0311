"""Steps a second of the environments, beside PandaReach, Reacher-v5 and bare MuJoCo.

After `tools/setup.sh peers`: `python -m benchmarks.environments`.
"""

import os
import subprocess
import time
from collections import defaultdict
from collections.abc import Callable
from contextlib import closing
from pathlib import Path
from statistics import median
from typing import Any

import gymnasium
import numpy as np
import tyro

from benchmarks.process import PEERS_PYTHON
from benchmarks.scene import CELLS
from rl_base.tables import TextTable

PANDA = "panda_gym:PandaReach-v3"
REACH, POSE = "ur10_reach_env:UR10Reach-v0", "ur10_reach_env:UR10Pose-v0"
TASKS: dict[str, tuple[str, dict[str, Any]]] = {
    "reach": (REACH, {}),
    "pose": (POSE, {}),
    "pose, in a cell": (POSE, CELLS["UR10e, tool, boxes"].model_dump(exclude_defaults=True)),
    "avoid": ("ur10_reach_env:UR10Avoid-v0", {}),
    "cup": ("ur10_reach_env:UR10CupCatch-v0", {}),
}
SEED = 9377
MAX_GAZEBO_SERVERS = 16

Clock = Callable[[], float]


def calls_per_second(step: Callable[[int], object], seconds: float, clock: Clock) -> float:
    """After a first call, in which an environment may still get ready."""
    step(0)
    start, calls = clock(), 0
    while (elapsed := clock() - start) < seconds:
        calls += 1
        step(calls)
    return calls / elapsed


def random_actions(env: Any) -> list[np.ndarray]:
    env.reset(seed=SEED)
    env.action_space.seed(SEED)
    return [env.action_space.sample() for _ in range(101)]


def single(env_id: str, seconds: float, clock: Clock, **settings: Any) -> float:
    with closing(gymnasium.make(env_id, **settings)) as env:
        actions = random_actions(env)
        return calls_per_second(lambda i: any(env.step(actions[i % 101])[2:4]) and env.reset(), seconds, clock)


def vector(env_id: str, count: int, seconds: float, clock: Clock, **settings: Any) -> float:
    with closing(gymnasium.make_vec(env_id, count, **settings)) as env:
        actions = random_actions(env)
        return count * calls_per_second(lambda i: env.step(actions[i % 101]), seconds, clock)


def panda(python: Path, seconds: float, clock: Clock) -> float:
    """By `single`, in the peers' venv. PyBullet writes lines of its own around ours."""
    speed = f"single({PANDA!r}, {seconds}, time.{clock.__name__})"
    code = f"import time; from benchmarks.environments import single; print('<', {speed}, '>')"
    output = subprocess.run([python, "-c", code], capture_output=True, text=True, check=True).stdout
    return float(output.partition("<")[2].partition(">")[0])


def with_bare_share(count: int, seconds: float, clock: Clock) -> tuple[float, float]:
    """The vector environment's speed, and that of the calls into mujoco.batch alone during the same steps."""
    with closing(gymnasium.make_vec(REACH, count)) as env:
        batch, actions, inside = env.unwrapped.episodes.arm._batch, random_actions(env), []  # type: ignore[attr-defined]
        physics = batch.step

        def timed(**options: Any) -> None:
            start = clock()
            physics(**options)
            inside.append(clock() - start)

        batch.step = timed
        whole = calls_per_second(lambda i: env.step(actions[i % 101]), seconds, clock)
    return count * whole, count * len(inside) / sum(inside)


def by_task(arms: int, rounds: int, seconds: float, clock: Clock, peers: Path) -> TextTable:
    """The environments take turns, and each is compared with PandaReach in the same round."""
    speeds, theirs = defaultdict(list), []
    for _ in range(rounds):
        theirs.append(panda(peers, seconds, clock))
        for name, (env_id, cell) in TASKS.items():
            speeds[name].append((single(env_id, seconds, clock, **cell), vector(env_id, arms, seconds, clock, **cell)))
    rows = [["PandaReach", f"{median(theirs):,.0f}", "1", "", ""]]
    for name, pairs in speeds.items():
        rows.append([name])
        for ours in np.transpose(pairs):
            rows[-1] += [f"{median(ours):,.0f}", f"{median(ours / theirs):.1f}"]
    return TextTable("Steps a second", ["", "single", "PandaReaches", f"{arms} arms", "PandaReaches"], rows)


def by_count(counts: tuple[int, ...], seconds: float, clock: Clock, gazebo: bool) -> TextTable:
    on_gazebo = f"{single(REACH, seconds, clock, sim='gazebo'):,.0f}" if gazebo else ""
    ours, reacher = (f"{single(env_id, seconds, clock):,.0f}" for env_id in (REACH, "Reacher-v5"))
    rows = [["single", ours, "", "", on_gazebo, reacher]]
    for count in counts:
        whole, bare = with_bare_share(count, seconds, clock)
        served = gazebo and count <= MAX_GAZEBO_SERVERS
        on_gazebo = f"{vector(REACH, count, seconds, clock, sim='gazebo'):,.0f}" if served else ""
        reacher = f"{vector('Reacher-v5', count, seconds, clock):,.0f}" if count <= 256 else ""
        rows.append([f"{count:,}", f"{whole:,.0f}", f"{bare:,.0f}", f"{whole / bare:.0%}", on_gazebo, reacher])
    return TextTable("reach: steps a second", ["arms", "MuJoCo", "bare batch", "share", "Gazebo", "Reacher-v5"], rows)


def main(
    counts: tuple[int, ...] = (1, 6, 20, 100, 3000),
    arms: int = 700,
    rounds: int = 3,
    seconds: float = 1.5,
    gazebo: bool = True,
    cpu: bool = False,
    peers: Path = PEERS_PYTHON,
) -> None:
    """Steps with random actions, resets included.

    Args:
        counts: Sizes of the vector environments of reach. Gazebo, which takes a server for each arm, goes up to 16.
        arms: Size of each task's vector environment.
        rounds: Of the comparison with PandaReach. The median counts.
        seconds: Of each timing.
        gazebo: Include Gazebo.
        cpu: Count CPU time on one thread, and not wall time on all cores. That leaves Gazebo out.
        peers: The Python that has panda-gym.
    """
    clock = time.process_time if cpu else time.perf_counter
    if cpu:
        os.environ["OMP_NUM_THREADS"] = "1"
    by_task(arms, rounds, seconds, clock, peers).print()
    if counts:
        by_count(counts, seconds, clock, gazebo and not cpu).print()


if __name__ == "__main__":
    tyro.cli(main)
