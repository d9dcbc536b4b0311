"""A command as the guard lets it out: one cycle of constant acceleration, and then a stop."""

import math
from typing import NamedTuple, Self

import numpy as np

from ur10_reach_env.robots.joints import Array
from ur10_reach_env.robots.motion import Reference

COAST_S = 0.3
"""A controller that the driver has reset drops its plan, and brakes over 0.5 s. With the delay until we have answered,
that takes the arm as far as its speed does in this time."""


class Plan(NamedTuple):
    """For one arm, so its arrays are (6,). The stop is a straight line in joint space."""

    start: Reference
    end: Reference
    period: float
    braking_time: float

    @classmethod
    def toward(cls, start: Reference, velocity: Array, acceleration: float, period: float) -> Self:
        """Changes the velocity as far as `acceleration` allows, in all joints by the same share."""
        change, most = velocity - start.velocity, acceleration * period
        after = start.velocity + change * (most / max(np.abs(change).max(), most))
        end = Reference(start.position + (start.velocity + after) * (period / 2), after)
        # Whole cycles, so that an arm in lock-step can follow the stop exactly.
        return cls(start, end, period, math.ceil(np.abs(after).max() / most) * period)

    @classmethod
    def resting(cls, position: Array, period: float) -> Self:
        rest = Reference.at_rest(position)
        return cls(rest, rest, period, 0.0)

    @property
    def duration(self) -> float:
        return self.period + self.braking_time

    @property
    def rest(self) -> Array:
        return self.end.position + self.end.velocity * (self.braking_time / 2)

    @property
    def coasting(self) -> Self:
        """The same, with a stop that goes as far as the arm does if its controller is reset at the worst moment."""
        braking = max(self.braking_time, COAST_S)  # In a longer stop, that moment is COAST_S before its end.
        return self._replace(braking_time=braking + COAST_S**2 / braking)

    def at(self, elapsed: float) -> Reference:
        if elapsed >= self.duration:
            return Reference.at_rest(self.rest)
        braking = elapsed - self.period
        if braking <= 0:
            velocity = self.end.velocity + (self.end.velocity - self.start.velocity) * (braking / self.period)
        else:
            velocity = self.end.velocity * (1 - braking / self.braking_time)
        return Reference(self.end.position + (self.end.velocity + velocity) * (braking / 2), velocity)

    def positions(self, times: Array) -> Array:
        """(n, 6), at n times up to the plan's duration."""
        first = np.minimum(times, self.period)[:, None]
        braking = times[:, None] - first
        acceleration = (self.end.velocity - self.start.velocity) / self.period
        cycle = first * (self.start.velocity + first / 2 * acceleration)
        return self.start.position + cycle + braking * (1 - braking / (2 * self.braking_time or 1)) * self.end.velocity
