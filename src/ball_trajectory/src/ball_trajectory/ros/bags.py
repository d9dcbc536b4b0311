"""Reads a ball's positions from a rosbag."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np

from rl_base.transforms import FrameTree

_TYPES = ("geometry_msgs/PointStamped", "geometry_msgs/PoseStamped")
_USUAL_TOPICS = ("/ball/position", "/ball/pose")


def read_rows(path: Path, topic: str | None, frame: str | None) -> np.ndarray:
    """Rows of time, x, y and z: in `frame` by the bag's own transforms, or else in the frame of its first sample."""
    try:
        import rosbag
        from genpy import DeserializationError
    except ImportError:
        raise ValueError(f"reading {path} needs ROS's rosbag; run where ROS is, or export the flight as CSV") from None
    try:
        with rosbag.Bag(path) as bag:
            return np.reshape(list(_rows(bag, _ball_topic(bag, topic), frame)), (-1, 4))
    except (rosbag.ROSBagException, DeserializationError, UnicodeError) as error:
        raise ValueError(
            f"{path} is no readable bag ({error}); 'rosbag reindex' mends one that was cut short"
        ) from None
    except ValueError as error:
        raise ValueError(f"{path}: {error}") from None


def _ball_topic(bag: Any, wanted: str | None) -> str:
    topics = [name for name, info in bag.get_type_and_topic_info().topics.items() if info.msg_type in _TYPES]
    if not topics:
        raise ValueError("it has no PointStamped or PoseStamped topic")
    names = ["/" + wanted.lstrip("/")] if wanted else _USUAL_TOPICS
    chosen = [topic for name in names for topic in topics if "/" + topic.lstrip("/") == name]
    if not chosen and (wanted or len(topics) > 1):
        raise ValueError(f"choose the ball's topic from {', '.join(topics)}")
    return (chosen or topics)[0]


def _rows(bag: Any, topic: str, frame: str | None) -> Iterator[list[float]]:
    from rl_base.ros.frames import add_transforms, position_of

    tree = FrameTree()
    for _, message, _ in bag.read_messages(["/tf_static"]):
        add_transforms(tree, message, static=True)
    refusal, found = None, False
    for name, message, received in bag.read_messages([topic, "/tf"]):
        if name == "/tf":
            add_transforms(tree, message, static=False)
            continue
        time, source = (message.header.stamp or received).to_sec(), message.header.frame_id
        frame = source if frame is None else frame
        try:
            position = (
                position_of(message) if source == frame else tree.transform(position_of(message), source, frame, time)
            )
        except ValueError as error:  # the first samples may come before the first transform
            refusal = error
        else:
            found = True
            yield [time, *position]
    if refusal and not found:
        raise refusal
