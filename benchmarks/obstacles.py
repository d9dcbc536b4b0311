"""A policy beside `ik`, mink and OMPL, on the same problems and at the same limits.

After `tools/setup.sh peers`: `.venv/peers/bin/python -m benchmarks.obstacles avoid runs/my-cell`.
"""

import time
from collections.abc import Callable
from contextlib import closing
from functools import partial

import numpy as np
import tyro

from benchmarks.classical import NOT_FRESH, Mink, Ompl
from rl_base.tables import TextTable
from ur10_reach_env.envs.episodes import Episodes
from ur10_reach_env.envs.policy import Policy, load_policy
from ur10_reach_env.envs.settings import EnvSettings
from ur10_reach_env.judging.baselines import StraightMove
from ur10_reach_env.mdp.reachability import CLEARANCE_M, nearest_free
from ur10_reach_env.mdp.situation import Situation
from ur10_reach_env.mdp.task import UNSEEN_SEED
from ur10_reach_env.robots.joints import Array

Controller = Callable[[Situation], Array]
"""From one arm's situation to its six joint speeds."""


def ours(policy: Policy, episodes: Episodes) -> Controller:
    return lambda now: (policy(episodes.interface.observe(now)).clip(-1, 1) * now.plant.allowed_speed(now.scale))[0]


def ik(episodes: Episodes) -> Controller:
    move = StraightMove()
    return lambda now: move.velocity(now, NOT_FRESH)[0]


def starts(settings: EnvSettings, count: int, seed: int) -> Array:
    """Every other one is the start pose. The others are on a target, in the free pose that is nearest to that."""
    task = settings.make_task(count)
    task.seed(np.random.default_rng([UNSEEN_SEED, seed]))
    task.resample(np.arange(count), {})
    joints = np.tile(task.start_pose, (count, 1))
    joints[1::2] = nearest_free(task.plant, task.drawn["target"], task.drawn["rotation"], joints, CLEARANCE_M)[1::2]
    return joints


def race(settings: EnvSettings, make: Callable[[Episodes], Controller], count: int, seed: int) -> list[str]:
    """Where nothing moves, an episode is won when the arm gets to its target."""
    episodes, moving = Episodes(settings, count), settings.name == "avoid"
    limits, cycles = episodes.task.plant.limits, []
    running, arrival, hit = np.ones(count, dtype=bool), np.full(count, np.nan), np.zeros(count, dtype=bool)
    with closing(episodes.arm):
        episodes.draw_from(np.random.default_rng(UNSEEN_SEED + seed))
        episodes.reset(np.arange(count), {"joints": starts(settings, count, seed)})
        controllers, success = [make(episodes) for _ in range(count)], hit.copy()
        for step in range(1, settings.task.max_steps + 1):
            speeds = np.zeros((count, 6))
            for arm in np.flatnonzero(running):
                now, began = episodes.measured.rows(np.array([arm])), time.process_time()
                speeds[arm] = controllers[arm](now)
                cycles.append(time.process_time() - began)
            episodes.step(np.clip(speeds / limits.speed, -1, 1))
            hit |= running & episodes.now.collision
            success = np.where(running, episodes.task.success(episodes.now), success) & ~hit
            arrival[success & np.isnan(arrival)] = step * limits.period
            if not (running := running & ~hit & (moving | ~success)).any():
                break
    milliseconds = [*np.percentile(cycles, (50, 99, 100)), np.sum(cycles) / count]
    seconds = f"{np.median(arrival[success]):.2f}" if success.any() else "-"
    return [f"{success.mean():.1%}", f"{hit.mean():.1%}", seconds, *(f"{each * 1000:.2f}" for each in milliseconds)]


def main(policies: tuple[str, ...] = ("avoid",), /, episodes: int = 200, seed: int = 0) -> None:
    """Prints a table for each policy, in its own cell.

    Args:
        policies: For pose or avoid: run folders, policy files or shipped names.
        episodes: How many problems each controller gets.
        seed: Of the problems.
    """
    for name in policies:
        policy = load_policy(name)
        settings = policy.trained.replace(action="velocities")
        makers: dict[str, Callable[[Episodes], Controller]] = {
            "ours": partial(ours, policy),
            "ik": ik,
            "mink": lambda each: Mink(each.task.plant),
            "OMPL": lambda each: Ompl(each.task.plant),
        }
        rows = [[label, *race(settings, make, episodes, seed)] for label, make in makers.items()]
        columns = ["", "success", "contact", "to arrive, s", "CPU ms a cycle", "99 %", "longest", "CPU ms an episode"]
        TextTable(name, columns, rows).print()


if __name__ == "__main__":
    tyro.cli(main)
