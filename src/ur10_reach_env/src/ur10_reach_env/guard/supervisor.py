"""All that is decided between a caller and a trajectory controller. It never waits, and knows nothing of ROS.

Two rules hold. A plan goes out only while the controller is seen to play the last ones, so the reference cannot run
away from the arm. And no plan outlives a stop: each ends at rest, and one that a pause has frozen is replaced.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from ur10_reach_env.arms.base import ArmState
from ur10_reach_env.guard.guard import Guard
from ur10_reach_env.guard.interlock import STILL_S, ArmStoppedError, Interlock, Measurement
from ur10_reach_env.guard.stream import CONTROL_PERIOD_S, FOLLOWING_ERROR_RAD, LONGEST_DELAY_S, Sent, Stream
from ur10_reach_env.guard.watchdog import Watchdog
from ur10_reach_env.robots.joints import Array
from ur10_reach_env.robots.motion import Reference

FRESH_S = 0.1
"""No command follows from an older joint state, or from an older state of the controller."""
STALE_S = 0.5
"""By then the arm has long braked, for want of commands. This only says when that becomes a fault."""
MISSED_STATES = 2.5
"""A controller that is silent for so many of its intervals may have stopped, and would drop a command."""
FULL_SCALING = 0.99
RESUMING_SCALING, RESUMING_RAD_S = 0.1, 0.1
PIN_S = 0.001
PIN_RAD = 5e-4
JUMP_RAD = 1e-3
STANDING_RAD_S = 1e-4
CLOCK_BEHIND = "this node's clock stands still or is behind the driver's: check /use_sim_time, and both machines' time"
"""By such a clock, neither joint states nor obstacles would ever be stale."""


class Trajectory(NamedTuple):
    stamp: float
    """On the driver's clock. 0 is the controller's next update."""
    points: list[tuple[float, Reference]]
    """Each with its time from the stamp. With none, the controller brakes by itself."""


class SetPoint(NamedTuple):
    time: float
    """On the controller's clock."""
    desired: Reference
    as_planned: bool
    interval: float
    """Since the one before."""


