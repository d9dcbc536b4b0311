"""The topic `obstacles`, for the ros_control arm."""

import math
import threading

import rospy
from visualization_msgs.msg import Marker, MarkerArray

from rl_base.ros.frames import FrameListener
from ur10_reach_env.guard.feed import Feed, Sighting
from ur10_reach_env.ros import topics
from ur10_reach_env.scene.distances import Spheres


class Obstacles:
    def __init__(self, frames: FrameListener, lead: float, required: bool) -> None:
        """`lead` is how long before it is due a command is made."""
        self._frames, self._lead, self._feed = frames, lead, Feed(required)
        self._lock = threading.Lock()
        self._subscriber = rospy.Subscriber(topics.OBSTACLES, MarkerArray, self._take, tcp_nodelay=True)

    def problem(self) -> str:
        """Why the arm must not move, if there is a reason."""
        with self._lock:
            return self._feed.problem(rospy.get_time())

    def spheres(self) -> Spheres | None:
        """As at the start of the next command."""
        with self._lock:
            return self._feed.spheres(rospy.get_time() + self._lead)

    def forget_the_silent(self) -> None:
        with self._lock:
            self._feed.forget_the_silent(rospy.get_time())

    def close(self) -> None:
        self._subscriber.unregister()

    def _take(self, message: MarkerArray) -> None:
        sender, now, feed = message._connection_header["callerid"], rospy.get_time(), self._feed
        with self._lock:
            try:
                added = [each for each in message.markers if each.action not in (Marker.DELETE, Marker.DELETEALL)]
                sightings = [self._sighting(each, now) for each in added]
                for each in message.markers:
                    if each.action == Marker.DELETE:
                        feed.delete(sender, {_key(each)})
                    elif each.action == Marker.DELETEALL:
                        feed.delete_all(sender, but={each.key for each in sightings})
                feed.take(sender, now, sightings)
            except ValueError as error:
                feed.refuse(sender, now, str(error))

    def _sighting(self, marker: Marker, now: float) -> Sighting:
        x, y, z = marker.scale.x, marker.scale.y, marker.scale.z
        if marker.type != Marker.SPHERE:
            raise ValueError(f"{_key(marker)} has another shape than a sphere: its type is {marker.type}, not 2")
        if max(x, y, z) > 1.01 * min(x, y, z) >= 0:
            raise ValueError(f"{_key(marker)} has another shape than a sphere: its scale is {x:g}, {y:g}, {z:g}")
        radius = max(x, y, z) / 2 if math.isfinite(x + y + z) else math.nan
        stamp, lifetime = marker.header.stamp.to_sec() or now, marker.lifetime.to_sec() or math.inf
        locked = marker.frame_locked and marker.header.frame_id != self._frames.frame
        return Sighting(_key(marker), stamp, self._frames.position(marker), radius, lifetime, locked)


def _key(marker: Marker) -> str:
    return f"marker {marker.id} of {marker.ns!r:.60}"
