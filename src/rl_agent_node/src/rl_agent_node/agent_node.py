"""Moves the ros_control arm to the latest target."""

import gc
import math
import threading
from concurrent.futures import Future
from contextlib import closing
from typing import NamedTuple

import numpy as np
import rospy
from geometry_msgs.msg import PointStamped
from std_srvs.srv import Trigger, TriggerRequest

from rl_agent_node.agent import Agent
from rl_base.ros.frames import FrameListener
from rl_base.ros.node import configured_parameters, run_node
from rl_base.transforms import BASE_FRAME
from ur10_reach_env.envs.policy import load_policy
from ur10_reach_env.guard.interlock import ArmStoppedError
from ur10_reach_env.guard.settings import RealArmSettings
from ur10_reach_env.robots.ur10 import Array
from ur10_reach_env.ros.control_arm import RosControlArm

INTERCEPT_LIFE_S = 0.5
"""How long after the ball's arrival its intercept is still a target."""
IDLE_S = 0.02


class Parameters(RealArmSettings):
    policy: str = "reach"
    action_cycle_rate: float | None = None


class Target(NamedTuple):
    position: Array
    expiry: float


class AgentNode:
    def __init__(self, agent: Agent, arm: RosControlArm) -> None:
        self._agent, self._arm = agent, arm
        self._frames = FrameListener(arm.guard.settings.joint_prefix + BASE_FRAME)
        self._target: Target | None = None
        self._homing: Future[None] | None = None
        self._one_homing = threading.Lock()
        self._news = threading.Event()
        rospy.Subscriber("target", PointStamped, self._on_target, False, queue_size=1, tcp_nodelay=True)
        rospy.Subscriber("ball/intercept", PointStamped, self._on_target, True, queue_size=1, tcp_nodelay=True)
        rospy.Service("arm/home", Trigger, self._on_home)

    def run(self) -> None:
        was_enabled = False
        while not rospy.core.is_shutdown_requested():
            self._news.clear()
            enabled, target = self._arm.enabled, self._target
            if was_enabled and not enabled:  # Enabling again must not resume a motion that was stopped.
                self._target = None
            was_enabled = enabled
            if self._homing:
                self._go_home(self._homing)
            elif enabled and target and rospy.get_time() < target.expiry:
                self._act(target)
            else:
                self._news.wait(IDLE_S)  # The last command ends at rest, and a new target starts a cycle at once.

    def _act(self, target: Target) -> None:
        try:
            self._arm.step(self._agent.command(self._arm.state(), target.position, self._arm.kinematics))
        except ArmStoppedError:  # The arm reports why.
            self._target = None

    def _go_home(self, done: Future[None]) -> None:
        self._homing = self._target = None
        self._arm.hold("")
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
            self._arm.guard.check_target(position)
        except ValueError as error:
            self._target = None
            self._arm.hold(str(error))
        else:
            self._target = Target(position, expiry)
            self._arm.hold("")
            self._news.set()


def serve() -> None:
    parameters = Parameters.parse(configured_parameters())
    policy = load_policy(parameters.policy)
    agent = Agent(policy, parameters.action_cycle_rate)
    task = agent.settings
    scene = agent.task.scene
    with closing(RosControlArm(parameters, scene, 1, agent.task.rig.limits.period)) as arm:
        node = AgentNode(agent, arm)
        rates = task.action_cycle_rate, policy.settings.action_cycle_rate
        rospy.loginfo("running the policy '%s' at %g Hz; it was trained at %g Hz", parameters.policy, *rates)
        gc.freeze()  # A full collection of what the imports made would take several cycles.
        node.run()


def main() -> None:
    run_node("rl_agent_node", serve)
