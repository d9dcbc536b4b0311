"""Moves the ros_control arm to the latest target."""

import gc
import math
import sys
import threading
from collections.abc import Callable
from concurrent.futures import Future
from contextlib import closing, suppress
from functools import partial

import rosgraph
import rospy
from std_msgs.msg import Bool, Float64
from std_srvs.srv import Trigger, TriggerRequest
from visualization_msgs.msg import Marker

from rl_agent_node.agent import ARM, Agent, heeds_spheres
from rl_agent_node.pursuit import Pursuit
from rl_agent_node.ros.inbox import Errand, Inbox
from rl_base.ros.node import given_parameters, run_node
from ur10_reach_env.guard.interlock import ArmStoppedError
from ur10_reach_env.robots.joints import Array
from ur10_reach_env.ros import topics
from ur10_reach_env.ros.control_arm import RosControlArm
from ur10_reach_env.ros.deployment import AGENT, agent_deployment, stated
from ur10_reach_env.ros.messages import body_marker, publish_cell
from ur10_reach_env.ros.ownership import refuse_if_owned

POURING_S = 0.2
IDLE_S = 0.02
WAITING_S = 30
"""How long a target waits for the enable or for the obstacles. Later, its sender no longer expects a motion."""


class AgentNode:
    def __init__(self, agent: Agent, arm: RosControlArm) -> None:
        self._agent, self._arm = agent, arm
        self._pursuit = Pursuit(agent, arm.state, arm.guard.acceleration)
        self._distance = rospy.Publisher("arm/target_distance", Float64, queue_size=1, latch=True)
        self._angle = rospy.Publisher("arm/target_angle", Float64, queue_size=1, latch=True)
        self._reached = rospy.Publisher("arm/target_reached", Bool, queue_size=10, latch=True)
        self._markers = rospy.Publisher("markers", Marker, queue_size=32)
        self._tell()
        self._homing: tuple[Callable[[], None], Future[None]] | None = None
        self._one_homing, self._detour = threading.Lock(), threading.Event()
        self._inbox = Inbox(agent, arm, self._pursuit)
        rospy.Service("arm/detour", Trigger, self._on_detour)
        if (tipped := getattr(agent.task, "tipped_pose", None)) is not None:
            rospy.Service("arm/empty", Trigger, partial(self._on_home, partial(self._empty, tipped)))
        rospy.Service("arm/home", Trigger, partial(self._on_home, self._return))

    def run(self) -> None:
        while not rospy.core.is_shutdown_requested():
            self._inbox.news.clear()
            errand, arm = self._inbox.errand, self._arm
            if self._homing:
                self._go_home(*self._homing)
                continue
            if not isinstance(errand, Errand):
                self._rest(errand or "")
            elif errand.stops != arm.stops or rospy.get_time() >= errand.expiry:
                self._rest("")
            elif errand.began is None and rospy.get_time() - errand.came > WAITING_S:
                self._inbox.give_up(errand, f"the target has waited for over {WAITING_S} s: send it again")
            elif not arm.enabled:
                self._rest("")
            elif problem := arm.obstacles.problem():
                if errand.began is not None:  # A feed that comes back must not set the arm off by itself.
                    self._inbox.give_up(errand, problem)
                self._rest("")
            elif self._detour.is_set():
                self._detour.clear()
                self._pursuit.take_detour(self._unwind)
                continue
            elif self._pursue(errand):
                continue
            self._inbox.news.wait(IDLE_S)  # The last command ends at rest, and a new target starts a cycle at once.

    def _rest(self, reason: str) -> None:
        self._arm.hold(reason)
        self._detour.clear()
        if self._pursuit.now:
            self._pursuit.stop()
            self._tell()

    def _pursue(self, errand: Errand) -> bool:
        """Runs one cycle and tells so, unless the arm has arrived, is stuck or refuses a detour."""
        arm, pursuit = self._arm, self._pursuit
        errand.began = arm.time if errand.began is None else errand.began
        before, elapsed = pursuit.now, arm.time - errand.began
        spheres = arm.obstacles.spheres() if self._agent.heeds_spheres else None
        try:
            goal = pursuit.goal(lambda: errand.goal(elapsed)._replace(spheres=spheres), errand.episode)
            if goal.waiting is None or not goal.waiting[0]:
                arm.guard.check_target(goal.position[0], None if goal.rotation is None else goal.rotation[0])
            command = pursuit.cycle(arm.time, goal, errand.gesture)
        except ValueError as error:
            self._inbox.give_up(errand, str(error))
            return True
        if command:
            arm.hold("")
            with suppress(ArmStoppedError):  # The arm reports why.
                arm.step(command, meanwhile=self._tell)
        elif pursuit.now is not before or pursuit.has_given_up:
            self._tell()
        return bool(command)

    def _unwind(self, joints: Array) -> None:
        self._arm.hold("")
        self._arm.reset(ARM, joints[None])

    def _tell(self) -> None:
        now, approach, arm = self._pursuit.now, self._pursuit.approach, self._arm
        distance, angle = (float(now.distance[0]), float(now.angle[0])) if now else (math.nan, math.nan)
        reached = self._pursuit.has_arrived
        if refusal := self._pursuit.leash.refusal:
            arm.hold(refusal)
        elif self._pursuit.has_given_up:
            arm.hold(
                f"the task has {self._pursuit.outcome}: to start anew, send a target after a pause, or call arm/home"
            )
        elif approach and approach.outcome == "stuck":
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
        self._arm.reset(ARM, task.start_pose[None], task.homing_acceleration)

    def _empty(self, tipped: Array) -> None:
        self._return()
        self._arm.reset(ARM, tipped[None])
        rospy.sleep(POURING_S)
        self._arm.reset(ARM, self._agent.task.start_pose[None])
        self._inbox.errand = None  # A tracker may have taken the falling ball for a throw.

    def _go_home(self, motion: Callable[[], None], done: Future[None]) -> None:
        self._homing = self._inbox.errand = None
        self._rest("")
        self._pursuit.end_episode()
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
            self._inbox.news.set()
            error = done.exception()  # The reset has a time-out of its own.
        return (False, str(error)) if error else (True, "the arm rests at its start pose")

    def _on_detour(self, _: TriggerRequest) -> tuple[bool, str]:
        if not self._pursuit.leash.refusal:
            return False, "the arm has refused no detour"
        self._detour.set()
        self._inbox.news.set()
        return True, "the arm takes the detour"


def serve() -> None:
    policy, env = agent_deployment("reach", "~")
    if env.arm.real and "speed_scaling" in stated(given_parameters()):
        raise ValueError("speed_scaling slows only a simulated arm: use the teach pendant's slider, or max_tool_speed")
    period, needs_feed = 1 / env.task.action_cycle_rate, heeds_spheres(policy) and env.arm.real
    with closing(RosControlArm(env.arm, env.scene, 1, period, policy.task, needs_feed)) as arm:
        publish_cell(arm.guard.scene, env.arm.joint_prefix, arm.flange if arm.real else None)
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
