"""The ros_control arm's side of the driver's topics, its enable service and its watchdog."""

import os
import socket
import threading
import time
from collections.abc import Callable
from typing import Any

import numpy as np
import rosgraph
import rospy
from sensor_msgs.msg import JointState
from std_msgs.msg import Bool, Float64
from std_srvs.srv import SetBool, SetBoolRequest
from trajectory_msgs.msg import JointTrajectory, JointTrajectoryPoint

from ur10_reach_env.guard.interlock import ArmStoppedError, Interlock, Measurement
from ur10_reach_env.guard.plan import Plan
from ur10_reach_env.guard.settings import RealArmSettings
from ur10_reach_env.robots.ur10 import JOINTS
from ur10_reach_env.ros import topics

MASTER_TIMEOUT_S = 5
START_TIMEOUT_S = 10
SIMULATOR_START_TIMEOUT_S = 90
FRESH_S = 0.1
"""No command follows from an older joint state."""
STALE_S = 0.5
"""By then the arm has long braked, for want of commands. This only says when that becomes a fault."""
STALLED_SIMULATION_S = 15
POLL_S = 0.05


def join_ros() -> None:
    """Makes this process a node, unless it is one."""
    if rospy.core.is_initialized():
        return
    uri = rosgraph.get_master_uri()
    try:
        host, port = rosgraph.network.parse_http_host_and_port(uri)
        socket.create_connection((host, port), MASTER_TIMEOUT_S).close()
    except OSError:
        raise ConnectionError(f"no ROS master at {uri}: start the robot's driver, or set ROS_MASTER_URI") from None
    if host in ("localhost", "127.0.0.1") and "ROS_HOSTNAME" not in os.environ:
        os.environ.setdefault("ROS_IP", "127.0.0.1")  # Or rospy would offer arm/enable on every interface.
    rospy.init_node("ros_control_arm", argv=[], anonymous=True, disable_signals=True)


