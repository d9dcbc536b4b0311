"""An arm behind a trajectory controller: the real one, or a simulator that looks like it.

The supervisor decides what is sent. This is its `Arm`, and reports what it says.
"""

import math
import threading
import time
from collections import deque
from collections.abc import Callable

import numpy as np
import rospy
from diagnostic_msgs.msg import DiagnosticArray, DiagnosticStatus, KeyValue
from numpy.typing import NDArray

from rl_base.ros.frames import FrameListener
from rl_base.transforms import BASE_FRAME
from ur10_reach_env.arms.base import Arm, ArmState
from ur10_reach_env.envs.policy_region import policy_region
from ur10_reach_env.guard.description import Description
from ur10_reach_env.guard.guard import Guard
from ur10_reach_env.guard.interlock import ArmStoppedError
from ur10_reach_env.guard.monitor import POLL_S
from ur10_reach_env.guard.reset import move_to
from ur10_reach_env.guard.settings import RealArmSettings
from ur10_reach_env.guard.stream import LONGEST_DELAY_S
from ur10_reach_env.mdp.task import Task
from ur10_reach_env.robots.joints import Array
from ur10_reach_env.robots.motion import Reference
from ur10_reach_env.ros import topics
from ur10_reach_env.ros.driver_link import DriverLink, join_ros
from ur10_reach_env.ros.master import robot_description
from ur10_reach_env.ros.obstacles import Obstacles
from ur10_reach_env.scene.scene import Scene

REPORT_S = 1.0
TIMED_CYCLES = 2000
LEVELS = {"enabled": DiagnosticStatus.OK, "fault": DiagnosticStatus.ERROR}


