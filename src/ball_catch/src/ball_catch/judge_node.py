"""Conducts the demo: sends the arm home, asks for a ball, scores the throw, and at the end gives the catch rate."""

import json
import threading
from functools import partial
from itertools import count
from pathlib import Path
from typing import Any, Literal

import numpy as np
import rospy
from geometry_msgs.msg import PointStamped
from pydantic import Field
from sensor_msgs.msg import JointState
from std_msgs.msg import Bool, String
from std_srvs.srv import Trigger

from ball_catch.referee import FlightRecorder, Referee
from ball_catch.tally import Tally, describe
from ball_trajectory.flight import MAX_GAP_S, Flight
from ball_trajectory.ros.area import shared_area
from ball_trajectory.ros.tracker import ball_position, subscribe_to_tracker
from ball_trajectory.settings import ThrowSettings
from rl_base.ros.ending import with_last_word
from rl_base.ros.frames import FrameListener
from rl_base.ros.node import given_parameters, run_node
from rl_base.settings import Settings
from rl_base.transforms import BASE_FRAME, position_of
from ur10_reach_env.robots.joints import JOINTS
from ur10_reach_env.ros import topics
from ur10_reach_env.ros.deployment import agent_task
from ur10_reach_env.ros.master import wait_for

REST_S = 0.5
"""The arm stands this long before a ball is thrown."""
RETRY_S = 0.5
MAX_VOID_IN_A_ROW = 3


class Parameters(Settings):
    throws: str = "published"
    """Gives the catch radius and the plane, and tells when the throws repeat."""
    catch_radius: float | None = Field(default=None, gt=0, le=1)
    episodes: int = Field(default=20, ge=0)
    """0 goes on until the node is stopped."""
    ball: Literal["thrown", "tracker"] = "thrown"
    mounting_height: float | None = None
    joint_prefix: str | None = None
    """These two are by default the agent's."""
    timeout: float = Field(default=120, gt=0)
    """For each thing that the judge waits for, in s of the wall clock."""
    result: Path | None = None


class Judge:
    def __init__(self, parameters: Parameters) -> None:
        self._episodes, self._await = parameters.episodes, partial(wait_for, timeout=parameters.timeout)
        task, prefix = agent_task("catch", parameters.model_dump(include={"mounting_height", "joint_prefix"}))
        scenario = ThrowSettings(throws=parameters.throws).scenario(shared_area())
        radius, self._area = parameters.catch_radius or scenario.catch_radius, scenario.area
        self._referee = Referee(task.plant, radius)
        self._tracked = parameters.ball == "tracker"
        self._thrown, self._set_size = 0, None if self._tracked else scenario.size
        self._tally = Tally(
            parameters.result, "tracked" if self._tracked else parameters.throws, radius, task.scene.ball
        )
        self._has_cup = task.scene.ball is not None
        self._names = [prefix + name for name in JOINTS]
        self._frames = FrameListener(prefix + BASE_FRAME)
        self._lock = threading.Lock()
        self._recorder: FlightRecorder | None = None
        self._results = rospy.Publisher("catch/result", String, queue_size=10, latch=True)
        self._ready = rospy.Publisher("catch/ready", Bool, queue_size=10, latch=True)
        rospy.Subscriber(topics.JOINT_STATES, JointState, self._on_joints, tcp_nodelay=True)
        if self._tracked:
            self._balls = subscribe_to_tracker(self._on_ball)
        else:
            self._balls = [rospy.Subscriber("ball/truth", PointStamped, self._on_ball, tcp_nodelay=True)]
        if self._has_cup and not self._tracked:
            rospy.Subscriber(topics.PHYSICAL_BALL, PointStamped, self._on_physical_ball, tcp_nodelay=True)
        self._predictor = rospy.Subscriber("ball/status", String)

    def run(self) -> str:
        try:
            self._await("joint states", lambda: self._referee.latest_time > -np.inf)
            self._await("the ball's topic", lambda: any(each.get_num_connections() for each in self._balls))
            self._await("trajectory_prediction", self._predictor.get_num_connections)
            for _ in range(self._episodes) or count():
                self._play()
                if self._has_cup:
                    self._call("arm/empty")
            self._call("arm/home")
        finally:
            rospy.loginfo(self._tally.verdict())
        return f"The demo is over: {self._tally.verdict()}"

    def _play(self) -> None:
        """Judges one throw. One that cannot be judged is counted apart, and made up for."""
        for _ in range(MAX_VOID_IN_A_ROW):
            self._call("arm/home")
            try:
                return self._judge(self._next_flight())
            except ValueError as error:
                rospy.logwarn("a throw is void: %s", error)
                self._tally.void += 1
        raise ValueError(f"{MAX_VOID_IN_A_ROW} throws in a row could not be judged")

    def _next_flight(self) -> Flight:
        self._recorder = recorder = FlightRecorder(self._tracked, self._area.plane_z)
        self._thrown += 1
        self._ready.publish(True)
        if self._tracked:
            rospy.loginfo("ready: throw the ball")
        else:
            start = rospy.get_time()
            self._await("the clock", lambda: abs(rospy.get_time() - start) >= REST_S)
            self._call("ball/throw")

        def finished() -> Flight | None:
            with self._lock:
                return recorder.finished(rospy.get_time())

        try:
            return self._await("a ball's flight", finished)
        finally:
            self._recorder = None
            self._ready.publish(False)

    def _judge(self, flight: Flight) -> None:
        end = flight.times[-1] + self._referee.aftermath_s
        patience = self._referee.aftermath_s + MAX_GAP_S
        self._await("joint states", lambda: self._referee.latest_time >= end or abs(rospy.get_time() - end) > patience)
        with self._lock:
            row = self._referee.judge(flight, self._area)
        result = self._tally.add(row, self._thrown % self._set_size if self._set_size else self._thrown)
        rospy.loginfo(describe(result))
        self._results.publish(json.dumps(result))

    def _call(self, service: str) -> None:
        """Asks until it succeeds: a real arm refuses for as long as it is not enabled."""
        proxy, said = rospy.ServiceProxy(service, Trigger), set()

        def succeeded() -> bool:
            try:
                answer = proxy()
            except rospy.ServiceException:  # Its node is starting or ending.
                return False
            if not answer.success and answer.message not in said:
                said.add(answer.message)
                rospy.logwarn("waiting for %s: %s", service, answer.message)
            return answer.success

        self._await(service, succeeded, period=RETRY_S)

    def _on_joints(self, message: JointState) -> None:
        names, rows = message.name, [message.position, message.velocity]
        is_whole = all(len(row) == len(names) for row in rows)
        if is_whole and set(self._names) <= set(names):  # A gripper's joints come on the same topic.
            position, velocity = np.take(rows, [names.index(name) for name in self._names], axis=1)
            with self._lock:
                self._referee.measure(message.header.stamp.to_sec(), position, velocity)

    def _on_ball(self, message: Any) -> None:
        try:
            position = ball_position(message, self._frames)
        except ValueError as error:
            rospy.logwarn_throttle(5, f"the ball is refused: {error}")
            return
        stamp = (message.header.stamp or rospy.Time.now()).to_sec()
        with self._lock:
            if self._tracked:
                self._referee.see(stamp, position)
            if recorder := self._recorder:
                recorder.update(stamp, position)

    def _on_physical_ball(self, message: PointStamped) -> None:
        with self._lock:
            self._referee.see(message.header.stamp.to_sec(), position_of(message))


def main() -> None:
    run_node("judge", lambda: with_last_word(Judge(Parameters.parse(given_parameters())).run))
