"""Reads a ball's positions from a ROS 1 or ROS 2 bag, without ROS."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from rosbags.highlevel import AnyReader
from rosbags.typesys import Stores, get_typestore

from ball_trajectory.recordings.reading import Reading, Recording, candidates
from rl_base.transforms import FrameTree, position_of

_TYPES = {f"geometry_msgs/msg/{name}Stamped" for name in ("Point", "Pose", "PoseWithCovariance", "Transform")}
_TYPES.add("nav_msgs/msg/Odometry")
_USUAL_TOPICS = ("ball/position", "ball/pose", "ball/transform")


class _Stamped(NamedTuple):
    received: float
    time: float
    message: Any


class _Sample(NamedTuple):
    received: float
    time: float
    position: np.ndarray
    frame: str


def read_bag(path: Path, reading: Reading) -> Recording:
    """Each body in the reading's frame by the bag's own transforms, or else in its first sample's."""
    if reading.columns:
        raise ValueError("a bag has no columns; choose the ball with --body")
    # ROS 2 bags from before Iron hold no message definitions.
    types = None if path.suffix == ".bag" else get_typestore(Stores.ROS2_HUMBLE)
    try:
        with AnyReader([path.parent if path.name == "metadata.yaml" else path], default_typestore=types) as bag:
            return Recording(_in_frame(bag, _bodies(bag, reading.body), reading.frame))
    except Exception as error:  # Damage surfaces as whatever rosbags, SQLite or a decompressor raises.
        if type(error) is ValueError:
            raise
        cause = " ".join(str(error).split())[:200]
        raise ValueError(f"it is no readable bag ({cause}); ROS's 'reindex' mends one that was cut short") from None


def _messages(bag: AnyReader, topic: str) -> Iterator[_Stamped]:
    """A message of /tf or /tf_static gives each of its transforms."""
    connections = [each for each in bag.connections if each.topic.lstrip("/") == topic.lstrip("/")]
    for connection, received, data in bag.messages(connections) if connections else ():
        message = bag.deserialize(data, connection.msgtype)
        for each in getattr(message, "transforms", [message]):
            yield _Stamped(received, each.header.stamp.sec + each.header.stamp.nanosec / 1e9 or received / 1e9, each)


def _bodies(bag: AnyReader, wanted: str | None) -> dict[str, list[_Sample]]:
    """Those that may be the ball."""
    topics = sorted({each.topic for each in bag.connections if each.msgtype in _TYPES})
    chosen = [topic for name in ([wanted] if wanted else _USUAL_TOPICS) for topic in topics if _same(topic, name)]
    if chosen or (len(topics) == 1 and not wanted):
        return {topic: list(map(_sample, _messages(bag, topic))) for topic in (chosen or topics)[:1]}
    frames = sorted({each.message.child_frame_id for each in _messages(bag, "/tf")} - set(topics))
    if not topics and not frames:
        raise ValueError("it has no stamped points, poses or transforms, on a topic or on /tf")
    bodies = {
        name: list(map(_sample, _messages(bag, name))) if name in topics else []
        for name in candidates(topics + frames, wanted)
    }
    for each in _messages(bag, "/tf"):
        if (name := each.message.child_frame_id) in bodies and name not in topics:
            bodies[name].append(_sample(each))
    return bodies


def _sample(stamped: _Stamped) -> _Sample:
    return _Sample(stamped.received, stamped.time, position_of(stamped.message), stamped.message.header.frame_id)


def _same(name: str, other: str) -> bool:
    return name.lstrip("/") == other.lstrip("/")


def _in_frame(bag: AnyReader, bodies: dict[str, list[_Sample]], frame: str | None) -> dict[str, np.ndarray]:
    """A body for which there is no transform has no rows. That is an error if it holds for all."""
    rows, refusals = {}, []
    for name, samples in bodies.items():
        try:
            rows[name] = _rows(bag, samples, frame)
        except ValueError as error:
            rows[name] = np.empty((0, 4))
            refusals.append(error)
    if len(refusals) == len(bodies):
        raise refusals[0]
    return rows


def _rows(bag: AnyReader, ball: list[_Sample], frame: str | None) -> np.ndarray:
    tree, moving = FrameTree(), _messages(bag, "/tf")
    for each in _messages(bag, "/tf_static"):
        tree.add(each.message)
    rows, refusal, unread = [], None, next(moving, None)
    for received, time, position, source in ball:
        frame = source if frame is None else frame
        if not position.any():  # The tracker has lost the ball.
            continue
        if not _same(source, frame):
            while unread and unread.received <= received:
                tree.add(unread.message, unread.time)
                unread = next(moving, None)
            try:
                position = tree.transform(position, source, frame, time)
            except ValueError as error:  # The first samples may come before the first transform.
                refusal = error
                continue
        rows.append([time, *position.tolist()])
    if refusal and not rows:
        raise refusal
    return np.reshape(rows, (-1, 4))
