"""Keeps a near target from causing a large motion.

A policy may unwind a joint or change the arm's configuration to gain a centimetre. Nobody who nudges or drags a target
expects that, so the arm holds instead, until it is given leave for the detour.
"""

import copy
import math
from typing import NamedTuple

import numpy as np

from rl_agent_node.agent import Agent
from rl_agent_node.approach import REACHED_M, SAME_POINT_M
from rl_agent_node.places import target_place, tool_place
from ur10_reach_env.guard.plan import Plan
from ur10_reach_env.robots.joints import JOINTS, Array
from ur10_reach_env.robots.motion import Reference
from ur10_reach_env.tasks.situation import METRES_PER_RADIAN, Situation

NEAR_M, NEAR_RAD = 0.051, math.radians(15.3)
"""5 cm and 15°, and a little for the sensors' noise."""
LENGTH_M, LENGTH_RAD = 0.12, math.radians(40)
"""How far the tool and a joint may go. The rest of 15 cm and 45° is for the guard's changes and the servos' error."""
FORESEEN_CYCLES = 50
ARRIVED_M, ARRIVED_RAD_S = REACHED_M / 5, 0.05
MOVED_RAD = 0.1
"""An arm that is this far from where it was left has been sent home or jogged."""
END_OF_RANGE_RAD = 0.5


class Stop(NamedTuple):
    """Where the arm comes to rest if it gets no more commands."""

    joints: Array
    place: Array
    lag: float = 0.0
    """How far a dragged target was ahead, in m. The leash grows with that."""


