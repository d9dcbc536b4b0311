"""One measurement of one TD3, in a process of its own. benchmarks.peers calls it and reads the last line."""

import json
import os
import sys
import time
from typing import Any

BEGAN = time.perf_counter()
LEVELS = (0.97, 0.995)
TABLE_3_5 = {"learning_rate": 3e-4, "batch_size": 128, "gamma": 0.995}
UPDATES = 2000


def td3_of(library: str) -> Any:
    import torch

    if library == "sbx":
        import sbx

        return sbx.TD3
    import stable_baselines3

    torch.set_num_threads(1)
    return stable_baselines3.TD3


def arms(count: int, **settings: Any) -> Any:
    from rl_training.sb3 import SB3VecEnv
    from ur10_reach_env.envs.faces import UR10VectorEnv

    return SB3VecEnv(UR10VectorEnv(count, autoreset_mode="Disabled", **settings))


def updates_per_second(library: str, threads: int = 2, engine: str = "torch") -> float:
    """In rounds of 100, as table 3.5 has them, after a round to warm up. JAX takes all cores, whatever `threads`."""
    os.environ["OMP_NUM_THREADS"] = str(threads)
    import torch

    from rl_training.learners import TD3Settings
    from rl_training.sb3.models import make_model

    env = arms(100, preset="published")
    if library == "ours":
        model = make_model(TD3Settings.parse(TABLE_3_5 | {"engine": engine}), env)
    else:
        rounds = {"learning_starts": 10_000, "train_freq": 1, "gradient_steps": 100}
        model = td3_of(library)("MlpPolicy", env, policy_kwargs={"net_arch": [256, 256]}, **rounds, **TABLE_3_5)
        torch.set_num_threads(threads)
    model.learn(10_100)
    start = time.perf_counter()
    model.learn(UPDATES, reset_num_timesteps=False)
    return UPDATES / (time.perf_counter() - start)


def learning(library: str, seconds: float, seed: int, **settings: Any) -> dict[str, float]:
    """On the default preset's own training episodes. The clock stands still while the policy is judged."""
    import numpy as np
    from stable_baselines3.common.noise import NormalActionNoise

    from benchmarks.training import TARGET_SEED, TARGETS
    from ur10_reach_env.envs.settings import EnvSettings
    from ur10_reach_env.judging.evaluation import play
    from ur10_reach_env.training.recipes import Recipe

    ours = Recipe.resolve({})
    env = arms(settings.pop("num_envs"), **ours.training_env().flat())
    shared = ours.learner.model_dump(include={"gamma", "tau", "buffer_size", "learning_starts", "batch_size"})
    noise = NormalActionNoise(np.zeros(5), np.full(5, 0.2))
    network = {"net_arch": list(ours.learner.net_arch)}
    model = td3_of(library)("MlpPolicy", env, action_noise=noise, seed=seed, policy_kwargs=network, **shared | settings)

    def success(episodes: int) -> float:
        table = play(
            lambda seen: model.predict(seen, deterministic=True)[0], EnvSettings.parse({}), episodes, TARGET_SEED
        )
        return float(table["is_success"].mean())

    result, spent = {"best": 0.0}, time.perf_counter() - BEGAN
    while spent < seconds and str(LEVELS[-1]) not in result:
        start = time.perf_counter()
        while time.perf_counter() - start < 5:
            model.learn(2048, reset_num_timesteps=False)
        spent += time.perf_counter() - start
        rate = success(200)
        rate = success(TARGETS) if rate >= 0.96 else rate
        result = {str(level): spent for level in LEVELS if rate >= level} | result | {"best": max(rate, result["best"])}
    return result


if __name__ == "__main__":
    print(json.dumps(globals()[sys.argv[1]](**json.loads(sys.argv[2]))))