class Supervisor:
    """`now` is the time on the driver's clock, in s. Whoever shares this between threads locks it."""

    def __init__(self, guard: Guard, send: Callable[[Trajectory], None], scaled: bool = True) -> None:
        """`scaled` tells whether the controller's clock follows the speed scaling."""
        self.guard, self._send = guard, send
        self.interlock = Interlock(guard.scene.robot.speed, scaled)
        self.controller_reports = False
        """Whether the controller publishes its state. Without that, only the joints tell what it does."""
        self.refusal = ""
        """While there is one, commands brake."""
        self.cycles = self.late_cycles = 0
        self.stream = Stream(guard, np.zeros(6), 0.0)
        self._set_point: SetPoint | None = None
        self._late: Sent | None = None
        self._in_charge = False
        """Whether the controller may still hold a plan of ours."""
        self._halted_at: float | None = None
        self._pinned: Array | None = None
        self._joints_overdue, self._clock_overdue, self._controller_overdue = (
            Watchdog(FRESH_S, STALE_S) for _ in range(3)
        )

    @property
    def latest(self) -> Measurement:
        assert self.interlock.latest is not None
        return self.interlock.latest

    @property
    def plan_is_frozen(self) -> bool:
        """Whether the robot would move again if its pause ended now."""
        return self._in_charge and self.interlock.halted and self._pinned is None

    def age(self, now: float) -> float:
        """Of the latest joint state."""
        return max(now - self.latest.stamp, 0.0)

    def controller_time(self, now: float) -> float:
        return self.latest.controller_time + self.age(now) * self.interlock.clock_rate

    def measure(self, now: float, stamp: float, position: Array, velocity: Array) -> bool:
        """Takes in a joint state, and tells whether it can be acted on."""
        if not self.interlock.measure(stamp, position, velocity):
            return False
        if self._in_charge and self.age(now) <= FRESH_S:
            self._cancel_frozen_plan()
        return True

    def note_scaling(self, scaling: float) -> None:
        self.interlock.note_scaling(scaling)
        ignored = not self.interlock.scaled and 0 < self.interlock.scaling < FULL_SCALING
        remedy = "use scaled_pos_joint_traj_controller, or put the slider at 100 %"
        self.interlock.note("slider", f"this controller ignores the speed slider: {remedy}" if ignored else "")

    def note_program(self, running: bool) -> None:
        self.interlock.note_program(running)
        if not running:  # The driver restarts its controllers with the program.
            self._set_point, self._in_charge = None, False

    def note_set_point(self, stamp: float, desired: Reference, actual: Array) -> None:
        """Takes in the state that a running controller publishes."""
        self.controller_reports = True
        if self.interlock.latest is None:
            return
        time = self.latest.controller_time + (stamp - self.latest.stamp) * self.interlock.clock_rate
        as_planned = not self.interlock.enabled or self.stream.is_played(time, desired, self.interlock.clock_rate)
        before = self._set_point
        self._set_point = SetPoint(time, desired, as_planned, time - before.time if before else FRESH_S)
        if as_planned:
            return
        if before and before.as_planned and self._has_restarted(before, self._set_point, actual):
            self.interlock.trip("the controller has restarted from the measured joints, as after a lost connection")
            self._send(Trajectory(0.0, []))  # It brakes already. This drops a plan that may be on its way.
        elif time > self.stream.end + LONGEST_DELAY_S and _stands(desired):
            self.interlock.trip("the controller does not play its commands: it has restarted, or obeys another node")
        elif (sent := self.stream.in_force(time)) is not self._late:
            self._late = sent
            self.late_cycles += 1

    def watch(self, now: float) -> None:
        """Notes what no message tells: that none comes. To be called at a steady pace."""
        stale = self._joints_overdue.has_expired(self.age(now))
        cause = "none comes, or the driver's clock is behind this one"
        self.interlock.note("stale", f"the joint states are stale: {cause}" if stale else "")
        behind = self._clock_overdue.has_expired(self.latest.stamp - now)
        self.interlock.note("clock", CLOCK_BEHIND if behind else "")
        if self._controller_overdue.has_expired(self._controller_silence() if self.interlock.enabled else 0):
            self.interlock.trip("the controller has stopped")

    def obstacle_to_enabling(self, now: float) -> str:
        if self.interlock.problem:
            return self.interlock.problem
        if self.age(now) > STALE_S:
            return "the joint states are stale"
        if self.latest.stamp - now > STALE_S:
            return CLOCK_BEHIND
        if self._controller_silence() > FRESH_S:
            return "the controller is not running: it starts a moment after the robot's program"
        if not self.interlock.resting or (self._set_point and not _stands(self._set_point.desired)):
            return "the arm is still moving"
        if self._in_charge and self._pinned is None and self.latest.controller_time < self.stream.end:
            return "the arm is still moving: its last stop is under way"
        if np.abs(self._anchor() - self.latest.position).max() > FOLLOWING_ERROR_RAD:
            return "the arm is not where its controller wants it: stop the robot's program and play it again"
        return ""

    def enable(self, now: float) -> None:
        if self.interlock.enabled:
            return
        if obstacle := self.obstacle_to_enabling(now):
            raise ArmStoppedError(obstacle)
        self.interlock.enable()
        self.stream = Stream(self.guard, self._anchor(), self.latest.controller_time)
        self._set_point = self._set_point and self._set_point._replace(as_planned=True)
        self._in_charge, self._halted_at, self._pinned = True, None, None

    def require_enabled(self) -> None:
        if not self.interlock.enabled:
            fault = self.interlock.fault or self.interlock.problem
            raise ArmStoppedError(f"the arm is disabled{fault and ': ' + fault}; call arm/enable to let it move")

    def may_command(self, now: float) -> bool:
        """Whether the arm and its controller are seen to do as they were told."""
        if self._set_point is None:
            return self.age(now) <= FRESH_S and not self.controller_reports
        overdue = min(MISSED_STATES * max(self._set_point.interval, CONTROL_PERIOD_S), FRESH_S)
        return self.age(now) <= FRESH_S and self._set_point.as_planned and self._controller_silence() <= overdue

    def wants_command(self) -> bool:
        return self.stream.wants_command(self.latest.controller_time)

    def command(self, now: float, velocity: Array) -> None:
        """Sends what the guard makes of this velocity for the next cycle. Only while `may_command`."""
        if not self.stream.is_followed(self.latest.controller_time, self.latest.position):
            self.interlock.trip("the arm does not follow its commands")
        self.require_enabled()
        self._catch_up(now)
        stamp = self.latest.stamp + self.age(now) + self.stream.due - self.controller_time(now)
        if plan := self.stream.advance(velocity, self.interlock.clock_rate):
            points = [(plan.period, plan.end), (plan.duration, Reference.at_rest(plan.rest))]
            self._send(Trajectory(stamp, points[: 1 + bool(plan.braking_time)]))
        self.cycles += 1

    def state(self, now: float, touched: bool = False) -> ArmState:
        """As at the start of the next cycle: the joints were measured a little before, and are carried forward."""
        latest = self.latest
        position, reference = latest.position, Reference.at_rest(latest.position)
        if self.interlock.enabled:
            self._catch_up(now)
            reference = self.stream.reference
            position = position + reference.position - self.stream.at(latest.controller_time).position
        batch = Reference(reference.position[None].copy(), reference.velocity[None].copy())
        return ArmState(position[None], latest.velocity[None], batch, np.array([touched]), np.array([False]))

    def status(self, now: float) -> tuple[str, str]:
        """The state, and its reason."""
        if self.interlock.fault:
            return "fault", self.interlock.fault
        if not self.interlock.enabled:
            return "disabled", self.obstacle_to_enabling(now) or "call arm/enable to let it move"
        return ("holding", self.refusal) if self.refusal else ("enabled", self.guard.obstacle)

    def _catch_up(self, now: float) -> None:
        self.late_cycles += self.stream.catch_up(self.controller_time(now))

    def _anchor(self) -> Array:
        """Where the controller will start the first plan from."""
        return self._set_point.desired.position if self._set_point else self.latest.position

    def _controller_silence(self) -> float:
        """On its own clock, by which it publishes."""
        if self._set_point is None:
            return np.inf if self.controller_reports else 0.0
        return self.latest.controller_time - self._set_point.time

    def _has_restarted(self, before: SetPoint, after: SetPoint, actual: Array) -> bool:
        """A late command bends the set point's path. Only a restart makes it jump, and to the measured joints."""
        error = np.abs(after.desired.position - self.stream.at(after.time).position).max()
        bend = self.guard.acceleration * min(after.interval, FRESH_S / 2) ** 2
        smooth = before.desired.position + (before.desired.velocity + after.desired.velocity) * (after.interval / 2)
        jump = min(error, np.abs(after.desired.position - smooth).max())
        return bool(jump > JUMP_RAD + bend and np.abs(after.desired.position - actual).max() < error / 2)

    def _cancel_frozen_plan(self) -> None:
        """A pause only stops the controller's clock. One point at the standing arm leaves nothing to continue."""
        interlock, latest = self.interlock, self.latest
        if interlock.halted:
            self._halted_at = latest.stamp if self._halted_at is None else self._halted_at
            is_still = latest.stamp - self._halted_at >= STILL_S and interlock.resting
        elif self._halted_at is not None and self._pinned is None and interlock.scaling <= RESUMING_SCALING:
            is_still = np.abs(latest.velocity).max() <= RESUMING_RAD_S  # The pause was too short, but it ends slowly.
        else:
            is_over = self._pinned is not None or latest.controller_time > self.stream.end + LONGEST_DELAY_S
            self._in_charge, self._halted_at = interlock.enabled or not is_over, None
            return
        # A halted arm may sag or be pushed, and would then jump back.
        has_moved = self._pinned is None or np.abs(latest.position - self._pinned).max() > PIN_RAD
        if is_still and has_moved:
            self._send(Trajectory(0.0, [(PIN_S, Reference.at_rest(latest.position))]))
            self._pinned, self._set_point = latest.position, None


def _stands(desired: Reference) -> bool:
    return bool(np.abs(desired.velocity).max() <= STANDING_RAD_S)