class Leash:
    """It has two ends. One is where the arm stood when its near target came. The other serves a dragged target, which
    may get far ahead: it moves up whenever the tool has gained NEAR_M. A target that jumps far away frees both."""

    def __init__(self, agent: Agent, acceleration: float) -> None:
        """`acceleration` is the guard's."""
        self._agent, self._acceleration = agent, acceleration
        self.refusal = ""
        """Why the arm holds, if it does."""
        self._target: Array | None = None
        self._leave: Array | None = None
        """The target for which a detour is allowed."""
        self._start: Stop | None = None
        self._anchor: Stop | None = None
        self._left_at = np.zeros(6)

    def allow_detour(self, now: Situation, oriented: bool) -> Array | None:
        """Gives the same pose with a joint unwound, if the arm only has to go there. Else the policy has leave."""
        joints, limits = now.arm.reference.position, now.rig.limits
        unwound = joints - 2 * np.pi * np.sign(joints) * _near_an_end(now, joints)
        if (unwound != joints).any() and ((limits.lower < unwound) & (unwound < limits.upper)).all():
            then = _following(now, Reference.at_rest(unwound))
            if Leash(self._agent, self._acceleration).admits(then, self._agent.command(then), True, oriented):
                return unwound[0]
        self._leave = self._target
        return None

    def interrupt(self) -> None:
        """The ends stay: a target that is sent again may by now be far from the tool, and must not be set free."""
        self.refusal, self._leave = "", None

    def release(self) -> None:
        self.interrupt()
        self._target = self._start = self._anchor = None

    def admits(self, now: Situation, command: Reference, sets_off: bool, oriented: bool) -> bool:
        """An arm that `sets_off` first tries the whole motion out. A target is `oriented` if its sender turned it."""
        position, velocity = _reference(now)
        stop = _stop_at(now, position + velocity * np.abs(velocity).max() / (2 * self._acceleration))
        if sets_off and np.abs(stop.joints - self._left_at).max() > MOVED_RAD:
            self.release()
        target = target_place(now)
        has_moved = self._target is None or math.dist(target, self._target) > SAME_POINT_M
        if has_moved or (sets_off and not self.refusal):
            self._follow(now, stop, target, by_position=sets_off and not oriented)
        if self._leave is not None:
            self.refusal, self._start, self._anchor = "", None, None
            if not (_is_near(target, self._leave) and _is_near(target, stop.place)):  # It has lapsed, or is in use.
                self._leave = None
        elif _dodges(now):
            self.refusal, self._start = "", None
            self._anchor = self._anchor and stop._replace(lag=math.dist(stop.place, target))
        elif self._anchor and (has_moved or not self.refusal):
            self.refusal = (sets_off and copy.copy(self)._foresee(now, command)) or self._strain(now, command)
        self._left_at = stop.joints
        return not self.refusal

    def _follow(self, now: Situation, stop: Stop, target: Array, by_position: bool) -> None:
        if self._target is None or not _is_near(target, self._target):
            self.refusal, self._start, self._anchor = "", None, None
        self._target = target
        if _is_near(target[: 3 if by_position else None], tool_place(now, now.tool_pose[0])):
            self._start, self._anchor = stop, self._anchor or stop
        elif self._start and not _is_near(target, self._start.place):
            self._start = None

    def _foresee(self, now: Situation, command: Reference) -> str:
        for _ in range(FORESEEN_CYCLES):
            now = _following(now, command)
            if _dodges(now) or (now.remaining[0] < ARRIVED_M and np.abs(command.velocity).max() < ARRIVED_RAD_S):
                break
            if strain := self._strain(now, command := self._agent.command(now)):
                return strain
        return ""

    def _strain(self, now: Situation, command: Reference) -> str:
        """What would go too far if this command were the last."""
        assert self._anchor and self._target is not None
        plan = Plan.toward(_reference(now), command.velocity[0], self._acceleration, now.rig.limits.period)
        stop = _stop_at(now, plan.rest)
        if math.dist(self._anchor.place, self._target) - (lag := math.dist(stop.place, self._target)) > NEAR_M:
            self._anchor = stop._replace(lag=lag)
        keeps_up = math.dist(stop.place[:3], self._target[:3]) <= LENGTH_M
        for end in filter(None, (self._start, self._anchor)):
            turns, way = np.abs(stop.joints - end.joints), math.dist(stop.place[:3], end.place[:3])
            if way > max(LENGTH_M, end.lag) and (end is self._start or not keeps_up):
                return _explain(now, end, "swing the tool far away")
            if turns.max() > LENGTH_RAD * max(end.lag / NEAR_M, 1):
                return _explain(now, end, f"turn {JOINTS[turns.argmax()]} a long way")
        return ""


def _reference(now: Situation) -> Reference:
    return Reference(now.arm.reference.position[0], now.arm.reference.velocity[0])


def _following(now: Situation, command: Reference) -> Situation:
    """With an arm that has followed exactly, and a target that stays where it is."""
    arm = now.arm._replace(position=command.position, velocity=command.velocity, reference=command)
    return Situation(now.rig, arm, now.goal._replace(velocity=None))


def _near_an_end(now: Situation, joints: Array) -> np.ndarray:
    return np.minimum(joints - now.rig.limits.lower, now.rig.limits.upper - joints) < END_OF_RANGE_RAD


def _stop_at(now: Situation, joints: Array) -> Stop:
    return Stop(joints, tool_place(now, now.rig.kinematics.tool_pose(joints[None])[0]))


def _explain(now: Situation, end: Stop, motion: str) -> str:
    wound = _near_an_end(now, end.joints)
    note = f" ({JOINTS[wound.argmax()]} is near the end of its range)" if wound.any() else ""
    return f"for this near target the policy would {motion}{note}; call arm/detour to allow that once"


def _is_near(place: Array, other: Array) -> bool:
    """In position, and in orientation if the first has one."""
    gap = place - other[: len(place)]
    return math.hypot(*gap[:3]) <= NEAR_M and math.hypot(*gap[3:]) <= METRES_PER_RADIAN * NEAR_RAD


def _dodges(now: Situation) -> bool:
    return now.goal.spheres is not None and bool(now.alert[0] > 0)
