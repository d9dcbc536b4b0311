"""Brings stamped points into the robot's frame through /tf_static and /tf, without the compiled tf2_py."""

import threading
from collections import deque
from typing import Any

import numpy as np
import rospy
from geometry_msgs.msg import Point, PointStamped
from std_msgs.msg import Header
from tf2_msgs.msg import TFMessage

from rl_base.transforms import BASE_FRAME, FrameTree, position_of, rotation_in

UNREAD_MESSAGES = 2000


def stamped_point(position: np.ndarray, stamp: rospy.Time, frame: str = BASE_FRAME) -> PointStamped:
    return PointStamped(Header(stamp=stamp, frame_id=frame), Point(*position.tolist()))


class FrameListener:
    def __init__(self, frame: str = BASE_FRAME) -> None:
        self.frame = frame
        self._tree = FrameTree()
        self._lock = threading.Lock()
        # /tf is busy with the arm's own links, and decoding those would hold up the node's real work.
        self._unread: deque[rospy.AnyMsg] = deque(maxlen=UNREAD_MESSAGES)
        self._subscribers = [
            rospy.Subscriber("/tf_static", TFMessage, self._on_static),
            rospy.Subscriber("/tf", rospy.AnyMsg, self._unread.append),
        ]

    def position(self, message: Any) -> np.ndarray:
        """Of a stamped point, pose or transform, in `frame`. Raises a ValueError that says why it is unknown."""
        with self._lock:
            return self._tree.transform(position_of(message), *self._asked(message.header))

    def rotation(self, message: Any) -> np.ndarray:
        """Of a stamped pose, as a matrix."""
        with self._lock:
            return self._tree.matrix(*self._asked(message.header))[:3, :3] @ rotation_in(message)

    def close(self) -> None:
        for subscriber in self._subscribers:
            subscriber.unregister()

    def _asked(self, header: Header) -> tuple[str, str, float]:
        """From which frame, to which, and when. A stamp of zero is now: the latest transform may be hours old."""
        while self._unread and header.frame_id != self.frame:
            for each in TFMessage().deserialize(self._unread.popleft()._buff).transforms:
                self._tree.add(each, each.header.stamp.to_sec())
        return header.frame_id, self.frame, header.stamp.to_sec() or rospy.get_time()

    def _on_static(self, message: TFMessage) -> None:
        with self._lock:
            for each in message.transforms:
                self._tree.add(each)
