"""Moves the ros_control arm to the latest target."""

import gc
import math
import sys
import threading
from collections.abc import Callable
from concurrent.futures import Future
from contextlib import closing, suppress
from dataclasses import dataclass
from functools import partial

import numpy as np
import rosgraph
import rospy
from geometry_msgs.msg import PointStamped, PoseStamped
from std_msgs.msg import Bool, Float64
from std_srvs.srv import Trigger, TriggerRequest
from trajectory_msgs.msg import MultiDOFJointTrajectory
from visualization_msgs.msg import Marker

from ball_trajectory.ros.state import from_message
from rl_agent_node.agent import Agent, heeds_spheres
from rl_agent_node.incoming import expiry_of
from rl_agent_node.pursuit import Pursuit
from rl_agent_node.targets import TargetStream
from rl_base.ros.node import given_parameters, run_node
from ur10_reach_env.guard.interlock import ArmStoppedError
from ur10_reach_env.guard.stream import CONTROL_PERIOD_S
from ur10_reach_env.ros import topics
from ur10_reach_env.ros.control_arm import RosControlArm
from ur10_reach_env.ros.deployment import AGENT, agent_deployment, stated
from ur10_reach_env.ros.messages import body_marker, publish_cell
from ur10_reach_env.ros.ownership import refuse_if_owned
from ur10_reach_env.tasks.cup import CupCatch
from ur10_reach_env.tasks.situation import Goal

INTERCEPT_LIFE_S = 0.5
"""How long after the ball's arrival its intercept is still a target."""
INTERCEPT_BEYOND_M = 0.1
"""For a ball that comes down up to this far beyond the policy's targets, the arm goes to their edge."""
POURING_S = 0.2
IDLE_S = 0.02


@dataclass
class Errand:
    goal: Callable[[float], Goal]
    """After it has been pursued for so many seconds."""
    stops: int
    """The arm's count when it came. Enabling again must not resume a motion that was stopped."""
    expiry: float = math.inf
    began: float | None = None


