"""Where the arm is sent, and how fast that place moves."""

import math
from typing import NamedTuple

from rl_agent_node.agent import Agent
from ur10_reach_env.guard.track import Estimate, Track
from ur10_reach_env.robots.joints import Array
from ur10_reach_env.tasks.situation import Goal

WINDOW_S = 0.1
FASTEST_M_S = 2.0
"""What seems faster is one new target after another."""
MISSED_SAMPLES, LEAST_PATIENCE_S = 2.5, 0.1
"""A stream has stopped when both have passed."""
TRUSTED_STAMP_S = 0.3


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
