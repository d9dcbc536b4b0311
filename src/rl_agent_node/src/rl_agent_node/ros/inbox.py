"""The topics that send the arm somewhere. The latest message counts."""

import math
import threading
import time
from collections.abc import Callable, Hashable
from dataclasses import dataclass, field
from functools import partial

import numpy as np
import rospy
from geometry_msgs.msg import PointStamped, PoseStamped
from trajectory_msgs.msg import MultiDOFJointTrajectory

from ball_trajectory.ros.state import from_message
from rl_agent_node.agent import Agent, BallGoal
from rl_agent_node.incoming import expiry_of
from rl_agent_node.places import place_of
from rl_agent_node.pursuit import Pursuit
from rl_agent_node.targets import DRAG_S, Gesture, Gestures, TargetStream
from ur10_reach_env.guard.stream import CONTROL_PERIOD_S
from ur10_reach_env.mdp.situation import Goal
from ur10_reach_env.robots.joints import Array
from ur10_reach_env.ros.control_arm import RosControlArm
from ur10_reach_env.ros.master import living_publishers

INTERCEPT_LIFE_S = 0.5
"""How long after the ball's arrival its intercept is still a target."""
INTERCEPT_BEYOND_M = 0.1
"""For a ball that comes down up to this far beyond the policy's targets, the arm goes to their edge."""
CONNECTING_S, LATCHED_S = 5, 0.3
"""How long a publisher may take to connect, and its latched message to follow."""


@dataclass
class Errand:
    goal: Callable[[float], Goal]
    """After it has been pursued for so many seconds."""
    stops: int
    """The arm's count when it came. Enabling again must not resume a motion that was stopped."""
    expiry: float = math.inf
    gesture: Gesture = field(default_factory=Gesture)
    came: float = field(default_factory=rospy.get_time)
    began: float | None = None
    episode: Hashable = None
    """A task's memory lasts while this stays the same."""


class Inbox:
    def __init__(self, agent: Agent, arm: RosControlArm, pursuit: Pursuit) -> None:
        self._agent, self._arm, self._pursuit = agent, arm, pursuit
        self.errand: Errand | str | None = None
        """Or why the last one was refused."""
        self.news = threading.Event()
        self._lock, self._targets, self._gestures = threading.Lock(), TargetStream(), Gestures()
        self._last_place = np.zeros(0)
        self._pauses, self._heard = 0, -math.inf
        """How often the targets have paused, and when the last one came."""
        self._opened, self._is_new = rospy.get_time(), True
        if agent.takes_targets:
            rospy.Subscriber("ball/intercept", PointStamped, self._on_intercept, queue_size=1, tcp_nodelay=True)
            for topic, kind in (("target", PointStamped), ("target_pose", PoseStamped)):
                _await_latched(rospy.Subscriber(topic, kind, self._on_target, queue_size=1, tcp_nodelay=True))
        if goal_for := agent.goal_for_ball:
            rospy.Subscriber(
                "ball/state", MultiDOFJointTrajectory, self._on_ball, goal_for, queue_size=1, tcp_nodelay=True
            )
        self._is_new = False

    def give_up(self, errand: Errand, reason: str) -> None:
        with self._lock:
            if self.errand is errand:
                self.errand = reason

    def _on_target(self, message: PointStamped | PoseStamped) -> None:
        arm, stamp, now = self._arm, message.header.stamp.to_sec(), rospy.get_time()
        was_latched = self._is_new and message._connection_header.get("latching") == "1"
        self._pauses, self._heard = self._pauses + (now - self._heard > DRAG_S), now
        # `rostopic pub` stamps once, and a target stands where its frame is now.
        message.header.stamp = rospy.Time()

        def errand() -> Errand:
            if 0 < stamp < self._opened <= now or (was_latched and not self._opened <= stamp <= now):
                raise ValueError("the target is older than this node: send it again, with a new stamp or none")
            position, rotation = arm.frames.position(message), None
            if isinstance(message, PoseStamped) and self._agent.takes_rotation:
                rotation = arm.frames.rotation(message)
            elif isinstance(message, PoseStamped):
                rospy.logwarn_once("this policy takes only the position of a target_pose")
            goes_on = self._gestures.goes_on(now, place := place_of(position, rotation))
            arm.guard.check_target(position, rotation)
            if not goes_on:
                self._gestures.begin(now, place)
            target, lead = self._targets.add(now, stamp, position, rotation), arm.guard.settings.command_lead

            def goal(elapsed: float) -> Goal:
                return target.goal(self._agent, rospy.get_time(), lead, elapsed)

            gesture = Gesture(self._gestures.number, rotation is not None)
            episode = self._pauses, gesture.number, arm.stops
            return Errand(goal, arm.stops, gesture=gesture, began=self._began_for(now, place), episode=episode)

        self._take(errand)

    def _began_for(self, now: float, place: Array) -> float | None:
        """A target that is repeated must not start the task's own motion anew each time."""
        last, is_same, self._last_place = self.errand, np.array_equal(place, self._last_place), place
        if is_same and isinstance(last, Errand) and last.stops == self._arm.stops and now - last.came <= DRAG_S:
            return last.began
        return None

    def _on_intercept(self, message: PointStamped) -> None:
        def errand() -> Errand:
            position, arm = self._arm.frames.position(message), self._arm
            if region := arm.guard.region:
                position = region.drawn_in(position, INTERCEPT_BEYOND_M)
            arm.guard.check_target(position)
            expiry = message.header.stamp.to_sec() + INTERCEPT_LIFE_S
            self._gestures.begin(rospy.get_time(), position)  # A prediction may jump, and nobody drags it.
            gesture = Gesture(self._gestures.number, oriented=False)
            return Errand(partial(self._agent.goal, position, None), arm.stops, expiry, gesture, episode=gesture)

        self._take(errand)

    def _on_ball(self, message: MultiDOFJointTrajectory, goal_for: BallGoal) -> None:
        if message.header.frame_id != self._arm.frames.frame:
            rospy.logwarn_throttle(5, f"ball/state is refused, as it is not in {self._arm.frames.frame}")
            return
        (estimate, _), stamp, now = from_message(message), message.header.stamp.to_sec(), rospy.get_time()

        def goal(_: float) -> Goal:
            """For the start of the next cycle, as the arm's state is. 20 ms off would be 6 cm at the cup."""
            lead = self._arm.guard.settings.command_lead - CONTROL_PERIOD_S / 2
            return goal_for(estimate, np.array([rospy.get_time() + lead - stamp]))

        if (left := expiry_of(goal_for, estimate, now - stamp, self._pursuit.now)) is not None:
            self._take(lambda: Errand(goal, self._arm.stops, now + left))

    def _take(self, errand: Callable[[], Errand]) -> None:
        """In place of the last one. If it raises a ValueError, the arm holds with that reason."""
        with self._lock:
            try:
                self.errand = errand()
            except ValueError as error:
                self.errand = str(error)
        self.news.set()


def _await_latched(subscriber: rospy.Subscriber) -> None:
    """Until what was latched before this node's time has come. Without a stamp, only its coming now tells its age."""
    if publishers := len(list(living_publishers(subscriber.resolved_name))):
        deadline = time.monotonic() + CONNECTING_S
        while subscriber.get_num_connections() < publishers and time.monotonic() < deadline:
            time.sleep(0.01)
        time.sleep(LATCHED_S)
