"""Keeps a near or a dragged target from causing a large motion.

A policy may unwind a joint or change the arm's configuration to gain a centimetre. Nobody who nudges or drags a target
expects that, so the arm holds instead, until it is given leave for the detour.
"""

import copy
import math
from typing import NamedTuple

import numpy as np

from rl_agent_node.agent import Agent
from rl_agent_node.approach import REACHED_M, SAME_POINT_M
from rl_agent_node.places import NEAR_M, is_near, target_place, tool_place
from rl_agent_node.targets import Gesture
from ur10_reach_env.guard.plan import Plan
from ur10_reach_env.mdp.situation import Situation
from ur10_reach_env.robots.joints import JOINTS, Array
from ur10_reach_env.robots.motion import Reference

LENGTH_M, LENGTH_RAD = 0.12, math.radians(38)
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

    def excess(self, other: "Stop", of_the_tool: bool = True) -> str:
        """What is too much on the way from here to there, if anything."""
        turns = np.abs(other.joints - self.joints)
        if of_the_tool and math.dist(other.place[:3], self.place[:3]) > max(LENGTH_M, self.lag):
            return "swing the tool far away"
        if turns.max() > LENGTH_RAD * max(self.lag / NEAR_M, 1):
            return f"turn {JOINTS[turns.argmax()]} a long way"
        return ""


class Leash:
    """It ties the arm to two places, once a gesture's target has been near the tool.

    The start is where the arm stood when the target was last near. The anchor serves a dragged target, which may get
    far ahead: it moves up whenever the tool has gained NEAR_M on that.
    """

    def __init__(self, agent: Agent, acceleration: float) -> None:
        """`acceleration` is the guard's."""
        self._agent, self._acceleration = agent, acceleration
        self.refusal = ""
        """Why the arm holds, if it does."""
        self._gesture = Gesture()
        self._target = np.zeros(0)
        self._stop = Stop(np.full(6, np.inf), self._target)
        self._start: Stop | None = None
        self._anchor: Stop | None = None
        self._leave: tuple[Stop, Array] | None = None
        """From where, and for which target, a detour is allowed that has not yet begun."""

    def admits(self, now: Situation, command: Reference, gesture: Gesture, sets_off: bool) -> bool:
        """An arm that `sets_off` first tries the whole motion out. A refusal stands until the target moves."""
        left_at, self._stop, target = self._stop, self._stop_after(now), target_place(now)
        was_moved = sets_off and np.abs(self._stop.joints - left_at.joints).max() > MOVED_RAD
        is_new = was_moved or gesture.number != self._gesture.number
        if is_new:
            self.refusal, self._start, self._anchor, self._leave = "", None, None, None
        self._gesture = gesture
        has_changed = is_new or math.dist(target, self._target) > SAME_POINT_M or (sets_off and not self.refusal)
        if has_changed:
            self._target = target
        self._use_leave(now)
        if has_changed and not self._leave:
            self._tie(now, by_position=sets_off and not gesture.oriented)
        if _dodges(now):
            self.refusal, self._start = "", None
            if self._anchor:
                self._anchor = self._stop._replace(lag=math.dist(self._stop.place, target))
        elif self._anchor and (has_changed or not self.refusal):
            self.refusal = copy.copy(self)._foresee(now, command) if sets_off else self._strain(now, command)
        return not self.refusal

    def arrive(self) -> None:
        self._start, self._anchor, self._leave = None, self._stop, None

    def interrupt(self) -> None:
        """The arm stays tied: a target that is sent again may by now be far from the tool."""
        self.refusal, self._leave = "", None

    def give_leave(self) -> None:
        self.refusal, self._start, self._anchor, self._leave = "", None, None, (self._stop, self._target)

    def unwound(self, now: Situation) -> Array | None:
        """The arm's pose with the joints at their ends turned back, if the policy needs no detour from there."""
        joints, limits = self._stop.joints, now.plant.limits
        unwound = joints - 2 * np.pi * np.sign(joints) * _near_an_end(now, joints)
        if (unwound == joints).all() or ((unwound < limits.lower) | (limits.upper < unwound)).any():
            return None
        then, agent = _following(now, Reference.at_rest(unwound[None])), copy.copy(self._agent)
        agent.forget_history()
        admitted = Leash(agent, self._acceleration).admits(then, agent.command(then), self._gesture, sets_off=True)
        return unwound if admitted else None

    def _use_leave(self, now: Situation) -> None:
        """Once the detour has begun, the arm is free until it is near its target again."""
        if self._leave:
            start, target = self._leave
            if start.excess(_stop_at(now, now.arm.position[0])):
                self._leave = None
            elif not is_near(self._target, target):
                self._anchor, self._leave = start, None

    def _tie(self, now: Situation, by_position: bool) -> None:
        if is_near(self._target[:3] if by_position else self._target, tool_place(now, now.tool_pose[0])):
            self._start, self._anchor = self._stop, self._anchor or self._stop
        elif self._start and not is_near(self._target, self._start.place):
            self._start = None

    def _foresee(self, now: Situation, command: Reference) -> str:
        agent = copy.copy(self._agent)
        for _ in range(FORESEEN_CYCLES):
            if strain := self._strain(now, command):
                return strain
            now = _following(now, command)
            if _dodges(now) or (now.remaining[0] < ARRIVED_M and np.abs(command.velocity).max() < ARRIVED_RAD_S):
                break
            command = agent.command(now)
        return ""

    def _strain(self, now: Situation, command: Reference) -> str:
        """Why the arm would go too far if this command were its last."""
        assert self._anchor
        plan = Plan.toward(_reference(now), command.velocity[0], self._acceleration, now.plant.limits.period)
        stop = _stop_at(now, plan.rest)
        lag = math.dist(stop.place, self._target)
        if math.dist(self._anchor.place, self._target) - lag > NEAR_M:
            self._anchor = stop._replace(lag=lag)
        strays = math.dist(stop.place[:3], self._target[:3]) > LENGTH_M
        if not (excess := (self._start and self._start.excess(stop)) or self._anchor.excess(stop, strays)):
            return ""
        wound = _near_an_end(now, self._anchor.joints)
        note = f" ({JOINTS[wound.argmax()]} is near the end of its range)" if wound.any() else ""
        return f"for this near or dragged target the policy would {excess}{note}; call arm/detour to allow that once"

    def _stop_after(self, now: Situation) -> Stop:
        position, velocity = _reference(now)
        return _stop_at(now, position + velocity * np.abs(velocity).max() / (2 * self._acceleration))


def _reference(now: Situation) -> Reference:
    return Reference(now.arm.reference.position[0], now.arm.reference.velocity[0])


def _following(now: Situation, command: Reference) -> Situation:
    """With an arm that has followed exactly, and a target that stays where it is."""
    arm = now.arm._replace(position=command.position, velocity=command.velocity, reference=command)
    return Situation(now.plant, arm, now.goal._replace(velocity=None), now.memory)


def _stop_at(now: Situation, joints: Array) -> Stop:
    return Stop(joints, tool_place(now, now.plant.kinematics.tool_pose(joints[None])[0]))


def _near_an_end(now: Situation, joints: Array) -> np.ndarray:
    return np.minimum(joints - now.plant.limits.lower, now.plant.limits.upper - joints) < END_OF_RANGE_RAD


def _dodges(now: Situation) -> bool:
    return now.goal.spheres is not None and bool(now.alert[0] > 0)
