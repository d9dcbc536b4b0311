"""Steps a second of the environments, beside Reacher-v5 and bare MuJoCo: `python -m benchmarks.environments`."""

import time
from collections.abc import Callable
from contextlib import closing
from typing import Any

import gymnasium
import numpy as np
import tyro

from rl_base.tables import TextTable

REACH = "ur10_reach_env:UR10Reach-v0"
SEED = 9377
MAX_GAZEBO_SERVERS = 16


def calls_per_second(step: Callable[[int], object], seconds: float) -> float:
    start, calls = time.perf_counter(), 0
    while (elapsed := time.perf_counter() - start) < seconds:
        step(calls)
        calls += 1
    return calls / elapsed


def random_actions(env: Any) -> list[np.ndarray]:
    env.reset(seed=SEED)
    env.action_space.seed(SEED)
    return [env.action_space.sample() for _ in range(101)]


def single(env_id: str, seconds: float, **settings: Any) -> float:
    with closing(gymnasium.make(env_id, **settings)) as env:
        actions = random_actions(env)
        return calls_per_second(lambda i: any(env.step(actions[i % len(actions)])[2:4]) and env.reset(), seconds)


def vector(env_id: str, count: int, seconds: float, **settings: Any) -> float:
    with closing(gymnasium.make_vec(env_id, count, **settings)) as env:
        actions = random_actions(env)
        return count * calls_per_second(lambda i: env.step(actions[i % len(actions)]), seconds)


def with_bare_share(count: int, seconds: float) -> tuple[float, float]:
    """The vector environment's speed, and that of the calls into mujoco.batch alone during the same steps."""
    with closing(gymnasium.make_vec(REACH, count)) as env:
        batch, actions, inside = env.unwrapped.episodes.arm._batch, random_actions(env), []  # type: ignore[attr-defined]
        physics = batch.step

        def timed(**options: Any) -> None:
            start = time.perf_counter()
            physics(**options)
            inside.append(time.perf_counter() - start)

        batch.step = timed
        whole = calls_per_second(lambda i: env.step(actions[i % len(actions)]), seconds)
    return count * whole, count * len(inside) / sum(inside)


def main(counts: tuple[int, ...] = (1, 16, 256, 4096), seconds: float = 1.5, gazebo: bool = True) -> None:
    """Steps with random actions, resets included.

    Args:
        counts: Sizes of the vector environments. Gazebo, which takes a server for each arm, goes up to 16.
        seconds: Of each timing.
        gazebo: Include Gazebo.
    """
    on_gazebo = f"{single(REACH, seconds, sim='gazebo'):,.0f}" if gazebo else ""
    rows = [["single", f"{single(REACH, seconds):,.0f}", "", "", on_gazebo, f"{single('Reacher-v5', seconds):,.0f}"]]
    for count in counts:
        ours, bare = with_bare_share(count, seconds)
        on_gazebo = (
            f"{vector(REACH, count, seconds, sim='gazebo'):,.0f}" if gazebo and count <= MAX_GAZEBO_SERVERS else ""
        )
        reacher = f"{vector('Reacher-v5', count, seconds):,.0f}" if count <= 256 else ""
        rows.append([f"{count:,}", f"{ours:,.0f}", f"{bare:,.0f}", f"{ours / bare:.0%}", on_gazebo, reacher])
    TextTable("reach: steps a second", ["arms", "MuJoCo", "bare batch", "share", "Gazebo", "Reacher-v5"], rows).print()


if __name__ == "__main__":
    tyro.cli(main)
