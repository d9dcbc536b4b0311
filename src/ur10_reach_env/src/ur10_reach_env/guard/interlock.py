"""Whether the arm may move: the enable, and everything that takes it away."""

from collections import deque
from typing import NamedTuple

import numpy as np

from ur10_reach_env.robots.joints import Array

RESTING_SPEED = 0.02
STILL_S = 0.1
"""Rest is judged by the positions of this long. Gazebo reports speeds for joints that stand still."""
RESET_GAP_S = 0.1
"""After so long without data from the robot, the driver resets its controllers."""
FROZEN_MESSAGES = 3
JUMP_RAD = 0.05
PAUSED_SCALING = 0.01
ROBOT_MODE_RUNNING = 7
SAFETY_NORMAL, SAFETY_REDUCED, SAFETY_PROTECTIVE_STOP = 1, 2, 3


class ArmStoppedError(OSError):
    """The arm was asked to move while it is disabled."""


class Measurement(NamedTuple):
    stamp: float
    """On the driver's clock, in s."""
    controller_time: float
    """On the trajectory controller's clock, which speed scaling slows."""
    position: Array
    velocity: Array


class Interlock:
    def __init__(self, full_speed: Array, scaled: bool = True) -> None:
        self._plausible_speed = 2 * full_speed
        self.scaled = scaled
        """Whether the controller's clock follows the speed scaling."""
        self.enabled = False
        self.stops = 0
        """How often the enable has been taken away."""
        self.fault = ""
        """What took the enable away."""
        self.scaling = 1.0
        self.latest: Measurement | None = None
        self._problems = {"stale": "no joint states have come"}
        self._repeats = 0
        self._recent: deque[Measurement] = deque()

    @property
    def problem(self) -> str:
        """What keeps the arm from being enabled now."""
        return "; ".join(self._problems.values())

    @property
    def clock_rate(self) -> float:
        """Of the controller."""
        return self.scaling if self.scaled else 1.0

    @property
    def halted(self) -> bool:
        """Whether the robot holds the arm, while the controller keeps its trajectory."""
        return "scaling" in self._problems or "safety" in self._problems

    @property
    def has_seen_enough(self) -> bool:
        """To tell whether the arm rests."""
        return bool(self._recent) and self._is_old(self._recent[0])

    @property
    def resting(self) -> bool:
        return self.has_seen_enough and not self._has_moved()

    def problem_with(self, subject: str) -> str:
        return self._problems.get(subject, "")

    def enable(self) -> None:
        if self.enabled:
            return
        if self.problem:
            raise ArmStoppedError(self.problem)
        if not self.resting:
            raise ArmStoppedError("the arm is still moving")
        self.enabled, self.fault = True, ""

    def trip(self, fault: str) -> None:
        if self.enabled:
            self.enabled, self.fault = False, fault
            self.stops += 1

    def note(self, subject: str, problem: str) -> None:
        """A problem lasts until an empty one is noted for its subject. The fault that it causes lasts longer."""
        if problem:
            self._problems[subject] = problem
            self.trip(problem)
        else:
            self._problems.pop(subject, None)

    def note_program(self, running: bool) -> None:
        self.note("program", "" if running else "the robot program is not running")

    def note_robot_mode(self, mode: int) -> None:
        self.note("mode", "" if mode == ROBOT_MODE_RUNNING else f"the robot is in mode {mode}, not running")

    def note_safety_mode(self, mode: int) -> None:
        stop = "a protective stop" if mode == SAFETY_PROTECTIVE_STOP else f"safety mode {mode}"
        self.note("safety", "" if mode in (SAFETY_NORMAL, SAFETY_REDUCED) else f"the robot is in {stop}")

    def note_scaling(self, scaling: float) -> None:
        moving = PAUSED_SCALING <= scaling < 2
        self.scaling = scaling if moving else 0.0
        self.note("scaling", "" if moving else f"the robot is paused: its speed scaling is {scaling:.1f}")

    def measure(self, stamp: float, position: Array, velocity: Array) -> bool:
        """Takes in a joint state, and tells whether it can be acted on."""
        last = self.latest or Measurement(stamp, 0.0, position, np.zeros(6))
        elapsed, moved, speed = stamp - last.stamp, np.abs(position - last.position), np.abs(velocity)
        if not ((speed <= self._plausible_speed).all() and np.isfinite(position).all()):
            self.note(
                "implausible", "the joint states are implausible: a NaN, or a speed that this robot does not have"
            )
            return False
        # A driver that has lost its robot goes on publishing the last values.
        same = not moved.any() and np.array_equal(velocity, last.velocity)
        repeated = same and speed.max() > RESTING_SPEED and self._has_moved()
        self._repeats = self._repeats + 1 if repeated else 0
        if self._repeats:
            if self._repeats >= FROZEN_MESSAGES:
                self.note("implausible", "the joint states are frozen")
            return False
        if elapsed < 0:
            self.trip("the joint states' clock jumped back")
            self._recent.clear()
        elif (moved > JUMP_RAD + self._plausible_speed * elapsed).any():
            self.trip(f"the joint states are implausible: a jump of {moved.max():.2f} rad")
        elif elapsed >= RESET_GAP_S and self._has_moved():
            self.trip(f"the joint states were stale for {elapsed:.2f} s, after which the driver resets its controller")
        self.latest = Measurement(stamp, last.controller_time + self.clock_rate * max(elapsed, 0), position, velocity)
        self._recent.append(self.latest)
        while len(self._recent) > 1 and self._is_old(self._recent[1]):
            self._recent.popleft()
        self.note("implausible", "")
        return True

    def _is_old(self, measurement: Measurement) -> bool:
        return self._recent[-1].stamp - measurement.stamp >= STILL_S

    def _has_moved(self) -> bool:
        positions = [measurement.position for measurement in self._recent]
        return bool(positions) and bool(np.ptp(positions, axis=0).max() > RESTING_SPEED * STILL_S)
