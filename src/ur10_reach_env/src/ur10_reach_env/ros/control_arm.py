"""A UR10 behind a trajectory controller: the real one, or a simulator that looks like it.

Every command ends at rest, and stopping is sending no more of them. That works whatever has gone wrong, and it takes
the one path that the guard has checked.
"""

import threading
import time
from collections import deque
from collections.abc import Callable

import numpy as np
import rospy
from diagnostic_msgs.msg import DiagnosticArray, DiagnosticStatus, KeyValue
from numpy.typing import NDArray

from ur10_reach_env.arms.base import Arm, ArmState
from ur10_reach_env.guard.description import Description
from ur10_reach_env.guard.guard import Guard
from ur10_reach_env.guard.interlock import PAUSED_SCALING, ArmStoppedError
from ur10_reach_env.guard.reset import move_to
from ur10_reach_env.guard.settings import RealArmSettings
from ur10_reach_env.guard.stream import LONGEST_DELAY_S, Stream
from ur10_reach_env.robots.kinematics import Kinematics
from ur10_reach_env.robots.motion import Reference
from ur10_reach_env.robots.ur10 import Array
from ur10_reach_env.ros.driver_link import FRESH_S, POLL_S, STALLED_SIMULATION_S, DriverLink, join_ros
from ur10_reach_env.scene.scene import Scene

REPORT_S = 1.0
TIMED_CYCLES = 2000


