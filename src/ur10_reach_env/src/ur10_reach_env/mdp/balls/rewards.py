"""The terms of the cup's reward, which read the memory of `meeting`."""

import numpy as np

from ur10_reach_env.mdp.situation import Step
from ur10_reach_env.robots.joints import Array

ENTRY_PAY, SOFTNESS_PAY = 5, 45
ENOUGH_SOFTNESS = 0.54
"""For more, the arm would tip the cup over."""


def nearing_ball(step: Step, *, per_metre: float = 2, halving: float = 0.7, finest: float = 0.015) -> Array:
    """For nearing the ball's path and facing it: by the metre, and by the logarithm down to `finest` m."""
    before, after = step.before.memory["error"], step.after.memory["error"]
    return np.nan_to_num(per_metre * (before - after) + halving * np.log((before + finest) / (after + finest)))


def soft_landing(step: Step) -> Array:
    """Once, for a clean entry, and by the square of the share of the ball's speed that giving way took off."""
    memory = step.after.memory
    return memory["entry"] * _worth(memory["softness"]) * (memory["landed"] & ~step.before.memory["landed"])


def spilling(step: Step, *, safe_rise: float = 0.04, extra: float = 3) -> Array:
    """Takes that pay back, and `extra`, as the ball rises in the cup by more than `safe_rise` m."""
    cup = step.after.plant.scene.cup
    assert cup
    excess = np.maximum(np.array([step.before.memory["highest"], step.after.memory["highest"]]) - safe_rise, 0)
    before, after = excess / (excess + cup.depth)
    return _held(step) * (_worth(step.before.memory["softness"]) + extra) * (after - before)


def carrying(step: Step) -> Array:
    """The seconds at full speed with the ball in the cup."""
    limits = step.after.plant.limits
    return _held(step) * limits.period * np.abs(step.after.arm.reference.velocity / limits.speed).mean(axis=1)


def leaning(step: Step, *, least: float = 0.5) -> Array:
    """The seconds with the ball in a cup whose axis rises by less than `least`, times what it lacks."""
    return _held(step) * step.after.plant.limits.period * np.maximum(least - step.after.tool_pose[:, 2, 2], 0)


def jerk(step: Step) -> Array:
    """The seconds in which the joints' accelerations change by their limit in every cycle."""
    change = (step.after.memory["acceleration"] - step.before.memory["acceleration"])[:, :5]
    return step.after.plant.limits.period * (change * change).mean(axis=1)


def near_the_stand(step: Step, *, radius: float = 0.35, top: float = 0.2) -> Array:
    """The metre-seconds of wrist or cup in a column under the base. No scene holds a stand, but a real arm has one."""
    now = step.after
    x, y, z = np.array([now.frames[3, :, :3, 3], now.tool_position]).T / now.plant.size
    return now.plant.limits.period * np.maximum(np.minimum(radius - np.hypot(x, y), top - z), 0).max(axis=1)


def folding_up(step: Step, *, most: float = 2.5) -> Array:
    """The radian-seconds of the elbow beyond `most`. A little farther, the wrist meets the upper arm."""
    return step.after.plant.limits.period * np.maximum(np.abs(step.after.arm.position[:, 2]) - most, 0)


def _worth(softness: Array) -> Array:
    softness = np.clip(softness, 0, ENOUGH_SOFTNESS)
    return ENTRY_PAY + SOFTNESS_PAY * softness * (softness + 0.1)


def _held(step: Step) -> Array:
    """The chance that the ball lay in the cup when the cycle began."""
    return step.before.memory["entry"] * step.before.memory["landed"]
