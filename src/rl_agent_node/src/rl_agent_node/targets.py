"""Where the arm is sent, how fast that place moves, and which targets belong together."""

import math
from typing import NamedTuple

import numpy as np

from rl_agent_node.agent import Agent
from rl_agent_node.places import is_near
from ur10_reach_env.guard.track import Estimate, Track
from ur10_reach_env.mdp.situation import Goal
from ur10_reach_env.robots.joints import Array

WINDOW_S = 0.1
FASTEST_M_S = 2.0
"""What seems faster is one new target after another."""
MISSED_SAMPLES, LEAST_PATIENCE_S = 2.5, 0.1
"""A stream has stopped when both have passed."""
TRUSTED_STAMP_S = 0.3
DRAG_S, DRAG_TIMES_NEAR = 1.5, 5


class Gesture(NamedTuple):
    """One target, or all those of one drag."""

    number: int = 0
    oriented: bool = True
    """Whether the goal's rotation came with the target."""


class Gestures:
    """A target goes on with the last one's gesture if it is near that, or is not far and comes soon after it."""

    def __init__(self) -> None:
        self.number = 0
        self._time, self._place = -math.inf, np.full(3, np.inf)

    def goes_on(self, now: float, place: Array) -> bool:
        """Also for a target that is then refused, so that a drag through a box stays one drag."""
        if found := is_near(place, self._place, DRAG_TIMES_NEAR if abs(now - self._time) <= DRAG_S else 1):
            self._time, self._place = now, place
        return found

    def begin(self, now: float, place: Array) -> None:
        self.number, self._time, self._place = self.number + 1, now, place


class Target(NamedTuple):
    estimate: Estimate
    rotation: Array | None
    moves_until: float
    """Unless more is heard of it. From then on it stands where it was last said to be."""

    def goal(self, agent: Agent, now: float, lead: float, elapsed: float) -> Goal:
        """As it will be `lead` seconds from now, after it has been pursued for `elapsed`."""
        if now > self.moves_until:
            return agent.goal(self.estimate.position, self.rotation, elapsed)
        moving = agent.goal(self.estimate.at(now + lead), self.rotation, 0)
        return moving._replace(velocity=self.estimate.velocity[None])


class TargetStream:
    def __init__(self) -> None:
        self._track, self._stamp = Track(WINDOW_S), 0.0

    def add(self, now: float, stamp: float, position: Array, rotation: Array | None = None) -> Target:
        """A stamp counts if it is new and recent: `rostopic pub` stamps only once."""
        trusted = stamp > self._stamp and abs(now - stamp) <= TRUSTED_STAMP_S
        estimate, self._stamp = self._track.add(stamp if trusted else now, position), stamp
        moves = estimate.is_moving and math.hypot(*estimate.velocity) <= FASTEST_M_S
        patience = max(MISSED_SAMPLES * estimate.interval, LEAST_PATIENCE_S)
        return Target(estimate, rotation, now + patience if moves else -math.inf)
