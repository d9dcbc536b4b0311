"""The supervisor for several threads, and the waiting that it never does itself. It knows nothing of ROS."""

import threading
import time
from collections.abc import Callable

from ur10_reach_env.guard.interlock import PAUSED_SCALING, ArmStoppedError
from ur10_reach_env.guard.stream import LONGEST_DELAY_S
from ur10_reach_env.guard.supervisor import FRESH_S, Supervisor
from ur10_reach_env.guard.watchdog import Watchdog
from ur10_reach_env.robots.joints import Array

STALLED_SIMULATION_S = 15
POLL_S = 0.05
WAKING_S = 0.05


class Monitor:
    """`changed` guards the supervisor, and is notified with each state of the joints or the controller."""

    def __init__(
        self, supervisor: Supervisor, now: Callable[[], float], is_ending: Callable[[], bool], silence_s: float
    ) -> None:
        """`now` is the driver's clock. On the wall clock, the joint states may be absent for `silence_s`."""
        self.supervisor, self.interlock = supervisor, supervisor.interlock
        self.changed = threading.Condition()
        self._now, self._is_ending = now, is_ending
        self._arrival = self._woken = time.monotonic()
        self._silence = Watchdog(FRESH_S, silence_s)

    def measure(self, stamp: float, position: Array, velocity: Array) -> None:
        with self.changed:
            if self.supervisor.measure(self._now(), stamp, position, velocity):
                before, self._arrival = self._arrival, time.monotonic()
                if self._arrival - before > FRESH_S:
                    self._woken = self._arrival
            self.changed.notify_all()

    def watch(self) -> None:
        """To be called every POLL_S."""
        with self.changed:
            if self._is_ending():
                self.interlock.trip("")
            self.supervisor.watch(self._now())
            # Stamps do not grow old if the driver's clock is ahead, or if a simulator has died with its clock.
            silent = self._silence.has_expired(time.monotonic() - self._arrival)
            self.interlock.note("silence", "the joint states are stale: none comes" if silent else "")

    def wait(self, condition: Callable[[], object], timeout: float) -> bool:
        """On the wall clock, as a simulated one may stand still."""
        deadline = time.monotonic() + timeout
        with self.changed:
            while not condition():
                if self._is_ending():
                    raise ArmStoppedError("the node is shutting down")
                if time.monotonic() >= deadline:
                    return False
                self.changed.wait(POLL_S)
        return True

    def wait_in_motion(self, condition: Callable[[], bool], stops: int) -> None:
        """Raises an ArmStoppedError if the arm has been disabled since it had this count of `stops`."""
        longest = STALLED_SIMULATION_S + (self.supervisor.guard.period + LONGEST_DELAY_S) / PAUSED_SCALING
        if not self.wait(lambda: self.interlock.stops != stops or condition(), longest):
            self.abort("the joint states are stale: the driver's clock is behind this one, or stands still")
        self.supervisor.require_enabled()
        if self.interlock.stops != stops:
            raise ArmStoppedError("the arm was disabled in the middle of this motion")

    def command(self, velocity: Array, stops: int) -> None:
        """As soon as one may go out."""
        with self.changed:
            self.wait_in_motion(self._may_command, stops)
            self.supervisor.command(self._now(), velocity)

    def abort(self, fault: str) -> None:
        """Disables the arm, and raises an ArmStoppedError."""
        with self.changed:
            self.interlock.trip(fault)
            self.supervisor.require_enabled()

    def _may_command(self) -> bool:
        """When this process wakes from a stall, a simulated clock is as old as the backlog until it has been read."""
        return time.monotonic() - self._woken >= WAKING_S and self.supervisor.may_command(self._now())