class DriverLink:
    """`changed` guards the interlock, and is notified with each joint state."""

    def __init__(self, settings: RealArmSettings) -> None:
        self.interlock = Interlock()
        self.changed = threading.Condition()
        self.contacts = 0
        """How often a simulator has told of one."""
        self.touching = False
        self._names = [settings.joint_prefix + name for name in JOINTS]
        self._simulator = settings.simulator and rospy.resolve_name(settings.simulator)
        self._arrival = time.monotonic()
        self._other_joints: list[str] = []
        self._heard: set[str] = set()
        self._commands = rospy.Publisher(settings.controller_topic, JointTrajectory, queue_size=20, tcp_nodelay=True)
        note = self.interlock
        self._subscribers = [
            self._subscribe(topics.JOINT_STATES, JointState, self._measure),
            self._subscribe(topics.SPEED_SCALING, Float64, lambda message: note.note_scaling(message.data)),
            self._subscribe(topics.PROGRAM_RUNNING, Bool, lambda message: note.note_program(message.data)),
            # Their types come with the driver only, and each is one byte.
            self._subscribe(topics.ROBOT_MODE, rospy.AnyMsg, lambda message: note.note_robot_mode(message._buff[0])),
            self._subscribe(topics.SAFETY_MODE, rospy.AnyMsg, lambda message: note.note_safety_mode(message._buff[0])),
            self._subscribe(topics.CONTACT, Bool, self._touch),
        ]
        self._service: rospy.Service | None = None

    @property
    def latest(self) -> Measurement:
        assert self.interlock.latest is not None
        return self.interlock.latest

    @property
    def age(self) -> float:
        """Of the latest joint state, in s of ROS time."""
        return max(rospy.get_time() - self.latest.stamp, 0.0)

    def connect(self) -> None:
        """Waits for the driver. A simulator's arm is enabled then."""
        timeout = SIMULATOR_START_TIMEOUT_S if self._simulator else START_TIMEOUT_S
        if not self.wait(lambda: self.interlock.latest is not None, timeout):
            topic = rospy.resolve_name(topics.JOINT_STATES)
            found = f"; it names {', '.join(self._other_joints)}: set joint_prefix" if self._other_joints else ""
            raise TimeoutError(f"no state of {self._names[0]} on {topic} in {timeout} s{found or ': start the driver'}")
        self.wait(lambda: self._commands.get_num_connections() and rospy.get_time(), START_TIMEOUT_S)
        if self._simulator:
            drivers = topics.publishers(topics.JOINT_STATES) | topics.publishers(topics.PROGRAM_RUNNING)
            if drivers != {self._simulator} or self._simulator not in topics.publishers(topics.CONTACT):
                raise ConnectionError(
                    f"simulator is {self._simulator}, but the arm of {', '.join(sorted(drivers))} may be real"
                )
            self.wait(lambda: topics.PROGRAM_RUNNING in self._heard, START_TIMEOUT_S)
            with self.changed:  # The arm may still be braking from its last user's commands.
                self.wait(lambda: self.age < FRESH_S and self.interlock.resting, START_TIMEOUT_S)
                self.enable()
        self._service = rospy.Service("arm/enable", SetBool, self._switch)

    def enable(self) -> None:
        # The driver says nothing of a program that has never run. The master is asked only then: while `connect`
        # holds the lock, a slow answer would let the joint states go stale.
        announced = topics.PROGRAM_RUNNING in self._heard or topics.publishers(topics.PROGRAM_RUNNING)
        with self.changed:
            if announced and topics.PROGRAM_RUNNING not in self._heard:
                self.interlock.note_program(False)
            self.watch()
            self.interlock.enable()
            self.changed.notify_all()

    def watch(self) -> None:
        """Notes what no message tells: that none comes."""
        with self.changed:
            if rospy.core.is_shutdown_requested():
                self.interlock.trip("")
            silence, age = time.monotonic() - self._arrival, self.age
            stale = age > STALE_S or silence > (STALE_S if rospy.rostime.is_wallclock() else STALLED_SIMULATION_S)
            cause = "the driver's clock is behind this one" if silence < FRESH_S else "none comes"
            self.interlock.note("stale", f"the joint states are stale: {cause}" if stale else "")
            heard = self._commands.get_num_connections()
            self.interlock.note("controller", "" if heard else f"no controller listens on {self._commands.name}")

    def wait(self, condition: Callable[[], object], timeout: float) -> bool:
        """On the wall clock, as a simulated one may stand still."""
        deadline = time.monotonic() + timeout
        with self.changed:
            while not condition():
                if rospy.core.is_shutdown_requested():
                    raise ArmStoppedError("the node is shutting down")
                if time.monotonic() >= deadline:
                    return False
                self.changed.wait(POLL_S)
        return True

    def send(self, plan: Plan, stamp: float) -> None:
        message = JointTrajectory(joint_names=self._names, points=[_point(*plan.end, plan.period)])
        if plan.braking_time:
            message.points.append(_point(plan.rest, np.zeros(6), plan.duration))
        message.header.stamp = rospy.Time.from_sec(stamp)
        self._commands.publish(message)

    def close(self) -> None:
        with self.changed:
            self.interlock.note("node", "the arm is closed")
        if self._service:
            self._service.shutdown()
        # The publisher stays: its listeners can miss the next one, if that follows at once in the same process.
        for subscriber in self._subscribers:
            subscriber.unregister()

    def _switch(self, request: SetBoolRequest) -> tuple[bool, str]:
        if not request.data:
            with self.changed:
                self.interlock.trip("")
                self.changed.notify_all()
            return True, "disabled"
        try:
            self.enable()
        except ArmStoppedError as error:
            return False, str(error)
        return True, "enabled"

    def _subscribe(self, topic: str, kind: type, handle: Callable[[Any], None]) -> rospy.Subscriber:
        def receive(message: Any) -> None:
            sender = message._connection_header["callerid"]
            with self.changed:
                if self._simulator and sender != self._simulator:
                    self.interlock.note("stranger", f"{sender} publishes {topic} too, so the arm may be real")
                    return
                self._heard.add(topic)
                handle(message)

        return rospy.Subscriber(topic, kind, receive, tcp_nodelay=True)

    def _measure(self, message: JointState) -> None:
        try:
            order = [message.name.index(name) for name in self._names]
        except ValueError:  # A gripper's joints come on the same topic.
            self._other_joints = message.name
            return
        position, velocity = (
            np.array([values[index] for index in order]) if len(values) == len(message.name) else np.full(6, np.nan)
            for values in (message.position, message.velocity)
        )
        if self.interlock.measure(message.header.stamp.to_sec(), position, velocity):
            self._arrival = time.monotonic()
        self.changed.notify_all()

    def _touch(self, message: Bool) -> None:
        self.touching = message.data
        self.contacts += message.data


def _point(position: np.ndarray, velocity: np.ndarray, seconds: float) -> JointTrajectoryPoint:
    return JointTrajectoryPoint(position.tolist(), velocity.tolist(), [], [], rospy.Duration.from_sec(seconds))
