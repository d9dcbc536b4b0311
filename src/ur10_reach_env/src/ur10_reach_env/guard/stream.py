"""Joins the guard's plans into one motion on a trajectory controller's clock.

A trajectory without a stamp starts whenever it arrives, and the controller makes up for the jitter with accelerations
far beyond any limit. So each plan is sent a little early, stamped with the very moment at which the last one's cycle
ends. A plan that is late for this starts later, from the stop that has begun by then.
"""

from collections import deque

import numpy as np

from ur10_reach_env.guard.guard import Guard
from ur10_reach_env.guard.plan import Plan
from ur10_reach_env.robots.motion import Reference
from ur10_reach_env.robots.ur10 import Array

CONTROL_PERIOD_S = 0.008
LONGEST_DELAY_S = 0.2
FOLLOWING_ERROR_RAD = 0.05
ROUNDING_S = 1e-5


class Stream:
    """Times are the controller's. `scaling` is the rate of its clock."""

    def __init__(self, guard: Guard, position: Array, now: float) -> None:
        self._guard = guard
        self._plan = Plan.resting(position, guard.period)
        self._plan_start = self.due = now - guard.period
        """When the next cycle begins."""
        self._trail: deque[tuple[float, Array]] = deque()

    @property
    def reference(self) -> Reference:
        """At the start of the next cycle."""
        return self._plan.at(self.due - self._plan_start)

    def wants_command(self, now: float, scaling: float) -> bool:
        return self.due - now <= self._guard.settings.command_lead * scaling + ROUNDING_S

    def catch_up(self, now: float, scaling: float) -> bool:
        """Puts the next cycle off if no command can be in time for it. Tells whether that hindered a motion."""
        if self.due - now >= CONTROL_PERIOD_S * scaling - ROUNDING_S:
            return False
        self.due = now + (self._guard.settings.command_lead - CONTROL_PERIOD_S) * scaling
        return bool(self.reference.velocity.any())

    def advance(self, velocity: Array) -> Plan | None:
        """The plan to send for the cycle that was due, if there is a new one."""
        start = self.reference
        plan = self._guard.admit(start, velocity)
        self._trail.append((self.due, start.position))
        if plan:
            self._plan, self._plan_start = plan, self.due
        self.due += self._guard.period
        return plan

    def is_followed(self, now: float, measured: Array) -> bool:
        """Whether the joints are where the reference has lately been."""
        while len(self._trail) > 1 and self._trail[1][0] < now - LONGEST_DELAY_S:
            self._trail.popleft()
        trail = np.array([*(position for _, position in self._trail), self.reference.position])
        return bool(np.maximum(trail.min(axis=0) - measured, measured - trail.max(axis=0)).max() <= FOLLOWING_ERROR_RAD)
