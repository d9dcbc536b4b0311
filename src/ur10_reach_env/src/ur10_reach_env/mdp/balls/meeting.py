"""The cup's reward. It predicts from the ball's free flight whether the ball is kept, so it needs no contact physics.

It pays for nearing the path and facing the ball, then for a clean and soft meeting. After that the ball is followed
along the cup's axis alone, and it costs when it rises toward the mouth.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ball_trajectory.ballistics import GRAVITY
from ur10_reach_env.mdp.balls.sight import approach
from ur10_reach_env.mdp.situation import Flags, Situation
from ur10_reach_env.robots.geometry import TINY, length
from ur10_reach_env.robots.joints import Array
from ur10_reach_env.scene.cup import Cup

BALL_RADIUS_M = 0.033
LAST_STRETCH_S = 0.45
"""Earlier than this before its end, a ball may be leaving the cup's side only to come back."""
NEARING_PAY_PER_M, HALVING_PAY, FINEST_M = 2, 0.7, 0.015
FACING_M = 0.15
"""How much of the way a cup at right angles to the ball counts as."""
ENTRY_PAY, SOFTNESS_PAY, SPILL_COST, COLLISION_COST = 5, 45, 3, 20
ENOUGH_SOFTNESS = 0.54
"""Softness is the share of the ball's speed that giving way takes off. It pays by its square up to here. Beyond, the
arm would tip the cup over for it."""
GRAZING_M = 0.005
"""A ball that overlaps the rim by this much is as likely to get in as not."""
RESTITUTION = 0.3
"""The lively ball's."""
SAFE_RISE_M = 0.04
UNREST_COST_PER_S = 2
LEAST_UPRIGHTNESS, LEANING_COST_PER_S = 0.5, 30
FOLDED_RAD, FOLDING_COST_PER_RAD_S = 2.5, 80
"""A little past this angle of the elbow, the wrist meets the upper arm."""
JERK_COST_PER_S = 1.0
"""For joints whose acceleration changes by its limit in every cycle."""
STAND_RADIUS_M, STAND_TOP_M, STAND_COST_PER_M_S = 0.35, 0.2, 60
"""Wrist and cup keep out of this column: no scene holds the arm's stand, but every real arm has one."""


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


