"""Throwing balls at a policy, without ROS."""

from pathlib import Path
from typing import Any

from rl_training.evaluation import Table
from ur10_reach_env.catching.settings import CatchSettings
from ur10_reach_env.catching.summary import Summary, summarize
from ur10_reach_env.envs.policy import Policy, load_policy
from ur10_reach_env.judging.evaluation import run_on_arms

_CONDITIONS = {"throws", "sim", "preset", "predictor", "min_samples", "delay", "catch_radius", "action_cycle_rate"}


def evaluate_catching(policy: str | Path = "catch", episodes: int = 1000, seed: int = 0, **overrides: Any) -> Summary:
    """The summary for what `load_policy` takes, with `CatchSettings` in place of the policy's and the throws' own."""
    loaded = load_policy(policy)
    settings = catch_settings(loaded, **overrides)
    return summarize_throws(throw_balls(loaded, settings, episodes, seed), settings, seed)


def require_catcher(policy: Policy) -> None:
    if (task := policy.settings.task) != "catch":
        raise ValueError(f"this policy was trained for '{task}'; to catch, use the policy 'catch' or train that task")


def catch_settings(policy: Policy, **overrides: Any) -> CatchSettings:
    require_catcher(policy)
    return CatchSettings.parse(policy.env_settings(**overrides))


def throw_balls(policy: Policy, settings: CatchSettings, episodes: int, seed: int = 0) -> Table:
    """A row for each distinct throw, with the environment's last `info`. A seed gives the same throws on any arm."""
    return run_on_arms(policy, settings, settings.scenario().distinct(episodes), seed, mode="evaluation")


def summarize_throws(table: Table, settings: CatchSettings, seed: int) -> Summary:
    return summarize(table, seed=seed, **settings.model_dump(mode="json", include=_CONDITIONS))
