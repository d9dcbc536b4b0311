"""What the perturbations cost, and how long `ur10-rl robustness` takes on MuJoCo."""

import time
from contextlib import closing
from typing import Any

import tyro

from ur10_reach_env import load_policy
from ur10_reach_env.judging.robustness import measure_robustness
from ur10_reach_env.training.recipes import HARDENING


def steps_per_second(task: str, arms: int, steps: int, **perturbations: Any) -> float:
    """Under the shipped policy, whose own time is left out."""
    policy, seconds = load_policy(task), 0.0
    with closing(policy.make_vec(arms, hold=True, **perturbations)) as env:
        observation, _ = env.reset(seed=0)
        for _ in range(steps):
            action, start = policy(observation), time.perf_counter()
            observation, *_ = env.step(action)
            seconds += time.perf_counter() - start
    return arms * steps / seconds


def main(steps: int = 600, episodes: int = 100) -> None:
    for task in ("reach", "catch"):
        for arms in (1, 256):
            plain, hardened = steps_per_second(task, arms, steps), steps_per_second(task, arms, steps, **HARDENING)
            print(f"{task} on {arms} arms: {plain:,.0f} steps/s, and {hardened:,.0f} as perturbed in training")
        start = time.perf_counter()
        measure_robustness(task, "mujoco", episodes)
        print(f"robustness {task}: {time.perf_counter() - start:.1f} s")


if __name__ == "__main__":
    tyro.cli(main)
