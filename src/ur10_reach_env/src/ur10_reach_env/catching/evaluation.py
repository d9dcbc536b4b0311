"""Throwing balls at a policy, without ROS."""

from pathlib import Path
from typing import Any

from rl_training.evaluation import Table
from ur10_reach_env.catching.summary import Summary, summarize, summarize_cup
from ur10_reach_env.envs.policy import Policy, load_policy
from ur10_reach_env.envs.settings import EnvSettings
from ur10_reach_env.judging.evaluation import how_trained, play

_CONDITIONS = ("throws", "sim", "preset", "predictor", "min_samples", "catch_radius", "action_cycle_rate")
_SUMMARIES = {"catch": summarize, "cup": summarize_cup}


def evaluate_catching(policy: str | Path = "catch", episodes: int = 1000, seed: int = 0, **overrides: Any) -> Summary:
    """The summary for what `load_policy` takes, with these settings in place of the policy's and the throws' own."""
    loaded = load_policy(policy, robot=overrides.get("robot"))
    settings = catch_settings(loaded, **overrides)
    return summarize_throws(play(loaded, settings, episodes, seed), loaded, settings, seed)


def require_catcher(policy: Policy) -> None:
    if (task := policy.trained.name) not in _SUMMARIES:
        raise ValueError(
            f"this policy was trained for '{task}'; to catch, use the policy 'catch' or 'cup', or train one"
        )


def catch_settings(policy: Policy, **overrides: Any) -> EnvSettings:
    require_catcher(policy)
    return EnvSettings.parse(policy.env_settings(mode="evaluation", **overrides))


def summarize_throws(table: Table, policy: Policy, settings: EnvSettings, seed: int) -> Summary:
    values = settings.flat()
    conditions = {key: values[key] for key in _CONDITIONS if key in values}
    conditions |= {"task": settings.name, "delay": list(settings.perturbations.delay)}
    if ball := settings.scene.ball:
        conditions["restitution"] = ball.restitution
    return _SUMMARIES[settings.name](
        table, seed=seed, **conditions, robot=settings.cell.robot, trained=how_trained(policy)
    )