class RosControlArm(Arm):
    def __init__(
        self,
        settings: RealArmSettings,
        scene: Scene,
        count: int,
        period: float,
        task: Task | None = None,
        needs_obstacles: bool = False,
    ) -> None:
        """`task` is the policy's, where that is known. An arm that `needs_obstacles` holds until they come."""
        if count != 1:
            raise ValueError(f"sim 'ros_control' is one arm, not {count}")
        join_ros()
        urdf = robot_description()
        described = Description(urdf, settings.joint_prefix) if urdf else None
        super().__init__(described.applied_to(scene) if described else scene, count, period)
        self.flange = described.flange if described else "tool0"
        """The link on which the tool stands."""
        self.real = settings.simulator is None
        region = policy_region(task) if task else None
        guarded, shapes = self.scene, ""
        if described and self.real:  # Only the guard gets them, so that a policy sees the cell that it knows.
            guarded, shapes = described.with_shapes(self.scene)
        self.guard = Guard(settings, guarded, period, region, described.speed if described else math.inf)
        self.frames = FrameListener(settings.joint_prefix + BASE_FRAME)
        self.obstacles = Obstacles(self.frames, settings.command_lead, needs_obstacles)
        self._link = DriverLink(self.guard, urdf, self.obstacles.forget_the_silent, shapes)
        self._supervisor, self._interlock = self._link.supervisor, self._link.interlock
        if task and (shortfall := self.guard.shortfall(task.plant.limits)):
            rospy.logwarn("%s", shortfall)
        self.notes: dict[str, object] = {}
        """The caller's own values for /diagnostics."""
        self._contacts = 0
        self._observed = time.perf_counter()
        self._latencies: deque[float] = deque(maxlen=TIMED_CYCLES)
        self._closed = threading.Event()
        self._diagnostics = rospy.Publisher("/diagnostics", DiagnosticArray, queue_size=10, latch=True)
        self._watcher = threading.Thread(target=self._watch, daemon=True)
        self._watcher.start()

    @property
    def enabled(self) -> bool:
        return self._interlock.enabled

    @property
    def stops(self) -> int:
        """How often it has been disabled, by whatever cause."""
        return self._interlock.stops

    @property
    def time(self) -> float:
        """On the controller's clock, which speed scaling slows."""
        return self._supervisor.latest.controller_time

    def reset(self, ids: NDArray[np.intp], joints: Array, acceleration: float = math.inf) -> ArmState:
        if len(ids):
            self.guard.check_pose(joints[0])
            stops = self._begin()

            def step(velocity: Array) -> Reference:
                if problem := self.obstacles.problem():
                    raise ArmStoppedError(problem)
                return self._cycle(velocity, stops)

            self.guard.spheres = self.obstacles.spheres()
            move_to(self.guard, joints[0], self._supervisor.stream.reference, step, acceleration)
            arrived = self._supervisor.stream.due
            self._link.wait_in_motion(lambda: self.time > arrived + LONGEST_DELAY_S or self._rests_at(joints[0]), stops)
        return self.state()

    def step(self, reference: Reference, meanwhile: Callable[[], object] = lambda: None) -> ArmState:
        """Asks the guard for the reference's velocity, and returns when the next command is wanted.

        `meanwhile` is called once the command is out.
        """
        if not (np.isfinite(reference.position).all() and np.isfinite(reference.velocity).all()):
            self._link.abort("a command holds NaN or infinity")
        stops = self._begin()
        holds = self._supervisor.refusal or self.obstacles.problem()
        self._cycle(np.zeros(6) if holds else reference.velocity[0], stops, meanwhile)
        return self.state()

    def state(self) -> ArmState:
        self._observed = time.perf_counter()
        with self._link.changed:
            touched, self._contacts = self._link.touching or self._link.contacts > self._contacts, self._link.contacts
            return self._supervisor.state(rospy.get_time(), touched)

    def aim(self, targets: Array) -> None:
        """For a target that the guard refuses, steps hold the arm still."""
        try:
            self.guard.check_target(targets[0])
            self.hold("")
        except ValueError as error:
            self.hold(str(error))

    def hold(self, reason: str) -> None:
        """Turns steps into braking, and reports why, until the reason is empty or another target is aimed at."""
        self._supervisor.refusal = reason

    def close(self) -> None:
        if not self._closed.is_set():
            self._closed.set()
            self._watcher.join()
            self._link.close()
            self.obstacles.close()
            self.frames.close()
            if not rospy.core.is_shutdown_requested():
                self._report("disabled", "the arm is closed")

    def _begin(self) -> int:
        """Gives the count of stops, by which a motion knows that it was interrupted. The first waits for the enable."""
        if not (self.enabled or self.stops):
            timeout = self.guard.settings.enable_timeout
            rospy.logwarn("waiting %g s for: rosservice call %s true", timeout, rospy.resolve_name(topics.ENABLE))
            self._link.wait(lambda: self.enabled or self.stops, timeout)
        with self._link.changed:
            self._supervisor.require_enabled()
            return self.stops

    def _cycle(self, velocity: Array, stops: int, meanwhile: Callable[[], object] = lambda: None) -> Reference:
        self.guard.spheres = self.obstacles.spheres()
        self._link.command(velocity, stops)
        self._latencies.append(time.perf_counter() - self._observed)
        meanwhile()
        self._link.wait_in_motion(self._supervisor.wants_command, stops)
        self._observed = time.perf_counter()
        return self._supervisor.stream.reference

    def _rests_at(self, joints: Array) -> bool:
        return np.abs(self._supervisor.latest.position - joints).max() < 1e-3 and self._interlock.resting

    def _watch(self) -> None:
        said, when = ("", ""), 0.0
        while not self._closed.wait(POLL_S) and not rospy.core.is_shutdown_requested():
            with self._link.changed:
                self._link.watch()
                status = self._supervisor.status(rospy.get_time())
            if status[0] in ("enabled", "holding") and (problem := self.obstacles.problem()):
                status = "holding", problem
            if status != said or time.monotonic() - when > REPORT_S:
                if status[0] != said[0]:
                    rospy.logwarn("arm %s", _text(*status))  # Lower levels go to standard output, the caller's.
                said, when = status, time.monotonic()
                self._report(*status)

    def _report(self, state: str, reason: str) -> None:
        latencies = sorted(self._latencies.copy()) or [0.0]
        values = {
            "state": state,
            "reason": reason,
            "real": self.real,
            "speed_scaling": self._interlock.scaling,
            "max_tool_speed": self.guard.tool_speed,
            "max_joint_acceleration": self.guard.acceleration,
            "mounting_height": self.scene.mounting_height,
            "cycles": self._supervisor.cycles,
            "late_cycles": self._supervisor.late_cycles,
            "latency_median": latencies[len(latencies) // 2],
            "latency_p99": latencies[len(latencies) * 99 // 100],
        }
        pairs = [KeyValue(key, str(value)) for key, value in (values | self.notes).items()]
        level = LEVELS.get(state, DiagnosticStatus.WARN)
        name = f"{rospy.resolve_name('arm').lstrip('/')}: guard"  # All namespaces share /diagnostics.
        status = DiagnosticStatus(level, name, _text(state, reason), self.scene.robot.name, pairs)
        message = DiagnosticArray(status=[status])
        message.header.stamp = rospy.Time.now()
        self._diagnostics.publish(message)


def _text(state: str, reason: str) -> str:
    return f"{state}: {reason}" if reason else state
