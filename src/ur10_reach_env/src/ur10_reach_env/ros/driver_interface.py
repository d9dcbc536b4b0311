"""The robot server's paced mode: a simulated arm behind the UR driver's topics."""

import time
from collections.abc import Callable
from contextlib import closing
from functools import partial
from itertools import takewhile
from queue import SimpleQueue
from typing import Any

import numpy as np
import rospy
from geometry_msgs.msg import PointStamped
from rosgraph_msgs.msg import Clock
from sensor_msgs.msg import JointState
from std_msgs.msg import Bool, Float64, Int8, UInt8
from std_srvs.srv import SetBool, SetBoolRequest, Trigger
from trajectory_msgs.msg import JointTrajectory

from rl_base.ros.frames import FrameListener, stamped_point
from rl_base.transforms import BASE_FRAME, position_of
from ur10_reach_env.arms.base import ArmState
from ur10_reach_env.driver.controller import Point
from ur10_reach_env.driver.pitcher import Pitcher
from ur10_reach_env.driver.settings import DriverSettings
from ur10_reach_env.driver.simulated import SimulatedDriver
from ur10_reach_env.envs.arms import make_arm
from ur10_reach_env.envs.settings import ArmSettings
from ur10_reach_env.guard.interlock import ROBOT_MODE_RUNNING, SAFETY_NORMAL, SAFETY_PROTECTIVE_STOP
from ur10_reach_env.robots.joints import JOINTS
from ur10_reach_env.robots.motion import Reference
from ur10_reach_env.ros import topics
from ur10_reach_env.ros.deployment import simulated, stated
from ur10_reach_env.ros.master import refuse_beside_a_driver
from ur10_reach_env.ros.messages import ControllerState, joint_state, trajectory_point

CONTROLLERS = {True: "scaled_pos_joint_traj_controller", False: "pos_joint_traj_controller"}
"""By whether they are scaled."""
SHOW_EVERY_S = 0.032
"""Between two updates of gzclient's markers."""


