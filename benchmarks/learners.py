"""Steps a second of a training under way: ours, ours without its second thread, and the peers'.

After `tools/setup.sh sbx`: `python -m benchmarks.learners`.
"""

import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing, contextmanager, nullcontext
from statistics import median
from typing import Any
from unittest.mock import patch

import torch
import tyro

from benchmarks import peer
from rl_base.tables import TextTable
from rl_training.sb3 import SB3VecEnv
from rl_training.sb3.models import make_model
from ur10_reach_env.envs.environments import UR10VectorEnv
from ur10_reach_env.training.recipes import Recipe

TRAININGS: dict[str, tuple[dict[str, Any], int]] = {
    "reach": ({"task": "reach"}, 12_288),
    "pose": ({"task": "pose"}, 36_864),
    "reach, published": ({"task": "reach", "preset": "published", "learning_starts": 200}, 300),
    "reach, published, PPO": ({"task": "reach", "preset": "published", "algo": "ppo", "activation": "tanh"}, 2048),
}
"""Each with the steps of one timing."""
CORES = torch.get_num_threads()


@contextmanager
def threads(count: int) -> Iterator[None]:
    torch.set_num_threads(count)
    yield
    torch.set_num_threads(1)


LEARNERS: dict[str, tuple[str, Callable[[], Any]]] = {
    "ours": ("torch", nullcontext),
    "ours, without the second thread": ("torch", lambda: patch("rl_training.sb3.threads.THREADS", 1)),
    "ours, --engine sbx": ("sbx engine", nullcontext),
    "Stable-Baselines3": ("sb3", lambda: threads(CORES)),
    "Stable-Baselines3, one thread": ("sb3", nullcontext),
    "SBX": ("sbx", nullcontext),
}


def model_of(kind: str, recipe: Recipe, stack: ExitStack) -> Any:
    """None where that kind does not have the algorithm."""
    env = UR10VectorEnv(recipe.learner.num_envs, autoreset_mode="Disabled", **recipe.training_env().flat())
    stack.enter_context(closing(env))
    if kind == "torch":
        return make_model(recipe.learner, SB3VecEnv(env))
    if kind == "sbx engine":
        is_td3 = recipe.procedure.algo == "td3"
        return make_model(recipe.learner.replace(engine="sbx"), SB3VecEnv(env)) if is_td3 else None
    return peer.make_model(kind, recipe, env)


def speeds(settings: dict[str, Any], steps: int, rounds: int, clock: Callable[[], float]) -> list[str]:
    """The learners take turns, after a round in which they warm up."""
    recipe, rates = Recipe.resolve(settings), {name: list[float]() for name in LEARNERS}
    with ExitStack() as stack:
        models = {name: model_of(kind, recipe, stack) for name, (kind, _) in LEARNERS.items()}
        for _ in range(rounds + 1):
            for name in filter(models.get, LEARNERS):
                with LEARNERS[name][1]():
                    start = clock()
                    models[name].learn(steps, log_interval=None, reset_num_timesteps=False)
                    rates[name].append(steps / (clock() - start))
    return [f"{median(each[1:]):,.0f}" if each else "" for each in rates.values()]


def main(trainings: tuple[str, ...] = tuple(TRAININGS), rounds: int = 5, cpu_time: bool = False) -> None:
    """Times rollouts and updates, without start-up, evaluations and saving.

    Args:
        trainings: Whose settings to time.
        rounds: The median counts.
        cpu_time: In place of the wall clock. Other work on the machine changes it little.
    """
    clock = time.process_time if cpu_time else time.perf_counter
    columns = [speeds(*TRAININGS[name], rounds, clock) for name in trainings]
    TextTable("Steps a second", ["", *trainings], [list(row) for row in zip(LEARNERS, *columns, strict=True)]).print()


if __name__ == "__main__":
    tyro.cli(main)
