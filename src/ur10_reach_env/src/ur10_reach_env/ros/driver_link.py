"""The ros_control arm's side of the driver's topics, and its enable service. The supervisor decides."""

import os
import socket
import threading
import time
from collections.abc import Callable
from contextlib import ExitStack
from typing import Any

import numpy as np
import rosgraph
import rospy
from sensor_msgs.msg import JointState
from std_msgs.msg import Bool, Float64
from std_srvs.srv import SetBool, SetBoolRequest
from trajectory_msgs.msg import JointTrajectory

from ur10_reach_env.guard.guard import Guard
from ur10_reach_env.guard.interlock import ArmStoppedError
from ur10_reach_env.guard.monitor import STALLED_SIMULATION_S, Monitor
from ur10_reach_env.guard.supervisor import FRESH_S, STALE_S, Supervisor, Trajectory
from ur10_reach_env.robots.joints import JOINTS, Array
from ur10_reach_env.robots.motion import Reference
from ur10_reach_env.ros import topics
from ur10_reach_env.ros.master import living_publishers, publishers, robot_description
from ur10_reach_env.ros.messages import ControllerState, trajectory_point
from ur10_reach_env.ros.ownership import owning, still_serves

MASTER_TIMEOUT_S = 5
START_TIMEOUT_S = 10
SIMULATOR_START_TIMEOUT_S = 90
MASTER_POLL_S = 0.2
CANCEL_TIMEOUT_S = 5
FLUSH_S = 0.2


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