class RosControlArm(Arm):
    def __init__(self, settings: RealArmSettings, scene: Scene, count: int, period: float) -> None:
        if count != 1:
            raise ValueError(f"sim 'ros_control' is one arm, not {count}")
        super().__init__(scene, count, period)
        join_ros()
        self.real = settings.simulator is None
        self._link = DriverLink(settings)
        self._interlock = self._link.interlock
        try:
            self.guard = Guard(settings, period, scene.mounting_height, robot_description(settings.joint_prefix))
            self._link.connect()
        except BaseException:
            self._link.close()
            raise
        self._stream = Stream(self.guard, self._link.latest.position, self._link.latest.controller_time)
        self._enables = self._contacts = self._cycles = self._late_cycles = 0
        self._refusal = ""
        self._observed = time.perf_counter()
        self._latencies: deque[float] = deque(maxlen=TIMED_CYCLES)
        self._closed = threading.Event()
        self._diagnostics = rospy.Publisher("/diagnostics", DiagnosticArray, queue_size=10, latch=True)
        self._watchdog = threading.Thread(target=self._watch, daemon=True)
        self._watchdog.start()

    @property
    def kinematics(self) -> Kinematics:
        return self.guard.kinematics

    @property
    def enabled(self) -> bool:
        return self._interlock.enabled

    def reset(self, ids: NDArray[np.intp], joints: Array) -> ArmState:
        if len(ids):
            self.guard.check_pose(joints[0])
            self._prepare()
            move_to(self.guard, joints[0], self._stream.reference, self._cycle)
            arrived = self._stream.due
            self._await(lambda: self._now() > arrived + LONGEST_DELAY_S or self._rests_at(joints[0]))
        return self.state()

    def step(self, reference: Reference) -> ArmState:
        """Takes the reference's velocity as a wish, and returns when the next command is wanted."""
        if not (np.isfinite(reference.position).all() and np.isfinite(reference.velocity).all()):
            self._trip("a command holds NaN or infinity")
        self._cycle(np.zeros(6) if self._refusal else reference.velocity[0])
        return self.state()

    def state(self) -> ArmState:
        """As at the start of the next cycle: the joints were measured a little before, and are carried forward."""
        self._observed = time.perf_counter()
        with self._link.changed:
            self._take_over()
            latest, contacts = self._link.latest, self._link.contacts
            self._late_cycles += self._stream.catch_up(self._now(), self._interlock.scaling)
            position, velocity = self._stream.reference
        measured = latest.position + velocity * (self._stream.due - latest.controller_time)
        touched, self._contacts = self._link.touching or contacts > self._contacts, contacts
        reference = Reference(position[None].copy(), velocity[None].copy())
        return ArmState(measured[None], latest.velocity[None], reference, np.array([touched]), np.array([False]))

    def aim(self, targets: Array) -> None:
        """For a target that the guard refuses, steps hold the arm still."""
        try:
            self.guard.check_target(targets[0])
            self.hold("")
        except ValueError as error:
            self.hold(str(error))

    def hold(self, reason: str) -> None:
        """Turns steps into braking, and reports why, until the reason is empty or another target is shown."""
        self._refusal = reason

    def close(self) -> None:
        if not self._closed.is_set():
            self._closed.set()
            self._watchdog.join()
            self._link.close()
            if not rospy.core.is_shutdown_requested():
                self._report(DiagnosticStatus.WARN, "disabled", "the arm is closed")

    def _cycle(self, velocity: Array) -> Reference:
        link, stream = self._link, self._prepare()
        with link.changed:
            now, latest = self._now(), link.latest
            self._late_cycles += stream.catch_up(now, self._interlock.scaling)
            if not stream.is_followed(latest.controller_time, latest.position):
                self._trip("the arm does not follow its commands")
            self._require_enabled()
            # The controller reads a stamp's distance from its last update as time on its own, scaled clock.
            stamp = latest.stamp + stream.due - latest.controller_time
            if plan := stream.advance(velocity):
                link.send(plan, stamp)
        self._latencies.append(time.perf_counter() - self._observed)
        self._cycles += 1
        self._await(lambda: stream.wants_command(link.latest.controller_time, self._interlock.scaling))
        self._observed = time.perf_counter()
        return stream.reference

    def _prepare(self) -> Stream:
        """Waits until a command may be sent."""
        if not self._interlock.enables:
            timeout = self.guard.settings.enable_timeout
            rospy.logwarn("waiting %g s for: rosservice call %s true", timeout, rospy.resolve_name("arm/enable"))
            self._link.wait(lambda: self._interlock.enables, timeout)
        self._await(lambda: self._link.age <= FRESH_S)
        with self._link.changed:
            self._take_over()
        return self._stream

    def _take_over(self) -> None:
        """While it was disabled, the arm may have been moved."""
        if self._enables != self._interlock.enables:
            self._enables, latest = self._interlock.enables, self._link.latest
            self._stream = Stream(self.guard, latest.position, latest.controller_time)

    def _await(self, condition: Callable[[], bool]) -> None:
        longest = STALLED_SIMULATION_S + (self.period + LONGEST_DELAY_S) / PAUSED_SCALING
        enables = self._interlock.enables
        if not self._link.wait(lambda: not self.enabled or self._interlock.enables != enables or condition(), longest):
            self._trip("the joint states are stale: the driver's clock is behind this one, or stands still")
        self._require_enabled()

    def _require_enabled(self) -> None:
        if not self.enabled:
            fault = self._interlock.fault or self._interlock.problem
            raise ArmStoppedError(f"the arm is disabled{fault and ': ' + fault}; call arm/enable to let it move")

    def _trip(self, fault: str) -> None:
        with self._link.changed:
            self._interlock.trip(fault)
        self._require_enabled()

    def _now(self) -> float:
        """On the controller's clock."""
        return self._link.latest.controller_time + self._link.age * self._interlock.scaling

    def _rests_at(self, joints: Array) -> bool:
        return np.abs(self._link.latest.position - joints).max() < 1e-3 and self._interlock.resting

    def _watch(self) -> None:
        said, when = None, 0.0
        while not self._closed.wait(POLL_S) and not rospy.core.is_shutdown_requested():
            self._link.watch()
            status = self._status()
            if status != said or time.monotonic() - when > REPORT_S:
                if said is None or status[1] != said[1]:
                    rospy.logwarn("arm %s", _text(*status[1:]))  # Lower levels go to standard output, the caller's.
                said, when = status, time.monotonic()
                self._report(*status)

    def _status(self) -> tuple[int, str, str]:
        """Level, state and reason."""
        with self._link.changed:
            if self._interlock.fault:
                return DiagnosticStatus.ERROR, "fault", self._interlock.fault
            if not self.enabled:
                return DiagnosticStatus.WARN, "disabled", self._interlock.problem or "call arm/enable to let it move"
        if self._refusal:
            return DiagnosticStatus.WARN, "holding", self._refusal
        return DiagnosticStatus.OK, "enabled", self.guard.obstacle

    def _report(self, level: int, state: str, reason: str) -> None:
        latencies = sorted(self._latencies.copy()) or [0.0]
        values = {
            "state": state,
            "reason": reason,
            "real": self.real,
            "speed_scaling": self._interlock.scaling,
            "max_tool_speed": self.guard.tool_speed,
            "max_joint_acceleration": self.guard.acceleration,
            "mounting_height": self.guard.mounting_height,
            "cycles": self._cycles,
            "late_cycles": self._late_cycles,
            "latency_median": latencies[len(latencies) // 2],
            "latency_p99": latencies[len(latencies) * 99 // 100],
        }
        pairs = [KeyValue(key, str(value)) for key, value in values.items()]
        message = DiagnosticArray(status=[DiagnosticStatus(level, "arm: guard", _text(state, reason), "ur10", pairs)])
        message.header.stamp = rospy.Time.now()
        self._diagnostics.publish(message)


def robot_description(prefix: str) -> Description:
    """The user's own, where there is one."""
    urdf = rospy.get_param(rospy.search_param("robot_description") or "robot_description", None)
    return Description.parse(urdf, prefix) if urdf else Description.nominal()


def _text(state: str, reason: str) -> str:
    return f"{state}: {reason}" if reason else state
