"""Judging a policy by the metrics of Pereira's section 3.3.5."""

from collections.abc import Callable
from contextlib import closing
from pathlib import Path
from typing import Any

import numpy as np

from rl_training.evaluation import Table, run_episodes
from rl_training.statistics import clopper_pearson
from ur10_reach_env.envs.faces import UR10VectorEnv
from ur10_reach_env.envs.policy import load_policy
from ur10_reach_env.envs.settings import EnvSettings
from ur10_reach_env.robots.ur10 import MOVING

FORMAT = 1
UNSEEN_SEED = 2**31
"""Evaluations add this to their seed, and a training's seed lies below it: the two never meet the same targets."""
OUTCOMES = ("success", "collision", "timeout")


def evaluate_policy(policy: str | Path, episodes: int = 1000, seed: int = 0, **overrides: Any) -> dict[str, Any]:
    """The summary for what `load_policy` takes, or for "random", with `EnvSettings` in place of the policy's own."""
    act: Callable[[Any], Any]
    if policy == "random":
        rng = np.random.default_rng(abs(seed))
        act, values = lambda observation: rng.uniform(-1, 1, (len(observation), MOVING)), overrides
    else:
        act = load_policy(policy)
        values = act.env_settings(**overrides)
    settings = EnvSettings.parse(values)
    return summarize(play(act, settings, episodes, seed), settings)


def play(act: Callable[[Any], Any], settings: EnvSettings, episodes: int, seed: int = 0) -> Table:
    """A row for each episode. A seed gives the same targets on any kind and number of arms."""
    return run_on_arms(act, settings, episodes, seed, seed_offset=UNSEEN_SEED)


def run_on_arms(
    act: Callable[[Any], Any], settings: EnvSettings, episodes: int, seed: int, seed_offset: int = 0, **options: Any
) -> Table:
    """On as many arms as suit their kind. `options` go to the environment."""
    if seed < 0:
        raise ValueError(f"seed must not be negative, but is {seed}")
    arms = min(max(episodes, 1), settings.parallel_arms)
    with closing(UR10VectorEnv(arms, autoreset_mode="Disabled", **options, **dict(settings))) as env:
        return run_episodes(env, act, episodes, seed_offset + seed)


def outcomes(table: Table) -> dict[str, np.ndarray]:
    success, collision = table["is_success"], table["collision"]
    return dict(zip(OUTCOMES, (success, collision, ~(success | collision)), strict=True))


def summarize(table: Table, settings: EnvSettings) -> dict[str, Any]:
    """JSON values. A mean over no episodes is None."""
    masks, episodes = outcomes(table), len(table["steps"])
    measures = {
        "return": table["return"],
        "steps": table["steps"],
        "final_distance": table["distance"],
        "elapsed_time": table["steps"] / settings.action_cycle_rate,
    }
    groups = {"all": np.ones(episodes, dtype=bool), **masks, "failure": ~masks["success"]}
    by_outcome = {name: _describe(measures, mask) for name, mask in groups.items()}
    summary: dict[str, Any] = {"format": FORMAT, "episodes": episodes}
    summary |= settings.model_dump(mode="json", include={"task", "preset", "sim", "threshold"})
    summary["hold"] = settings.held
    for name, mask in masks.items():
        summary |= {f"{name}_rate": float(mask.mean()), f"{name}_ci": clopper_pearson(int(mask.sum()), episodes)}
    return summary | {
        "mean_return": by_outcome["all"]["mean_return"],
        "mean_steps": by_outcome["success"]["mean_steps"],
        "mean_final_distance": by_outcome["all"]["mean_final_distance"],
        "median_final_distance": float(np.median(table["distance"])),
        "by_outcome": by_outcome,
    }


def _describe(measures: Table, mask: np.ndarray) -> dict[str, float | None]:
    figures = {
        f"{statistic.__name__}_{name}": float(statistic(values[mask])) if mask.any() else None
        for name, values in measures.items()
        for statistic in (np.mean, np.std)
    }
    return {"episodes": int(mask.sum()), **figures}
