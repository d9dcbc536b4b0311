"""How the ball's free flight meets the cup. It predicts whether the ball is kept, and so needs no contact physics.

After the meeting, the ball is followed along the cup's axis alone.
"""

from typing import NamedTuple

import numpy as np

from ball_trajectory.ballistics import GRAVITY
from ur10_reach_env.mdp.balls.observations import approach
from ur10_reach_env.mdp.sampler import Rows
from ur10_reach_env.mdp.situation import Flags, Ids, Situation
from ur10_reach_env.robots.geometry import TINY, length
from ur10_reach_env.robots.joints import Array
from ur10_reach_env.scene.cup import Cup

BALL_RADIUS_M = 0.033
LAST_STRETCH_S = 0.45
"""Earlier than this before its end, a ball may be leaving the cup's side only to come back."""
FACING_M = 0.15
"""How much of an error a cup at right angles to the ball counts as."""
GRAZING_M = 0.005
"""A ball that overlaps the rim by this much is as likely to get in as not."""
RESTITUTION = 0.3
"""The lively ball's."""
MEMORY = {
    "moment": np.zeros((4, 3)),  # The last `Moment`.
    "error": np.nan,  # From a perfect entry, in m.
    "met": False,  # Whether the ball has come level with the cup's mouth.
    "closest_approach": np.inf,  # To the mouth's middle then, in m.
    "entry": 0.0,  # The chance that it got in.
    "landed": False,  # Whether it has come level with the bottom.
    "softness": 0.0,  # The share of its speed that giving way took off.
    "rise": 0.0,  # Above the bottom, in m.
    "climb": 0.0,  # In m/s.
    "highest": 0.0,  # How high it would have got, had the cup stopped at the worst moment.
    "acceleration": np.zeros(6),  # Of the joints, as a share of the limit.
}


class Moment(NamedTuple):
    """Of n balls against their cups' mouths, each (n, 3)."""

    offset: Array
    velocity: Array
    axis: Array
    cup_velocity: Array

    @property
    def beyond(self) -> Array:
        """How far each ball is past the mouth, in m."""
        return np.vecdot(self.offset, self.velocity) / (length(self.velocity) + TINY)


def meeting(before: Situation, now: Situation, cup: Cup, struck: Flags) -> Rows:
    """The `MEMORY` after this cycle. The `struck` balls have hit the arm."""
    assert now.goal.flight is not None
    new, limits = {name: now.memory[name].copy() for name in MEMORY}, now.plant.limits
    position, velocity = now.goal.flight.swapaxes(0, 1)
    cup_velocity, axis = (now.jacobian * now.arm.velocity.T[..., None]).sum(axis=0), now.tool_pose[:, :3, 2]
    last = Moment(*now.memory["moment"].swapaxes(0, 1))
    moment = Moment(position - now.tool_position, velocity - cup_velocity, axis, cup_velocity)
    new |= _carried(new, last, moment, limits.period)
    near = approach(now)
    error = length(near.offset) + FACING_M * (1 + np.vecdot(axis, near.heading))
    new["error"] = np.where(new["met"] | now.goal.waiting, new["error"], error)

    beyond, falling = moment.beyond, (now.goal.extra["time_to_end"] < LAST_STRETCH_S) & (velocity[:, 2] < 0)
    if len(ids := np.flatnonzero(falling & (beyond > 0) & ~new["met"])):
        at = _instant(last, moment, ids, 0, limits.period)
        # A mouth that is met at a slant is narrower.
        error = length(at.offset) + cup.radius * (1 + np.vecdot(at.velocity, at.axis) / length(at.velocity))
        new["met"][ids], new["closest_approach"][ids], new["error"][ids] = True, length(at.offset), error
        new["entry"][ids] = ~struck[ids] / (1 + (error / (cup.radius - BALL_RADIUS_M + GRAZING_M)) ** 4)
    fall = cup.depth - BALL_RADIUS_M
    if len(ids := np.flatnonzero(new["met"] & (beyond > fall) & ~new["landed"])):
        at = _instant(last, moment, ids, fall, limits.period)
        new["softness"][ids] = 1 - length(at.velocity) / length(at.velocity + at.cup_velocity)
        new["landed"][ids], new["rise"][ids] = True, 0
        new["climb"][ids] = -RESTITUTION * np.vecdot(at.velocity, at.axis)
    change = now.arm.reference.velocity - before.arm.reference.velocity
    return new | {"moment": np.stack(moment, axis=1), "acceleration": change / (limits.acceleration * limits.period)}


def likely_kept(memory: Rows, cup: Cup) -> Flags:
    return (memory["entry"] > 0.5) & (memory["highest"] < cup.depth - BALL_RADIUS_M)


def _instant(last: Moment, moment: Moment, ids: Ids, beyond: float, period: float) -> Moment:
    """That between the two at which these balls were so far past the mouth."""
    before, after = (Moment(*(rows[ids] for rows in each)) for each in (last, moment))
    share = np.clip((beyond - before.beyond) / (after.beyond - before.beyond + TINY), 0, 1)[:, None]
    at = Moment(*(first + share * (second - first) for first, second in zip(before, after, strict=True)))
    bend = share * (1 - share) * (after.velocity - before.velocity) * (period / 2)
    return at._replace(offset=at.offset - bend)


def _carried(memory: Rows, last: Moment, moment: Moment, period: float) -> Rows:
    pressed = np.vecdot((moment.cup_velocity - last.cup_velocity) - GRAVITY * period, moment.axis)
    rise = np.maximum(memory["rise"] + (memory["climb"] - pressed / 2) * period, 0)
    climb = np.where(rise > 0, memory["climb"] - pressed, 0)
    upward = np.maximum(climb + np.vecdot(moment.cup_velocity, moment.axis), 0)
    apex = rise + upward**2 / (2 * -GRAVITY[2] * np.maximum(moment.axis[:, 2], 0.1))
    return {"rise": rise, "climb": climb, "highest": np.maximum(memory["highest"], apex * memory["landed"])}
