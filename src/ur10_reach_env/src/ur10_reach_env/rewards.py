"""Our reward, and Pereira's five (equations 3.6, 4.1 and 4.2)."""

import pkgutil
from collections.abc import Callable
from functools import partial

import numpy as np

from rl_base.settings import unknown
from ur10_reach_env.envs.settings import WITHOUT_THRESHOLD, TaskSettings
from ur10_reach_env.presets.published import normalized
from ur10_reach_env.robots.ur10 import Array
from ur10_reach_env.situation import Step

Reward = Callable[[Step], Array]

PROGRESS_PER_METRE = 2
PROGRESS_FLOOR = 0.003
"""Halving the distance pays alike down to about here, in m."""
PROGRESS_COLLISION_COST = 5

PUBLISHED_SUCCESS_BONUS = 100
PUBLISHED_COLLISION_COST = 400
PUBLISHED_LOG_OFFSET = 0.1


def progress(step: Step) -> Array:
    """Pays for the distance gained, and for the share of it that is gained, which still slopes at a millimetre."""
    before, after = step.before.distance, step.after.distance
    gain = PROGRESS_PER_METRE * (before - after) + np.log((before + PROGRESS_FLOOR) / (after + PROGRESS_FLOOR))
    return gain - PROGRESS_COLLISION_COST * step.after.arm.collision


def published(step: Step, log: float = 0, joint: float = 0, bonus: float = PUBLISHED_SUCCESS_BONUS) -> Array:
    distance = step.after.distance
    # Equation 4.2 prints "+ 1", but its text has the reward turn positive at 1/e - 0.1 m, which takes "- 1".
    reward = -log * np.log(distance + PUBLISHED_LOG_OFFSET) - 1 if log else -distance
    if joint:
        reward -= joint * np.abs(normalized(step.after.arm.position) - step.action).sum(axis=1)
    return reward + bonus * step.success - PUBLISHED_COLLISION_COST * step.after.arm.collision


def make_reward(settings: TaskSettings) -> Reward:
    name, log, joint = settings.reward, settings.log_coefficient, settings.joint_penalty
    if not isinstance(name, str):
        return partial(_checked, name)
    if ":" in name:
        try:
            return partial(_checked, pkgutil.resolve_name(name))
        except (ImportError, AttributeError) as error:
            raise ValueError(f"cannot import the reward '{name}' ({error}); is its module on PYTHONPATH?") from None
    rewards: dict[str, Reward] = {
        "progress": progress,
        "normal": published,
        "joint": partial(published, joint=joint),
        "log": partial(published, log=log),
        WITHOUT_THRESHOLD: partial(published, log=log, bonus=0),
        "joint-log": partial(published, log=log, joint=joint),
    }
    if name not in rewards:
        raise unknown("reward", name, rewards)
    return rewards[name]


def is_own(reward: object) -> bool:
    """Whether a `reward` setting is the user's code."""
    return not isinstance(reward, str) or ":" in reward


def _checked(reward: Reward, step: Step) -> Array:
    values = np.array(reward(step), dtype=float)
    if values.shape != step.success.shape or not np.isfinite(values).all():
        raise ValueError(f"a reward must give one finite number for each of the {len(step.success)} arms, not {values}")
    return values
