"""Processor time of an update of TD3 and SAC, ours beside the stock one, on one thread: python -m benchmarks.updates"""

import os
import time
from typing import Any

os.environ["OMP_NUM_THREADS"] = "1"  # Before torch loads.

import gymnasium
import stable_baselines3

from rl_base.tables import TextTable
from rl_training.learners import LEARNERS
from rl_training.sb3 import SB3VecEnv
from rl_training.sb3.models import make_model

NET_ARCH, BATCH_SIZE = [128, 128], 256
ROUNDS, UPDATES = 5, 100


def milliseconds(algo: str, policy_delay: int) -> list[float]:
    """The best of some rounds, taken in turns."""
    env = SB3VecEnv(gymnasium.make_vec("ur10_reach_env:UR10Reach-v0", 64, autoreset_mode="Disabled"))
    shared = {"buffer_size": 4096, "learning_starts": 4096}
    ours = make_model(LEARNERS[algo].parse(shared | {"net_arch": NET_ARCH, "policy_delay": policy_delay}), env)
    stock = getattr(stable_baselines3, algo.upper())("MlpPolicy", env, policy_kwargs={"net_arch": NET_ARCH}, **shared)
    models: list[Any] = [ours.learn(2048), stock.learn(2048)]
    best = [float("inf")] * 2
    for _ in range(ROUNDS):
        for index, model in enumerate(models):
            start = time.process_time()
            model.train(UPDATES, BATCH_SIZE)
            best[index] = min(best[index], 1000 * (time.process_time() - start) / UPDATES)
    env.close()
    return best


if __name__ == "__main__":
    times = {algo: milliseconds(algo, stock_delay) for algo, stock_delay in (("td3", 2), ("sac", 1))}
    rows = [[algo, f"{ours:.2f}", f"{stock:.2f}", f"{stock / ours:.1f}"] for algo, (ours, stock) in times.items()]
    TextTable(f"ms an update, layers {NET_ARCH}, batch {BATCH_SIZE}", ["", "ours", "stock", "ratio"], rows).print()
