"""Rewards, and the parts of one's own. Each takes a `Step` and gives a number for each arm."""

import pkgutil
from collections.abc import Callable
from functools import partial

import numpy as np

from rl_base.settings import unknown
from ur10_reach_env.mdp import published
from ur10_reach_env.mdp.observations import CLOSE_M, FINEST_M
from ur10_reach_env.mdp.settings import WITHOUT_THRESHOLD, TaskSettings
from ur10_reach_env.mdp.situation import METRES_PER_RADIAN, Situation, Step
from ur10_reach_env.robots.joints import Array

Reward = Callable[[Step], Array]

GAIN_PER_METRE = 2
FINEST_GAIN_M = 0.003
"""Halving the distance pays alike down to about here."""
COLLISION_COST = 5
FOLLOWING_PAY_PER_RAD = 4
"""For the time in which the base could turn by 1 rad, so that it weighs the same against the gain at any speed."""
UNREST_COST = 0.003
BOX_MARGIN_M = 0.02
CROWDING_COST_PER_METRE_SECOND = 50
CROWDING_FADES_M = 0.2
CRASH_COST = 5
"""Among boxes a collision costs this much more, so that the arm stops short of a target that it cannot get to."""


def gain(before: Array, after: Array) -> Array:
    """Pays for the metres by which a length shrank, and for the share of it, which still slopes at a millimetre."""
    return GAIN_PER_METRE * (before - after) + np.log((before + FINEST_GAIN_M) / (after + FINEST_GAIN_M))


def progress(step: Step) -> Array:
    """The gain in the straight distance, and in the angle where that matters, less the cost of a collision."""
    size = step.after.plant.size
    before, after = (now.distance / size + METRES_PER_RADIAN * now.angle for now in (step.before, step.after))
    return gain(before, after) - COLLISION_COST * step.after.collision


def approach(step: Step) -> Array:
    """Like `progress`, but along the way that the joints' ranges leave open, and with a margin to the boxes."""
    return nearing(step) - COLLISION_COST * step.after.collision - crowding(step) - unrest(step) + following(step)


def nearing(step: Step) -> Array:
    size = step.after.plant.size
    return gain(step.before.remaining / size, step.after.remaining / size)


def following(step: Step) -> Array:
    """Pays for staying close to a target that moves."""
    now = step.after
    if now.goal.velocity is None:
        return np.zeros(len(step.success))
    closeness = CLOSE_M / (CLOSE_M + now.remaining)
    return (
        FOLLOWING_PAY_PER_RAD
        * now.plant.limits.speed[0]
        * now.plant.limits.period
        * closeness
        * now.goal.velocity.any(axis=1)
    )


def unrest(step: Step) -> Array:
    """The cost of changing the joints' speeds, in proportion to those that are allowed."""
    plant = step.after.plant
    change = (step.after.arm.reference.velocity - step.before.arm.reference.velocity)[:, : plant.joints]
    return UNREST_COST * np.square(
        np.minimum(np.abs(change) / plant.allowed_speed(step.before.scale + FINEST_M), 2)
    ).sum(axis=1)


def crowding(step: Step) -> Array:
    """The cost of coming near a box. It fades toward the target, which may itself lie near one."""
    now = step.after
    if not now.plant.scene.obstacles:
        return np.zeros(len(step.success))
    return intrusion(now, BOX_MARGIN_M - now.near_gaps.size.min(axis=(0, 1))) + CRASH_COST * now.collision


def intrusion(now: Situation, depth: Array) -> Array:
    """The cost of a cycle at (n,) depths inside a margin."""
    fade = np.minimum(now.remaining / (CROWDING_FADES_M * now.plant.size), 1)
    return CROWDING_COST_PER_METRE_SECOND * now.plant.limits.period * np.maximum(depth, 0) * fade


def named_reward(settings: TaskSettings) -> Reward | None:
    """The one that the settings put in place of the task's, if any."""
    name, log, joint = settings.reward, settings.log_coefficient, settings.joint_penalty
    if not isinstance(name, str):
        return name
    if ":" in name:
        try:
            return pkgutil.resolve_name(name)
        except (ImportError, AttributeError) as error:
            raise ValueError(f"cannot import the reward '{name}' ({error}); is its module on PYTHONPATH?") from None
    rewards: dict[str, Reward] = {
        "approach": approach,
        "progress": progress,
        "normal": published.reward,
        "joint": partial(published.reward, joint=joint),
        "log": partial(published.reward, log=log),
        WITHOUT_THRESHOLD: partial(published.reward, log=log, bonus=0),
        "joint-log": partial(published.reward, log=log, joint=joint),
    }
    if name not in rewards:
        raise unknown("reward", name, rewards)
    return rewards[name]


def is_own(reward: object) -> bool:
    """Whether a `reward` setting is the user's code."""
    return ":" in reward if isinstance(reward, str) else reward is not None
