"""Joins the guard's plans into one motion on a trajectory controller's clock.

A trajectory without a stamp starts whenever it arrives, and the controller makes up for the jitter with accelerations
far beyond any limit. So each plan is sent a little early, stamped with the very moment at which the last one's cycle
ends. A plan that is late for this starts later, from the stop that has begun by then.
"""

from collections import deque
from typing import NamedTuple

import numpy as np

from ur10_reach_env.guard.guard import Guard
from ur10_reach_env.guard.plan import Plan
from ur10_reach_env.robots.joints import Array
from ur10_reach_env.robots.motion import Reference

CONTROL_PERIOD_S = 0.008
"""Of a CB3 controller. The margins that follow from it serve an e-Series one too, which is four times as fast."""
LONGEST_DELAY_S = 0.2
FOLLOWING_ERROR_RAD = 0.05
ROUNDING_S = 1e-5
# How far the controller's set point may be from the plan: in position, in velocity and in time.
PLAN_ERROR_RAD, PLAN_ERROR_RAD_S, PLAN_ERROR_S = 3e-4, 0.01, 0.001


class Sent(NamedTuple):
    start: float
    plan: Plan
    scaling: float
    """When it was sent."""


class Stream:
    """Times are the controller's, and so is the lead: it reads a stamp's distance as time on its own, scaled clock."""

    def __init__(self, guard: Guard, position: Array, now: float) -> None:
        self._guard = guard
        self.due = now - guard.period
        """When the next cycle begins."""
        self._sent = deque([Sent(self.due - guard.period, Plan.resting(position, guard.period), 1.0)])
        self._trail: deque[tuple[float, Array]] = deque()

    @property
    def reference(self) -> Reference:
        """At the start of the next cycle."""
        return self.at(self.due)

    @property
    def end(self) -> float:
        """When the last plan comes to rest."""
        return self._sent[-1].start + self._sent[-1].plan.duration

    def at(self, time: float) -> Reference:
        start, plan, _ = self.in_force(time)
        return plan.at(max(time - start, 0))

    def in_force(self, time: float) -> Sent:
        return next((sent for sent in reversed(self._sent) if sent.start <= time), self._sent[0])

    def wants_command(self, now: float) -> bool:
        return self.due - now <= self._guard.settings.command_lead + ROUNDING_S

    def catch_up(self, now: float) -> bool:
        """Puts the next cycle off if no command can be in time for it. Tells whether that hindered a motion."""
        if self.due - now >= CONTROL_PERIOD_S - ROUNDING_S:
            return False
        self.due = now + self._guard.settings.command_lead - CONTROL_PERIOD_S
        return bool(self.reference.velocity.any())

    def advance(self, velocity: Array, scaling: float) -> Plan | None:
        """The plan to send for the cycle that was due, if there is a new one."""
        start = self.reference
        plan = self._guard.admit(start, velocity)
        self._trail.append((self.due, start.position))
        if plan:
            self._sent.append(Sent(self.due, plan, scaling))
            while self._sent[1].start < self.due - self._guard.settings.command_lead - 2 * LONGEST_DELAY_S:
                self._sent.popleft()
        self.due += self._guard.period
        return plan

    def is_played(self, time: float, desired: Reference, scaling: float) -> bool:
        """Whether the controller's set point is the one that the plans give it."""
        planned, sent = self.at(time), self.in_force(time)
        # A slowed controller samples ahead, and starts a plan the earlier, the longer that was on its way.
        slowing = max(1 - min(scaling, sent.scaling), 0)
        shift = PLAN_ERROR_S + slowing * (self._guard.settings.command_lead + CONTROL_PERIOD_S)
        acceleration = self._guard.acceleration
        speed = np.abs(planned.velocity).max() + acceleration * shift
        position, velocity = np.abs(np.subtract(desired, planned)).max(axis=1)
        return bool(
            position <= PLAN_ERROR_RAD + 2 * shift * speed
            and velocity <= PLAN_ERROR_RAD_S + 2 * shift * (speed / self._guard.period + acceleration)
        )

    def is_followed(self, now: float, measured: Array) -> bool:
        """Whether the joints are where the reference has lately been."""
        while len(self._trail) > 1 and self._trail[1][0] < now - LONGEST_DELAY_S:
            self._trail.popleft()
        trail = np.array([*(position for _, position in self._trail), self.reference.position])
        return bool(np.maximum(trail.min(axis=0) - measured, measured - trail.max(axis=0)).max() <= FOLLOWING_ERROR_RAD)
