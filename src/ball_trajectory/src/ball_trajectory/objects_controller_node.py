"""Throws balls, and publishes what a tracker sees of them and where they really are."""

import threading
from contextlib import suppress

import rospy
from geometry_msgs.msg import PointStamped
from pydantic import Field
from std_srvs.srv import Trigger, TriggerRequest, TriggerResponse

from ball_trajectory.playback import Playback
from ball_trajectory.ros.area import shared_area
from ball_trajectory.settings import ThrowSettings
from rl_base.ros.frames import stamped_point
from rl_base.ros.node import given_parameters, run_node
from rl_base.transforms import BASE_FRAME

_IDLE_S = 0.01
_QUEUE = 200  # a whole flight


class Parameters(ThrowSettings):
    seed: int = Field(default=0, ge=0)
    episodes: int = Field(default=0, ge=0)
    """How many balls to throw; 0 is no limit."""
    period: float = Field(default=0.0, ge=0)
    """Seconds from one unasked throw to the next; 0 throws only when asked."""
    frame: str = BASE_FRAME


class ObjectsController:
    def __init__(self, parameters: Parameters) -> None:
        self._parameters = parameters
        self._playback = Playback(parameters.scenario(shared_area()), parameters.seed, parameters.episodes)
        self._lock = threading.Lock()
        self._position = rospy.Publisher("ball/position", PointStamped, queue_size=_QUEUE, tcp_nodelay=True)
        self._truth = rospy.Publisher("ball/truth", PointStamped, queue_size=_QUEUE, tcp_nodelay=True)
        rospy.sleep(_IDLE_S)  # a simulated clock reads zero until its first message
        self._thrown_at = self._last_tick = rospy.Time.now()
        rospy.Service("ball/throw", Trigger, self._on_throw)

    def run(self) -> None:
        while not rospy.is_shutdown():
            with self._lock:
                wait = self._tick(rospy.Time.now())
            with suppress(rospy.exceptions.ROSTimeMovedBackwardsException):  # the next tick sees it
                rospy.sleep(wait)

    def _tick(self, now: rospy.Time) -> float:
        """Publishes what is due, and tells how long to wait."""
        if now < self._last_tick:
            rospy.logwarn("the clock jumped back; a ball in flight is dropped")
            self._playback.abort()
            self._thrown_at = now
        self._last_tick = now
        if 0 < self._parameters.period <= (now - self._thrown_at).to_sec() and not self._playback.refusal:
            self._throw()
        elapsed = (now - self._thrown_at).to_sec()
        for sample in self._playback.due(elapsed + 1e-9):  # ROS time counts whole nanoseconds
            stamp = self._thrown_at + rospy.Duration(nsecs=round(sample.offset * 1e9))
            publisher = self._truth if sample.is_truth else self._position
            publisher.publish(stamped_point(sample.position, stamp, self._parameters.frame))
        upcoming = self._playback.next_offset
        if upcoming is None:
            return _IDLE_S
        # Bounded, as the clock may have jumped back since `now`.
        return min(upcoming - (rospy.Time.now() - self._thrown_at).to_sec(), _IDLE_S)

    def _throw(self) -> None:
        self._playback.throw()
        self._thrown_at = rospy.Time.now()

    def _on_throw(self, _: TriggerRequest) -> TriggerResponse:
        with self._lock:
            if refusal := self._playback.refusal:
                return TriggerResponse(False, refusal)
            self._throw()
            return TriggerResponse(True, f"throw {self._playback.thrown}")


def main() -> None:
    run_node("objects_controller", lambda: ObjectsController(Parameters.parse(given_parameters())).run())
