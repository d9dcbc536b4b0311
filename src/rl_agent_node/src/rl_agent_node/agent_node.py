"""Moves the ros_control arm to the latest target."""

import gc
import math
import sys
import threading
from concurrent.futures import Future
from contextlib import closing, suppress
from typing import NamedTuple

import numpy as np
import rosgraph
import rospy
from geometry_msgs.msg import PointStamped
from std_msgs.msg import Bool, Float64
from std_srvs.srv import Trigger, TriggerRequest

from rl_agent_node.agent import Agent
from rl_agent_node.approach import Approach
from rl_base.ros.frames import FrameListener
from rl_base.ros.node import configured_parameters, run_node
from rl_base.transforms import BASE_FRAME
from ur10_reach_env.envs.policy import load_policy
from ur10_reach_env.guard.interlock import ArmStoppedError
from ur10_reach_env.guard.settings import RealArmSettings
from ur10_reach_env.robots.ur10 import Array
from ur10_reach_env.ros import topics
from ur10_reach_env.ros.control_arm import RosControlArm
from ur10_reach_env.ros.ownership import refuse_if_owned

INTERCEPT_LIFE_S = 0.5
"""How long after the ball's arrival its intercept is still a target."""
INTERCEPT_BEYOND_M = 0.1
"""For a ball that comes down up to this far beyond the policy's targets, the arm goes to their edge."""
IDLE_S = 0.02


class Parameters(RealArmSettings):
    policy: str = "reach"
    action_cycle_rate: float | None = None


class Target(NamedTuple):
    position: Array
    expiry: float
    stops: int
    """The arm's count when it came. Enabling again must not resume a motion that was stopped."""


class AgentNode:
    def __init__(self, agent: Agent, arm: RosControlArm) -> None:
        self._agent, self._arm = agent, arm
        self._frames = FrameListener(arm.guard.settings.joint_prefix + BASE_FRAME)
        self._target: Target | str | None = None
        """Or why the last one was refused."""
        self._approach: Approach | None = None
        self._distance = rospy.Publisher("arm/target_distance", Float64, queue_size=1, latch=True)
        self._reached = rospy.Publisher("arm/target_reached", Bool, queue_size=10, latch=True)
        self._tell(math.nan, False)
        self._homing: Future[None] | None = None
        self._one_homing = threading.Lock()
        self._news = threading.Event()
        rospy.Subscriber("target", PointStamped, self._on_target, False, queue_size=1, tcp_nodelay=True)
        rospy.Subscriber("ball/intercept", PointStamped, self._on_target, True, queue_size=1, tcp_nodelay=True)
        rospy.Service("arm/home", Trigger, self._on_home)

    def run(self) -> None:
        while not rospy.core.is_shutdown_requested():
            self._news.clear()
            target, arm = self._target, self._arm
            if self._homing:
                self._go_home(self._homing)
                continue
            if not isinstance(target, Target):
                self._rest(target or "")
            elif not arm.enabled or target.stops != arm.stops or rospy.get_time() >= target.expiry:
                self._rest("")
            elif self._pursue(target.position):
                continue
            self._news.wait(IDLE_S)  # The last command ends at rest, and a new target starts a cycle at once.

    def _rest(self, reason: str) -> None:
        self._arm.hold(reason)
        if self._approach:
            self._approach = None
            self._tell(math.nan, False)

    def _pursue(self, target: Array) -> bool:
        """Runs one cycle and tells so, unless the arm has arrived or is stuck."""
        arm = self._arm
        if not (self._approach and self._approach.serves(target)):
            self._approach = Approach(target)
            arm.hold("")
        approach = self._approach
        if approach.outcome != "moving":
            return False
        state = arm.state()
        tool = self._agent.task.rig.tip_position(state.position)[0]
        approach.follow(arm.time, tool, target)
        distance = math.dist(tool, target)
        self._tell(distance, approach.outcome == "reached")
        if approach.outcome == "stuck":
            cause = arm.guard.obstacle or "the policy finds no way from this pose; call arm/home"
            arm.hold(f"no progress, {distance:.3f} m from the target: {cause}")
        elif approach.outcome == "moving":
            with suppress(ArmStoppedError):  # The arm reports why.
                arm.step(self._agent.command(state, target, arm.kinematics))
            return True
        return False

    def _tell(self, distance: float, reached: bool) -> None:
        self._distance.publish(distance)
        if reached != self._arm.notes.get("target_reached"):
            self._reached.publish(reached)
        self._arm.notes = {"target_distance": distance, "target_reached": reached}

    def _go_home(self, done: Future[None]) -> None:
        self._homing = self._target = None
        self._rest("")
        try:
            self._arm.reset(np.arange(1), np.array([self._agent.task.start_pose]))
            done.set_result(None)
        except (OSError, ValueError) as error:
            done.set_exception(error)

    def _on_home(self, _: TriggerRequest) -> tuple[bool, str]:
        with self._one_homing:
            if not self._arm.enabled:
                return False, "the arm is disabled; call arm/enable to let it move"
            done: Future[None] = Future()
            self._homing = done
            self._news.set()
            error = done.exception()  # The reset has a time-out of its own.
        return (False, str(error)) if error else (True, "the arm rests at its start pose")

    def _on_target(self, message: PointStamped, is_intercept: bool) -> None:
        expiry = message.header.stamp.to_sec() + INTERCEPT_LIFE_S if is_intercept else math.inf
        if not is_intercept:  # `rostopic pub` stamps once, and a target stands where its frame is now.
            message.header.stamp = rospy.Time()
        try:
            position = self._frames.position(message)
            if is_intercept and (region := self._arm.guard.region):
                position = region.drawn_in(position, INTERCEPT_BEYOND_M)
            self._arm.guard.check_target(position)
        except ValueError as error:
            self._target = str(error)
        else:
            self._target = Target(position, expiry, self._arm.stops)
        self._news.set()


def serve() -> None:
    parameters = Parameters.parse(configured_parameters())
    policy = load_policy(parameters.policy)
    agent = Agent(policy, parameters.action_cycle_rate)
    task = agent.settings
    scene = agent.task.scene
    with closing(RosControlArm(parameters, scene, 1, agent.task.rig.limits.period, agent.task)) as arm:
        node = AgentNode(agent, arm)
        rates = task.action_cycle_rate, policy.settings.action_cycle_rate
        rospy.loginfo("running the policy '%s' at %g Hz; it was trained at %g Hz", parameters.policy, *rates)
        gc.freeze()  # A full collection of what the imports made would take several cycles.
        node.run()


def main() -> None:
    # Once this is a node, the master has ended any other of the same name.
    if rosgraph.is_master_online():
        try:
            refuse_if_owned(rosgraph.names.ns_join(rosgraph.names.get_ros_namespace(), topics.OWNER))
        except BlockingIOError as error:
            sys.exit(f"rl_agent_node: {error}")
    run_node("rl_agent_node", serve)
