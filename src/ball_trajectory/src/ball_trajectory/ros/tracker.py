"""The topics on which a tracker sends the ball."""

from collections.abc import Callable
from typing import Any

import numpy as np
import rospy
from geometry_msgs.msg import PointStamped, PoseStamped, TransformStamped

from rl_base.ros.frames import FrameListener
from rl_base.transforms import position_of

_TOPICS = {"ball/position": PointStamped, "ball/pose": PoseStamped, "ball/transform": TransformStamped}


def subscribe_to_tracker(callback: Callable[[Any], None]) -> list[rospy.Subscriber]:
    return [
        rospy.Subscriber(topic, kind, callback, queue_size=100, tcp_nodelay=True) for topic, kind in _TOPICS.items()
    ]


def ball_position(message: Any, frames: FrameListener) -> np.ndarray:
    """In the listener's frame, or NaN for the 0, 0, 0 of a lost ball. Raises a ValueError if the frame is unknown."""
    position = frames.position(message)
    return position if position_of(message).any() else np.full(3, np.nan)
