"""The reference that an arm follows, and the limits that it keeps."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np

from ur10_reach_env.robots.joints import Array

SHORTEST_LINE_S = 0.5
FASTEST_RAD_S = 2 * np.pi
"""No joint of any UR arm turns faster."""


class Reference(NamedTuple):
    """Where the joints are to be at the end of a cycle, and how fast, each as (n, 6). In between it is a cubic."""

    position: Array
    velocity: Array

    @classmethod
    def at_rest(cls, position: Array) -> Self:
        return cls(np.array(position, dtype=float), np.zeros(np.shape(position)))

    def resting(self, ids: np.ndarray, position: Array) -> Self:
        """A copy in which the arms `ids` rest at `position`."""
        copy = type(self)(self.position.copy(), self.velocity.copy())
        copy.position[ids], copy.velocity[ids] = position, 0
        return copy


def interpolate(start: Reference, end: Reference, duration: float | Array, elapsed: float | Array) -> Reference:
    """The cubic from `start` to `end` after `elapsed` of its `duration`."""
    slope = (end.position - start.position) / duration
    square = (3 * slope - 2 * start.velocity - end.velocity) / duration
    cube = (start.velocity + end.velocity - 2 * slope) / duration**2
    return Reference(
        start.position + elapsed * (start.velocity + elapsed * (square + elapsed * cube)),
        start.velocity + elapsed * (2 * square + 3 * elapsed * cube),
    )


@dataclass(frozen=True)
class Limits:
    speed: Array
    """Of each joint, in rad/s."""
    acceleration: float
    """In rad/s²."""
    period: float
    """Of an action cycle, in s."""
    lower: Array
    """The ends of each joint's range, in rad."""
    upper: Array

    @cached_property
    def _far_from_the_ends(self) -> tuple[Array, Array]:
        """The middle of the range, and up to how far from it no joint has to brake, at whatever speed it arrives."""
        cycle = (self.speed + FASTEST_RAD_S + self.acceleration * self.period) * self.period / 2
        braking = self.speed**2 / (2 * self.acceleration)
        return (self.lower + self.upper) / 2, (self.upper - self.lower) / 2 - cycle - braking

    def advance(self, reference: Reference, velocity: Array) -> Reference:
        """One cycle of constant acceleration toward `velocity`, within the limits and able to stop inside the range."""
        position, before = reference
        change = self.acceleration * self.period
        lower, upper = -self.speed, self.speed
        middle, far = self._far_from_the_ends
        if np.count_nonzero(np.abs(position - middle) > far):
            # Braking in whole cycles takes up to this much farther than braking in continuous time.
            spare = change * self.period / 8
            upper = np.minimum(upper, self.stopping_speed(self.upper - spare - position, before))
            lower = np.maximum(lower, -self.stopping_speed(position - (self.lower + spare), -before))
        after = np.minimum(np.maximum(velocity, lower), upper)
        after = np.minimum(np.maximum(after, before - change), before + change)
        return Reference(position + (before + after) * (self.period / 2), after)

    def stopping_speed(self, distance: Array, velocity: Array) -> Array:
        """The highest speed at the cycle's end from which a joint, now at `velocity`, stops within `distance`."""
        half = self.acceleration * self.period / 2
        room = np.maximum(distance - velocity * (self.period / 2), 0)
        return np.sqrt(half * half + (2 * self.acceleration) * room) - half

    def toward(self, reference: Reference, goal: Array) -> Reference:
        """One cycle of robo-gym's command: a straight line to `goal` that takes half a second or more."""
        way = goal - reference.position
        duration = np.maximum((np.abs(way) / self.speed).max(axis=1, keepdims=True), SHORTEST_LINE_S)
        return self.advance(reference, way / duration)