class DriverInterface:
    """Callbacks only queue their work: the simulation's thread does it between two control cycles."""

    def __init__(self, driver: SimulatedDriver, gui: bool, prefix: str) -> None:
        self._driver, self._prefix = driver, prefix
        self._work: SimpleQueue[Callable[[], None]] = SimpleQueue()
        self._silent = False
        self._markers: dict[str, PointStamped] = {}
        self._frames = FrameListener() if gui else None
        stream = partial(rospy.Publisher, queue_size=100, tcp_nodelay=True)
        self._clock = stream("/clock", Clock)
        self._true_joints = stream(topics.TRUE_JOINT_STATES, JointState)  # First, as it shows that this is a simulator.
        self._joints = stream(topics.JOINT_STATES, JointState)
        self._scaling = stream(topics.SPEED_SCALING, Float64)
        # ur_dashboard_msgs comes with the driver only. These types are the same on the wire.
        kinds = {topics.PROGRAM_RUNNING: Bool, topics.ROBOT_MODE: Int8, topics.SAFETY_MODE: UInt8, topics.CONTACT: Bool}
        self._latched = {topic: stream(topic, kind, latch=True) for topic, kind in kinds.items()}
        self._said: dict[str, object] = {}
        self._states = {scaled: stream(f"{name}/state", ControllerState) for scaled, name in CONTROLLERS.items()}
        for scaled, name in CONTROLLERS.items():  # A stopped controller listens too.
            self._subscribe(f"{name}/command", JointTrajectory, partial(self._command, scaled))
        self._subscribe("sim/speed_slider", Float64, self._slide)
        for marker, topic in {"target": "target", "ball": "ball/truth"}.items() if gui else ():
            self._subscribe(topic, PointStamped, partial(self._markers.__setitem__, marker))
        if driver.state.ball:
            self._pitcher, self._ball = Pitcher(driver.arm), stream(topics.PHYSICAL_BALL, PointStamped)
            self._subscribe("ball/truth", PointStamped, self._pitch)
        rospy.Service("sim/time", Trigger, lambda _: (True, f"{driver.time:.3f}"))
        rospy.Service("sim/reset_controller", Trigger, self._reset_controller)
        self._offer("sim/run_controller", driver, "controller_started")
        self._offer("sim/scaled_controller", driver, "scaled")
        self._offer("sim/run_program", driver, "program_running")
        self._offer("sim/protective_stop", driver, "protective_stop")
        self._offer("sim/freeze_joint_states", driver, "frozen")
        self._offer("sim/drop_joint_states", self, "_silent")

    def run(self, real_time_factor: float) -> None:
        due, cycles, period = time.monotonic(), 0, self._driver.arm.period
        while not rospy.is_shutdown():
            for _ in range(self._work.qsize()):
                self._work.get()()
            self._driver.step()
            self._publish()
            if (cycles := cycles + 1) % round(SHOW_EVERY_S / period) == 0:
                self._show()
            # Lost time is not made up for: a burst of cycles would be a jump to the other nodes.
            now = time.monotonic()
            due = max(due + period / real_time_factor, now)
            time.sleep(due - now)

    def _publish(self) -> None:
        driver = self._driver
        stamp = rospy.Time(nsecs=round(driver.time * 1e9))
        for topic, value in (
            (topics.PROGRAM_RUNNING, driver.program_running),
            (topics.ROBOT_MODE, ROBOT_MODE_RUNNING),
            (topics.SAFETY_MODE, SAFETY_PROTECTIVE_STOP if driver.protective_stop else SAFETY_NORMAL),
            (topics.CONTACT, bool(driver.state.collision[0])),
        ):
            if self._said.get(topic) != value:
                self._said[topic] = value
                self._latched[topic].publish(value)
        self._clock.publish(stamp)
        self._scaling.publish(driver.scaling)
        if not self._silent:
            self._joints.publish(_joint_state(driver.reported, stamp, self._prefix))
        if (ball := driver.state.ball) and ball.position[0, 2] > -driver.arm.scene.mounting_height:
            self._ball.publish(stamped_point(ball.position[0], stamp, self._prefix + BASE_FRAME))
        controller = driver.controller
        if controller and controller.publishes and self._states[controller.scaled].get_num_connections():
            state = ControllerState(joint_names=[self._prefix + name for name in JOINTS])
            state.header.stamp, state.desired = stamp, trajectory_point(controller.desired)
            state.actual = trajectory_point(Reference(driver.reported.position[0], driver.reported.velocity[0]))
            self._states[controller.scaled].publish(state)
        if self._true_joints.get_num_connections():
            self._true_joints.publish(_joint_state(driver.state, stamp))

    def _pitch(self, message: PointStamped) -> None:
        if message.header.frame_id == self._prefix + BASE_FRAME and np.isfinite(position := position_of(message)).all():
            self._pitcher.follow(message.header.stamp.to_sec(), position, self._driver.time)
        else:
            rospy.logwarn_throttle(5, f"ball/truth is refused: it must be finite, and in {self._prefix + BASE_FRAME}")

    def _show(self) -> None:
        """Again and again, as a gzclient that is still starting misses it."""
        for marker, point in self._markers.items():
            try:
                if self._frames and np.isfinite(position := self._frames.position(point)).all():
                    self._driver.arm.show(marker, position[None])
            except ValueError as error:
                rospy.logwarn_throttle(5, f"the {marker} is not shown: {error}")

    def _command(self, scaled: bool, message: JointTrajectory) -> None:
        points = [
            Point(
                each.time_from_start.to_sec(), [*takewhile(len, (each.positions, each.velocities, each.accelerations))]
            )
            for each in message.points
        ]
        names = [name.removeprefix(self._prefix) for name in message.joint_names if name.startswith(self._prefix)]
        try:
            self._driver.command(names, points, message.header.stamp.to_sec(), scaled)
        except ValueError as error:
            rospy.logwarn_throttle(1, f"a trajectory is dropped: {error}")

    def _reset_controller(self, _: object) -> tuple[bool, str]:
        self._work.put(self._driver.reset_controller)
        return True, ""

    def _slide(self, message: Float64) -> None:
        if 0 <= message.data <= 1:
            self._driver.slider = message.data
        else:
            rospy.logwarn("the speed slider goes from 0 to 1, not to %s", message.data)

    def _subscribe(self, topic: str, kind: type, handle: Callable[[Any], None]) -> None:
        rospy.Subscriber(topic, kind, lambda message: self._work.put(partial(handle, message)), tcp_nodelay=True)

    def _offer(self, service: str, owner: object, flag: str) -> None:
        def switch(request: SetBoolRequest) -> tuple[bool, str]:
            setattr(owner, flag, request.data)
            return True, ""

        rospy.Service(service, SetBool, switch)


def _joint_state(state: ArmState, stamp: rospy.Time, prefix: str = "") -> JointState:
    return joint_state(state.position[0], state.velocity[0], stamp, prefix)


def run(parameters: dict[str, Any]) -> None:
    settings = DriverSettings.among((stated(parameters) | parameters).items())
    task = simulated(parameters, DriverSettings.model_fields).make_task()
    if not rospy.get_param("/use_sim_time", False):
        raise ValueError("the driver mode publishes /clock: set /use_sim_time, as robot_server.launch does")
    refuse_beside_a_driver()
    arm_settings = ArmSettings(sim=settings.sim, gui=settings.gui)
    with closing(make_arm(arm_settings, task.scene, 1, settings.control_period(task.scene.robot))) as arm:
        driver = SimulatedDriver(arm, task.start_pose, settings.delay[-1], settings.speed_scaling)
        interface = DriverInterface(driver, settings.gui, settings.joint_prefix)
        rospy.loginfo("a %s on %s stands behind the driver's topics", task.scene.robot.title, settings.sim)
        interface.run(settings.real_time_factor)
