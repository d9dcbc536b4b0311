"""Running a policy for a number of episodes, on any vector environment."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from gymnasium.vector import VectorEnv

MAX_EPISODES = 10_000_000
MAX_DROPS_IN_A_ROW = 10

Table = dict[str, np.ndarray]


def run_episodes(
    env: VectorEnv, act: Callable[[Any], Any], episodes: int, seed: int, skipped: int = 0, summed: Sequence[str] = ()
) -> Table:
    """A row for each episode, in the order of their starts: its `return`, its `steps` and its last `info`.

    The environment's autoreset must be disabled. The first episodes to start count, not the first to end, which would
    favour short ones. One whose info says `dropped` is replaced by a later one. So many as are `skipped` come before
    those that count. The entries of `info` that are `summed` are added up over the episode, as the reward is.
    """
    if not 1 <= episodes <= MAX_EPISODES:
        raise ValueError(f"episodes must be between 1 and {MAX_EPISODES:,}, not {episodes}")
    observation, _ = env.reset(seed=seed)
    number = np.arange(env.num_envs) - skipped
    started, wanted, drops = env.num_envs - skipped, episodes, 0
    sums, steps = np.zeros((1 + len(summed), env.num_envs)), np.zeros(env.num_envs, dtype=int)
    parts: list[Table] = []
    while True:
        observation, reward, terminated, truncated, info = env.step(act(observation))
        sums += [reward, *(info[key] for key in summed)]
        steps += 1
        ended = terminated | truncated
        if not ended.any():
            continue
        kept = ended & ~info.get("dropped", np.False_)
        drops = 0 if kept.any() else drops + 1
        if drops > MAX_DROPS_IN_A_ROW:
            raise ConnectionError(f"the simulator failed in {drops} episodes in a row")
        wanted += (ended & ~kept & (number >= 0)).sum()
        kept &= number >= 0
        columns = {"number": number, "steps": steps} | info | dict(zip(["return", *summed], sums, strict=True))
        parts.append(
            {key: value[kept] for key, value in columns.items() if key[0] != "_" and not isinstance(value, dict)}
        )
        number[ended] = started + np.arange(ended.sum())
        started += ended.sum()
        if number.min() >= wanted:
            break
        sums[:, ended] = steps[ended] = 0
        observation, _ = env.reset(options={"reset_mask": ended})
    table = {key: np.concatenate([part[key] for part in parts]) for key in parts[0]}
    order = np.argsort(table.pop("number"))[:episodes]
    return {key: column[order] for key, column in table.items()}
