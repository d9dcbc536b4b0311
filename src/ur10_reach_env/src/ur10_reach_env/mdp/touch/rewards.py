"""The terms of a reward for touching. Most are the change of a potential, so that no loop of motions pays."""

from collections.abc import Callable

import numpy as np

from ur10_reach_env.mdp.rewards import gain
from ur10_reach_env.mdp.situation import Situation, Step
from ur10_reach_env.mdp.touch.quantities import (
    body_error,
    finger_clearance,
    grasp_error,
    is_between_fingers,
    is_placed,
    rod_gap,
)
from ur10_reach_env.robots.geometry import TINY, length
from ur10_reach_env.robots.joints import Array


def _change(step: Step, potential: Callable[[Situation], np.ndarray]) -> Array:
    return np.subtract(potential(step.after), potential(step.before), dtype=float)


def reaching(step: Step, *, per_metre: float = 5, finest: float = 0.008) -> Array:
    """For coming down on the goal's body with the fingers along its faces: by the metre, and by the logarithm."""
    return gain(grasp_error(step.before), grasp_error(step.after), per_metre=per_metre, finest=finest)


def grasping(step: Step) -> Array:
    """1 when the body is taken, and -1 when it is let go anywhere but in its place."""
    return _change(step, lambda now: now.holds | is_placed(now))


def wrong_grip(step: Step, *, firmly: float = 0.75) -> Array:
    """Up to about 1 for an action that does not close `firmly` on a body between the fingers, or open so elsewhere.

    It is 1 more for each closing and opening that lies ahead, or an arm that has not yet learnt them would keep away.
    """
    now = step.before
    is_due, is_done = is_between_fingers(now), is_placed(now)
    wrong = np.abs(step.action[:, -1] / firmly - np.where(is_due, -1, 1)) / 2
    return wrong + ~(is_due | is_done) + (~is_done & bool(now.goal.on))


def bringing(step: Step, *, per_metre: float = 10, finest: float = 0.004) -> Array:
    """For the body's nearing its goal: by the metre, and by the logarithm."""
    return gain(body_error(step.before), body_error(step.after), per_metre=per_metre, finest=finest)


def letting_go(step: Step, *, opened: float = 0.01, away: float = 0.15) -> Array:
    """For opening the fingers beside a placed body, and then for rising: 1 and 2, up to these lengths."""

    def potential(now: Situation) -> Array:
        opening = np.clip((now.gripper_width - now.body_size[:, 0]) / opened, 0, 1)
        rise = np.clip((now.tool_position - now.body.position)[:, 2] / away, 0, 1)
        return is_placed(now) * opening * (1 + 2 * rise)

    return _change(step, potential)


def wandering(step: Step, *, away: float = 0.15, scale: float = 0.05, turn_rate: float = 3) -> Array:
    """Once the body is placed: the tip's way from the line that goes up to `away` above it, and wrist 3's speed."""
    now = step.after
    offset = now.tool_position - now.body.position
    strayed = length(offset[:, :2]) + np.maximum(offset[:, 2] - away, 0)
    return is_placed(now) * (strayed / scale + np.abs(now.arm.reference.velocity[:, 5]) / turn_rate)


def approaching(step: Step, *, near: float = 0.005) -> Array:
    """The metres by which the rod has closed its gap to the body, down to `near`."""
    return _change(step, lambda now: -np.maximum(rod_gap(now), near))


def getting_behind(step: Step, *, fades: float = 0.03) -> Array:
    """For moving round to the side of the body that is away from the goal. It `fades` near that."""

    def potential(now: Situation) -> Array:
        ahead, wanted = (now.body.position - now.tool_position)[:, :2], now.error[:, :2]
        return np.vecdot(ahead, wanted) / (length(ahead) * (length(wanted) + fades) + TINY) - length(wanted) / (
            length(wanted) + fades
        )

    return _change(step, potential)


def pressing(step: Step, *, free: float = 15, most: float = 100) -> Array:
    """The peak force on the tool beyond the `free` newtons, as a share of `most`, up to 1."""
    return np.clip((step.after.peak_force - free) / most, 0, 1)


def cutting_in(step: Step, *, over: float = 0.035, room: float = 0.005, near: float = 0.1) -> Array:
    """Up to 1 for fingers that might land on the body: `near` it, less than `over` its top, with less than `room`."""
    now, (beside, above) = step.after, finger_clearance(step.after)
    is_near = (length(now.body.position - now.tool_position) < near) & ~(is_between_fingers(now) | is_placed(now))
    return np.where(is_near, np.clip(1 - above / over, 0, 1) * np.clip(1 - beside / room, 0, 1), 0.0)


def spinning(step: Step) -> Array:
    """The rad/s at which the body turns while it is held. Nothing else would keep the wrist still then."""
    return step.after.holds * length(step.after.body.spin)


def jolting(step: Step, *, speed: float = 0.08, turn_rate: float = 0.5) -> Array:
    """The squared changes of the tip's commanded velocity and of wrist 3's, in these units."""
    change = (step.after.commanded.tool_velocity - step.before.commanded.tool_velocity) / speed
    turn = (step.after.arm.reference.velocity - step.before.arm.reference.velocity)[:, 5] / turn_rate
    return np.vecdot(change, change) + turn * turn


def success(step: Step) -> Array:
    """1 in the step that ends the episode as a success."""
    return step.success.astype(float)
