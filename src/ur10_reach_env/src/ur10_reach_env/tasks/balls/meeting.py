"""The cup's reward. It predicts from the ball's free flight whether the ball is kept, so it needs no contact physics.

It pays for nearing the path and facing the ball, then for a clean and soft meeting. After that the ball is followed
along the cup's axis alone, and it costs when it rises toward the mouth.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ball_trajectory.ballistics import GRAVITY
from ur10_reach_env.robots.joints import Array
from ur10_reach_env.scene.cup import Cup
from ur10_reach_env.tasks.balls.sight import approach
from ur10_reach_env.tasks.geometry import TINY, length
from ur10_reach_env.tasks.rewards import COLLISION_COST
from ur10_reach_env.tasks.situation import Flags, Situation

BALL_RADIUS_M = 0.033
LAST_STRETCH_S = 0.45
"""Earlier than this before its end, a ball may be leaving the cup's side only to come back."""
NEARING_PAY_PER_M, HALVING_PAY, FINEST_M = 2, 0.7, 0.015
FACING_M = 0.15
"""How much of the way a cup at right angles to the ball counts as."""
ENTRY_PAY, SOFTNESS_PAY, SPILL_COST = 2, 45, 5
"""Softness is the share of the ball's speed that giving way takes off. It pays by its square, and so more and more."""
GRAZING_M = 0.005
"""A ball that overlaps the rim by this much is as likely to get in as not."""
RESTITUTION = 0.33
"""A little more than the lively ball's."""
SAFE_RISE_M = 0.03
UNREST_COST_PER_S = 1.5
LEAST_UPRIGHTNESS = 0.5
JERK_COST_PER_S = 1.0
"""For joints whose acceleration changes by its limit in every cycle."""
STAND_RADIUS_M, STAND_TOP_M, STAND_COST_PER_M_S = 0.35, 0.2, 60
"""Wrist and cup keep out of this column: no scene holds the arm's stand, but every real arm has one."""


class Moment(NamedTuple):
    """Of n balls against their cups, each (n, 3)."""

    offset: Array
    velocity: Array
    axis: Array
    cup_velocity: Array


class Meeting:
    def __init__(self, cup: Cup, count: int, period: float) -> None:
        self._cup, self._period = cup, period
        self.met = np.zeros(count, dtype=bool)
        """Whether the ball has come level with the cup's mouth."""
        self.miss, self.reward = np.zeros((2, count))
        """By how much it passed the mouth's middle, in m, and the last cycle's reward."""
        self._left, self._entry, self._rise, self._climb, self._highest = np.zeros((5, count))
        self._last, self._speed, self._change = np.zeros((4, count, 3)), np.zeros((count, 6)), np.zeros((count, 6))

    def reset(self, ids: NDArray[np.intp]) -> None:
        self.met[ids], self.miss[ids], self._left[ids] = False, np.inf, np.nan
        self._last[:, ids] = self._entry[ids] = self._highest[ids] = self._speed[ids] = self._change[ids] = 0

    @property
    def likely_kept(self) -> Flags:
        return (self._entry > 0.5) & (self._highest < self._cup.depth - BALL_RADIUS_M)

    def update(self, now: Situation, flight: Array, time_to_end: Array, struck: Flags) -> None:
        """After each cycle, with the true (n, 2, 3) flight and the balls that have hit the arm."""
        cup_velocity = (now.levers * now.arm.velocity.T[..., None]).sum(axis=0)
        axis, near = now.tool_pose[:, :3, 2], approach(now)
        moment = Moment(flight[:, 0] - now.tool_position, flight[:, 1] - cup_velocity, axis, cup_velocity)
        self.reward = self._carry(now, moment) - self._manners(now) - COLLISION_COST * now.collision
        left = length(near.offset) + FACING_M * (1 + np.vecdot(axis, near.heading))
        left = np.where(self.met | now.goal.waiting, self._left, left)
        passed = (np.vecdot(moment.offset, flight[:, 1]) > 0) & (time_to_end < LAST_STRETCH_S) & (flight[:, 1, 2] < 0)
        if len(ids := np.flatnonzero(passed & ~self.met)):
            left[ids] = self._meet(ids, Moment(*self._last[:, ids]), Moment(*(each[ids] for each in moment)), struck)
        nearer = NEARING_PAY_PER_M * (self._left - left) + HALVING_PAY * np.log(
            (self._left + FINEST_M) / (left + FINEST_M)
        )
        self.reward += np.nan_to_num(nearer)
        self._left, self._last = left, np.array(moment)

    def _meet(self, ids: NDArray[np.intp], before: Moment, after: Moment, struck: Flags) -> Array:
        """Pays for the meeting, and tells how far it was from a perfect one, in m."""
        way = after.offset - before.offset
        share = np.clip(-np.vecdot(before.offset, way) / (np.vecdot(way, way) + TINY), 0, 1)[:, None]
        at = Moment(*(first + share * (second - first) for first, second in zip(before, after, strict=True)))
        offset = at.offset - share * (1 - share) * (after.velocity - before.velocity) * (self._period / 2)
        speed, inward = length(at.velocity), -np.vecdot(at.velocity, at.axis)
        self.met[ids], self.miss[ids] = True, length(offset)
        # A mouth that is met at a slant is that much narrower.
        error = self.miss[ids] + self._cup.radius * (1 - inward / speed)
        self._entry[ids] = ~struck[ids] / (1 + (error / (self._cup.radius - BALL_RADIUS_M + GRAZING_M)) ** 4)
        softness = 1 - speed / length(at.velocity + at.cup_velocity)
        self.reward[ids] += self._entry[ids] * (ENTRY_PAY + SOFTNESS_PAY * softness * (np.abs(softness) + 0.1))
        self._rise[ids], self._climb[ids] = 0, RESTITUTION * inward
        return error

    def _manners(self, now: Situation) -> Array:
        """The costs of jerking, and of coming near the stand."""
        speed = now.arm.reference.velocity
        change = (speed - self._speed) / (now.rig.limits.acceleration * self._period)
        jerk, self._speed, self._change = (change - self._change)[:, :5], speed.copy(), change
        x, y, z = np.array([now.frames[3, :, :3, 3], now.tool_position]).T / now.rig.size
        depth = np.maximum(np.minimum(STAND_RADIUS_M - np.hypot(x, y), STAND_TOP_M - z), 0).max(axis=1)
        return self._period * (JERK_COST_PER_S * (jerk * jerk).mean(axis=1) + STAND_COST_PER_M_S * depth)

    def _carry(self, now: Situation, moment: Moment) -> Array:
        """The costs after the meeting: of the ball's rise in the cup, of motion, and of a cup that leans far."""
        pressed = np.vecdot((moment.cup_velocity - self._last[3]) - GRAVITY * self._period, moment.axis)
        self._rise = np.maximum(self._rise + (self._climb - pressed / 2) * self._period, 0) * self.met
        self._climb = np.where(self._rise > 0, self._climb - pressed, 0)
        before, self._highest = self._highest, np.maximum(self._highest, self._rise)
        danger = np.clip((np.array([before, self._highest]) - SAFE_RISE_M) / self._cup.depth, 0, 1)
        unrest = np.abs(now.arm.reference.velocity / now.rig.limits.speed).mean(axis=1)
        leaning = 4 * np.maximum(LEAST_UPRIGHTNESS - moment.axis[:, 2], 0)
        costs = SPILL_COST * (danger[1] - danger[0]) + UNREST_COST_PER_S * self._period * (unrest + leaning)
        return -self._entry * costs