class AgentNode:
    def __init__(self, agent: Agent, arm: RosControlArm) -> None:
        self._agent, self._arm = agent, arm
        self._errand: Errand | str | None = None
        """Or why the last one was refused."""
        self._pursuit, self._targets = Pursuit(agent, arm.state), TargetStream()
        self._distance = rospy.Publisher("arm/target_distance", Float64, queue_size=1, latch=True)
        self._angle = rospy.Publisher("arm/target_angle", Float64, queue_size=1, latch=True)
        self._reached = rospy.Publisher("arm/target_reached", Bool, queue_size=10, latch=True)
        self._markers = rospy.Publisher("markers", Marker, queue_size=32)
        self._tell()
        self._homing: tuple[Callable[[], None], Future[None]] | None = None
        self._one_homing, self._one_target = threading.Lock(), threading.Lock()
        self._news = threading.Event()
        if "target" in agent.task.reset_options:
            rospy.Subscriber("target", PointStamped, self._on_target, queue_size=1, tcp_nodelay=True)
            rospy.Subscriber("target_pose", PoseStamped, self._on_target, queue_size=1, tcp_nodelay=True)
            rospy.Subscriber("ball/intercept", PointStamped, self._on_intercept, queue_size=1, tcp_nodelay=True)
        if isinstance(task := agent.task, CupCatch):
            rospy.Subscriber("ball/state", MultiDOFJointTrajectory, self._on_ball, task, queue_size=1, tcp_nodelay=True)
            rospy.Service("arm/empty", Trigger, partial(self._on_home, partial(self._empty, task)))
        rospy.Service("arm/home", Trigger, partial(self._on_home, self._return))

    def run(self) -> None:
        while not rospy.core.is_shutdown_requested():
            self._news.clear()
            errand, arm = self._errand, self._arm
            if self._homing:
                self._go_home(*self._homing)
                continue
            if not isinstance(errand, Errand):
                self._rest(errand or "")
            elif not arm.enabled or errand.stops != arm.stops or rospy.get_time() >= errand.expiry:
                self._rest("")
            elif problem := arm.obstacles.problem():
                if errand.began is not None:  # A feed that comes back must not set the arm off by itself.
                    self._give_up(errand, problem)
                self._rest("")
            elif self._pursue(errand):
                continue
            self._news.wait(IDLE_S)  # The last command ends at rest, and a new target starts a cycle at once.

    def _rest(self, reason: str) -> None:
        self._arm.hold(reason)
        if self._pursuit.approach:
            self._pursuit.stop()
            self._tell()

    def _pursue(self, errand: Errand) -> bool:
        """Runs one cycle and tells so, unless the arm has arrived or is stuck."""
        arm, pursuit = self._arm, self._pursuit
        errand.began = arm.time if errand.began is None else errand.began
        goal = errand.goal(arm.time - errand.began)
        goal = goal._replace(spheres=arm.obstacles.spheres() if self._agent.heeds_spheres else None)
        try:
            if goal.waiting is None or not goal.waiting[0]:
                arm.guard.check_target(goal.position[0], None if goal.rotation is None else goal.rotation[0])
        except ValueError as error:
            self._give_up(errand, str(error))
            return True
        before = pursuit.now
        command = pursuit.cycle(arm.time, goal)
        if command:
            arm.hold("")
            with suppress(ArmStoppedError):  # The arm reports why.
                arm.step(command, meanwhile=self._tell)
        elif pursuit.now is not before:
            self._tell()
        return bool(command)

    def _give_up(self, errand: Errand, reason: str) -> None:
        with self._one_target:
            if self._errand is errand:
                self._errand = reason

    def _tell(self) -> None:
        now, approach, arm = self._pursuit.now, self._pursuit.approach, self._arm
        distance, angle = (float(now.distance[0]), float(now.angle[0])) if now else (math.nan, math.nan)
        reached = bool(approach and approach.is_there)
        if approach and approach.outcome == "stuck":
            cause = arm.guard.obstacle or "the policy finds no way from this pose; call arm/home"
            turn = f" and {math.degrees(angle):.1f} degrees" if angle else ""
            arm.hold(f"no progress, {distance:.3f} m{turn} from the target: {cause}")
        self._distance.publish(distance)
        self._angle.publish(angle)
        if reached != arm.notes.get("target_reached"):
            self._reached.publish(reached)
        arm.notes = {"target_distance": distance, "target_angle": angle, "target_reached": reached}
        for name, place in now.goal.bodies.items() if now else ():
            self._markers.publish(body_marker(arm.scene.markers[name], place[0], arm.frames.frame))

    def _return(self) -> None:
        task = self._agent.task
        self._arm.reset(np.arange(1), task.start_pose[None], task.homing_acceleration)

    def _empty(self, task: CupCatch) -> None:
        self._return()
        self._arm.reset(np.arange(1), task.tipped_pose[None])
        rospy.sleep(POURING_S)
        self._arm.reset(np.arange(1), task.start_pose[None])
        self._errand = None  # A tracker may have taken the falling ball for a throw.

    def _go_home(self, motion: Callable[[], None], done: Future[None]) -> None:
        self._homing = self._errand = None
        self._rest("")
        try:
            motion()
            done.set_result(None)
        except (OSError, ValueError) as error:
            done.set_exception(error)

    def _on_home(self, motion: Callable[[], None], _: TriggerRequest) -> tuple[bool, str]:
        with self._one_homing:
            if not self._arm.enabled:
                return False, "the arm is disabled; call arm/enable to let it move"
            done: Future[None] = Future()
            self._homing = motion, done
            self._news.set()
            error = done.exception()  # The reset has a time-out of its own.
        return (False, str(error)) if error else (True, "the arm rests at its start pose")

    def _on_target(self, message: PointStamped | PoseStamped) -> None:
        arm, stamp = self._arm, message.header.stamp.to_sec()
        # `rostopic pub` stamps once, and a target stands where its frame is now.
        message.header.stamp = rospy.Time()

        def errand() -> Errand:
            position, rotation = arm.frames.position(message), None
            if isinstance(message, PoseStamped) and self._agent.takes_rotation:
                rotation = arm.frames.rotation(message)
            elif isinstance(message, PoseStamped):
                rospy.logwarn_once("this policy takes only the position of a target_pose")
            arm.guard.check_target(position, rotation)
            target = self._targets.add(rospy.get_time(), stamp, position, rotation)
            lead = arm.guard.settings.command_lead
            return Errand(lambda elapsed: target.goal(self._agent, rospy.get_time(), lead, elapsed), arm.stops)

        self._take(errand)

    def _on_intercept(self, message: PointStamped) -> None:
        def errand() -> Errand:
            position, arm = self._arm.frames.position(message), self._arm
            if region := arm.guard.region:
                position = region.drawn_in(position, INTERCEPT_BEYOND_M)
            arm.guard.check_target(position)
            expiry = message.header.stamp.to_sec() + INTERCEPT_LIFE_S
            return Errand(lambda elapsed: self._agent.goal(position, None, elapsed), arm.stops, expiry)

        self._take(errand)

    def _on_ball(self, message: MultiDOFJointTrajectory, task: CupCatch) -> None:
        if message.header.frame_id != self._arm.frames.frame:
            rospy.logwarn_throttle(5, f"ball/state is refused, as it is not in {self._arm.frames.frame}")
            return
        (estimate, _), stamp, now = from_message(message), message.header.stamp.to_sec(), rospy.get_time()

        def goal(_: float) -> Goal:
            """For the start of the next cycle, as the arm's state is. 20 ms off would be 6 cm at the cup."""
            lead = self._arm.guard.settings.command_lead - CONTROL_PERIOD_S / 2
            return task.goal_for(estimate, np.array([rospy.get_time() + lead - stamp]))

        if (left := expiry_of(task, estimate, now - stamp, self._pursuit.now)) is not None:
            self._take(lambda: Errand(goal, self._arm.stops, now + left))

    def _take(self, errand: Callable[[], Errand]) -> None:
        """In place of the last one. If it raises a ValueError, the arm holds with that reason."""
        with self._one_target:
            try:
                self._errand = errand()
            except ValueError as error:
                self._errand = str(error)
        self._news.set()