class Meeting:
    def __init__(self, cup: Cup, count: int, period: float) -> None:
        self._cup, self._period = cup, period
        self.met, self._landed = np.zeros((2, count), dtype=bool)
        """Whether the ball has come level with the cup's mouth, and with its bottom."""
        self.miss, self.reward = np.zeros((2, count))
        """By how much it passed the mouth's middle, in m, and the last cycle's reward."""
        self._left, self._entry, self._paid, self._rise, self._climb, self._highest = np.zeros((6, count))
        self._last, self._speed, self._change = np.zeros((4, count, 3)), np.zeros((count, 6)), np.zeros((count, 6))

    def reset(self, ids: NDArray[np.intp]) -> None:
        self.met[ids], self._landed[ids], self.miss[ids], self._left[ids] = False, False, np.inf, np.nan
        self._last[:, ids] = self._entry[ids] = self._highest[ids] = self._speed[ids] = self._change[ids] = 0

    @property
    def likely_kept(self) -> Flags:
        return (self._entry > 0.5) & (self._highest < self._cup.depth - BALL_RADIUS_M)

    def update(self, now: Situation, flight: Array, time_to_end: Array, struck: Flags) -> None:
        """After each cycle, with the true (n, 2, 3) flight and the balls that have hit the arm."""
        cup_velocity = (now.jacobian * now.arm.velocity.T[..., None]).sum(axis=0)
        axis, near = now.tool_pose[:, :3, 2], approach(now)
        moment = Moment(flight[:, 0] - now.tool_position, flight[:, 1] - cup_velocity, axis, cup_velocity)
        self.reward = -self._carrying(now, moment) - self._manners(now) - COLLISION_COST * now.collision
        left = length(near.offset) + FACING_M * (1 + np.vecdot(axis, near.heading))
        left = np.where(self.met | now.goal.waiting, self._left, left)
        beyond, falling = moment.beyond, (time_to_end < LAST_STRETCH_S) & (flight[:, 1, 2] < 0)
        if len(ids := np.flatnonzero(falling & (beyond > 0) & ~self.met)):
            left[ids] = self._meet(ids, self._instant(ids, moment, 0), struck[ids])
        fall = self._cup.depth - BALL_RADIUS_M
        if len(ids := np.flatnonzero(self.met & (beyond > fall) & ~self._landed)):
            self._land(ids, self._instant(ids, moment, fall))
        halved = np.log((self._left + FINEST_M) / (left + FINEST_M))
        self.reward += np.nan_to_num(NEARING_PAY_PER_M * (self._left - left) + HALVING_PAY * halved)
        self._left, self._last = left, np.array(moment)

    def _instant(self, ids: NDArray[np.intp], moment: Moment, beyond: float) -> Moment:
        """That of the last cycle at which these balls were so far past the mouth."""
        before, after = Moment(*self._last[:, ids]), Moment(*(each[ids] for each in moment))
        share = np.clip((beyond - before.beyond) / (after.beyond - before.beyond + TINY), 0, 1)[:, None]
        at = Moment(*(first + share * (second - first) for first, second in zip(before, after, strict=True)))
        bend = share * (1 - share) * (after.velocity - before.velocity) * (self._period / 2)
        return at._replace(offset=at.offset - bend)

    def _meet(self, ids: NDArray[np.intp], at: Moment, struck: Flags) -> Array:
        """Tells how far the entry was from a perfect one, in m. A mouth that is met at a slant is narrower."""
        self.met[ids], self.miss[ids] = True, length(at.offset)
        error = self.miss[ids] + self._cup.radius * (1 + np.vecdot(at.velocity, at.axis) / length(at.velocity))
        self._entry[ids] = ~struck / (1 + (error / (self._cup.radius - BALL_RADIUS_M + GRAZING_M)) ** 4)
        return error

    def _land(self, ids: NDArray[np.intp], at: Moment) -> None:
        softness = np.clip(1 - length(at.velocity) / length(at.velocity + at.cup_velocity), 0, ENOUGH_SOFTNESS)
        self._paid[ids] = ENTRY_PAY + SOFTNESS_PAY * softness * (softness + 0.1)
        self.reward[ids] += self._entry[ids] * self._paid[ids]
        self._landed[ids], self._rise[ids] = True, 0
        self._climb[ids] = -RESTITUTION * np.vecdot(at.velocity, at.axis)

    def _carrying(self, now: Situation, moment: Moment) -> Array:
        """The costs after the landing: of the ball's rise in the cup, of motion, and of a cup that leans far."""
        pressed = np.vecdot((moment.cup_velocity - self._last[3]) - GRAVITY * self._period, moment.axis)
        self._rise = np.maximum(self._rise + (self._climb - pressed / 2) * self._period, 0)
        self._climb = np.where(self._rise > 0, self._climb - pressed, 0)
        # The cup has to stop some time. This is how high the ball would get if it did so now.
        upward = np.maximum(self._climb + np.vecdot(moment.cup_velocity, moment.axis), 0)
        apex = self._rise + upward**2 / (2 * -GRAVITY[2] * np.maximum(moment.axis[:, 2], 0.1))
        before, self._highest = self._highest, np.maximum(self._highest, apex * self._landed)
        excess = np.maximum(np.array([before, self._highest]) - SAFE_RISE_M, 0)
        danger = np.diff(excess / (excess + self._cup.depth), axis=0)[0]
        unrest = np.abs(now.arm.reference.velocity / now.plant.limits.speed).mean(axis=1)
        leaning = LEANING_COST_PER_S * np.maximum(LEAST_UPRIGHTNESS - moment.axis[:, 2], 0)
        costs = (self._paid + SPILL_COST) * danger + self._period * (UNREST_COST_PER_S * unrest + leaning)
        return self._entry * self._landed * costs

    def _manners(self, now: Situation) -> Array:
        """The costs of jerking, of folding up, and of coming near the stand."""
        speed = now.arm.reference.velocity
        change = (speed - self._speed) / (now.plant.limits.acceleration * self._period)
        jerk, self._speed, self._change = (change - self._change)[:, :5], speed.copy(), change
        x, y, z = np.array([now.frames[3, :, :3, 3], now.tool_position]).T / now.plant.size
        depth = np.maximum(np.minimum(STAND_RADIUS_M - np.hypot(x, y), STAND_TOP_M - z), 0).max(axis=1)
        folding = FOLDING_COST_PER_RAD_S * np.maximum(np.abs(now.arm.position[:, 2]) - FOLDED_RAD, 0)
        return self._period * (JERK_COST_PER_S * (jerk * jerk).mean(axis=1) + STAND_COST_PER_M_S * depth + folding)