class DriverLink(Monitor):
    def __init__(self, guard: Guard, urdf: str | None, on_enable: Callable[[], None], shapes: str = "") -> None:
        """`urdf` is the robot_description that the guard was built from, and `shapes` says what it took from it."""
        settings, self._urdf, self._on_enable, self._shapes = guard.settings, urdf, on_enable, shapes
        controller = rosgraph.names.namespace(rospy.resolve_name(settings.controller_topic))
        # controller_manager loads a controller by this parameter.
        scaled = "scaled" in rospy.get_param(controller + "type", controller).lower()
        supervisor = Supervisor(guard, self._send, scaled)
        silence_s = STALE_S if rospy.rostime.is_wallclock() else STALLED_SIMULATION_S
        super().__init__(supervisor, rospy.get_time, rospy.core.is_shutdown_requested, silence_s)
        self.contacts = 0
        """How often a simulator has told of one."""
        self.touching = False
        self._names = [settings.joint_prefix + name for name in JOINTS]
        self._simulator = settings.simulator and rospy.resolve_name(settings.simulator)
        self._state_topic = controller + "state"
        self._other_joints: list[str] = []
        self._heard: set[str] = set()
        self._closed = threading.Event()
        with ExitStack() as self._cleanup:
            self._cleanup.enter_context(owning(topics.OWNER))
            self._cleanup.enter_context(owning(controller + "owner"))  # Against a node in another namespace.
            # It is never unregistered: its listeners can miss the next one, if that follows at once in this process.
            self._commands = rospy.Publisher(
                settings.controller_topic, JointTrajectory, queue_size=20, tcp_nodelay=True
            )
            self._listen()
            self._connect()
            self._offer_enable()
            self._cleanup = self._cleanup.pop_all()

    def enable(self) -> None:
        # The master is asked outside the lock: a slow answer would let the joint states go stale.
        self._require_description()
        self._note_announced()
        with self.changed:
            self._note_controller()
            self.supervisor.enable(rospy.get_time())
            self.changed.notify_all()

    def watch(self) -> None:
        with self.changed:
            super().watch()
            self._note_controller()

    def close(self) -> None:
        """A caller that ends because of a pause must not leave its plan behind."""
        with self.changed:
            self.interlock.note("node", "the arm is closed")
            halted = self.interlock.halted
            self.changed.wait_for(lambda: rospy.is_shutdown() or not self.supervisor.plan_is_frozen, CANCEL_TIMEOUT_S)
        if halted:
            time.sleep(FLUSH_S)  # rospy sends from a thread that the process does not wait for.
        self._closed.set()
        self._cleanup.close()

    def _listen(self) -> None:
        supervisor, interlock = self.supervisor, self.interlock
        self._subscribe(topics.JOINT_STATES, JointState, self._measure)
        self._subscribe(self._state_topic, ControllerState, self._note_set_point)
        self._subscribe(topics.SPEED_SCALING, Float64, lambda message: supervisor.note_scaling(message.data))
        self._subscribe(topics.PROGRAM_RUNNING, Bool, lambda message: supervisor.note_program(message.data))
        # Their types come with the driver only, and each is one byte.
        self._subscribe(topics.ROBOT_MODE, rospy.AnyMsg, lambda message: interlock.note_robot_mode(message._buff[0]))
        self._subscribe(topics.SAFETY_MODE, rospy.AnyMsg, lambda message: interlock.note_safety_mode(message._buff[0]))
        self._subscribe(topics.CONTACT, Bool, self._touch)

    def _connect(self) -> None:
        """Waits for the driver. A simulator's arm is enabled then."""
        self._await_joints(SIMULATOR_START_TIMEOUT_S if self._simulator else START_TIMEOUT_S)
        if not (rospy.rostime.is_wallclock() or any(living_publishers(rospy.resolve_name("/clock")))):
            raise ConnectionError(
                "/use_sim_time is true, but nothing publishes /clock, so time stands still. Run `rosparam delete "
                "/use_sim_time`, and start this anew, and the driver too if it started while that was set"
            )
        self._require_description()
        self.wait(lambda: self._commands.get_num_connections() and rospy.get_time(), START_TIMEOUT_S)
        self.wait(lambda: self.interlock.has_seen_enough, START_TIMEOUT_S)
        self._note_announced()
        self.watch()
        if self._simulator:
            drivers = publishers(topics.JOINT_STATES) | publishers(topics.PROGRAM_RUNNING)
            if drivers != {self._simulator} or self._simulator not in publishers(topics.CONTACT):
                raise ConnectionError(
                    f"simulator is {self._simulator}, but the arm of {', '.join(sorted(drivers))} may be real"
                )
            with self.changed:  # The arm may still be braking from its last user's commands.
                self.wait(self._is_ready, START_TIMEOUT_S)
                self.supervisor.enable(rospy.get_time())

    def _await_joints(self, timeout: float) -> None:
        interlock, topic = self.interlock, rospy.resolve_name(topics.JOINT_STATES)
        self.wait(lambda: interlock.latest or interlock.problem_with("velocities"), timeout)
        if interlock.latest:
            return
        if unusable := interlock.problem_with("velocities") or interlock.problem_with("implausible"):
            raise ConnectionError(f"on {topic}, {unusable}")
        found = f"; it names {', '.join(self._other_joints)}: set joint_prefix" if self._other_joints else ""
        raise TimeoutError(f"no state of {self._names[0]} on {topic} in {timeout} s{found or ': start the driver'}")

    def _require_description(self) -> None:
        """A driver may have started, or another taken its place, since the guard was built."""
        if robot_description() != self._urdf:
            raise ArmStoppedError("robot_description has changed since this node started: start it anew")

    def _is_ready(self) -> bool:
        now = rospy.get_time()
        return self.supervisor.age(now) < FRESH_S and not self.supervisor.obstacle_to_enabling(now)

    def _offer_enable(self) -> None:
        service = rospy.Service(topics.ENABLE, SetBool, self._switch)
        self._cleanup.callback(service.shutdown)
        threading.Thread(target=self._watch_master, args=(service,), daemon=True).start()

    def _watch_master(self, service: rospy.Service) -> None:
        """Topics outlive the master, but an arm that nobody can disable must not move."""
        while not self._closed.wait(MASTER_POLL_S) and not rospy.core.is_shutdown_requested():
            problem = still_serves(service.resolved_name, service.uri)
            with self.changed:
                self.interlock.note("master", problem)
                self.changed.notify_all()

    def _note_announced(self) -> None:
        """The driver says nothing of a program that has never run, nor does a stopped controller of its state."""
        unheard = {topics.PROGRAM_RUNNING, self._state_topic} - self._heard
        announced = {topic for topic in unheard if publishers(topic)}
        with self.changed:
            if topics.PROGRAM_RUNNING in announced - self._heard:
                self.supervisor.note_program(False)
            self.supervisor.controller_reports |= self._state_topic in announced

    def _note_controller(self) -> None:
        heard = self._commands.get_num_connections()
        self.interlock.note("controller", "" if heard else f"no controller listens on {self._commands.name}")

    def _switch(self, request: SetBoolRequest) -> tuple[bool, str]:
        if not request.data:
            with self.changed:
                self.interlock.trip("")
                self.changed.notify_all()
            return True, "disabled"
        try:
            self.enable()
        except OSError as error:
            return False, str(error)
        self._on_enable()
        return True, ". ".join(filter(None, [f"enabled: {self.supervisor.guard.summary()}", self._shapes]))

    def _subscribe(self, topic: str, kind: type, handle: Callable[[Any], None]) -> None:
        def receive(message: Any) -> None:
            sender = message._connection_header["callerid"]
            with self.changed:
                if self._simulator and sender != self._simulator:
                    self.interlock.note("stranger", f"{sender} publishes {topic} too, so the arm may be real")
                    return
                self._heard.add(topic)
                handle(message)

        self._cleanup.callback(rospy.Subscriber(topic, kind, receive, tcp_nodelay=True).unregister)

    def _measure(self, message: JointState) -> None:
        if not set(self._names) <= set(message.name):  # A gripper's joints come on the same topic.
            self._other_joints = message.name
            return
        lacking = "" if len(message.velocity) == len(message.name) else "the joint states have no velocities"
        self.interlock.note("velocities", lacking)
        self.measure(message.header.stamp.to_sec(), *self._in_order(message.name, message.position, message.velocity))

    def _note_set_point(self, message: Any) -> None:
        if set(self._names) <= set(message.joint_names):
            rows = message.desired.positions, message.desired.velocities, message.actual.positions
            position, velocity, actual = self._in_order(message.joint_names, *rows)
            self.supervisor.note_set_point(message.header.stamp.to_sec(), Reference(position, velocity), actual)
            self.changed.notify_all()

    def _in_order(self, names: list[str], *rows: list[float]) -> list[Array]:
        order = [names.index(name) for name in self._names]
        return [np.array(row)[order] if len(row) == len(names) else np.full(6, np.nan) for row in rows]

    def _touch(self, message: Bool) -> None:
        self.touching = message.data
        self.contacts += message.data

    def _send(self, trajectory: Trajectory) -> None:
        points = [trajectory_point(reference, seconds) for seconds, reference in trajectory.points]
        message = JointTrajectory(joint_names=self._names, points=points)
        message.header.stamp = rospy.Time.from_sec(trajectory.stamp)
        self._commands.publish(message)