def serve() -> None:
    policy, env = agent_deployment("reach", "~")
    if env.arm.real and "speed_scaling" in stated(given_parameters()):
        raise ValueError("speed_scaling slows only a simulated arm: use the teach pendant's slider, or max_tool_speed")
    period, needs_feed = 1 / env.task.action_cycle_rate, heeds_spheres(policy) and env.arm.real
    with closing(RosControlArm(env.arm, env.scene, 1, period, policy.task, needs_feed)) as arm:
        publish_cell(arm.scene, env.arm.joint_prefix, with_tool=arm.real)
        node = AgentNode(Agent(policy, env, arm.scene), arm)
        rates = env.task.action_cycle_rate, policy.settings.action_cycle_rate
        rospy.loginfo("running '%s' on a %s at %g Hz; it was trained at %g Hz", env.name, arm.scene.robot.title, *rates)
        gc.freeze()  # A full collection of what the imports made would take several cycles.
        node.run()


def main() -> None:
    # Once this is a node, the master has ended any other of the same name.
    if rosgraph.is_master_online():
        try:
            refuse_if_owned(rosgraph.names.ns_join(rosgraph.names.get_ros_namespace(), topics.OWNER))
        except BlockingIOError as error:
            sys.exit(f"rl_agent_node: {error}")
    run_node(AGENT, serve)
