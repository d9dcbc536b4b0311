"""Reads a ball's positions from a ROS 1 or ROS 2 bag, without ROS."""

from collections.abc import Iterator
from heapq import merge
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
    body: str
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
        return {topic: _on_topic(bag, topic) for topic in (chosen or topics)[:1]}
    frames: dict[str, list[_Sample]] = {}
    for each in _messages(bag, "/tf"):
        samples = frames.setdefault(name := each.message.child_frame_id, [])
        if not wanted or wanted.lstrip("/").lower() in name.lower():  # The others would only fill the memory.
            samples.append(_sample(name, each))
    if not topics and not frames:
        raise ValueError("it has no stamped points, poses or transforms, on a topic or on /tf")
    names = candidates(topics + sorted(frames.keys() - topics), wanted)
    return {name: _on_topic(bag, name) if name in topics else frames.get(name, []) for name in names}


def _on_topic(bag: AnyReader, topic: str) -> list[_Sample]:
    return [_sample(topic, each) for each in _messages(bag, topic)]


def _sample(body: str, stamped: _Stamped) -> _Sample:
    received, time, message = stamped
    return _Sample(received, time, body, position_of(message), message.header.frame_id)


def _same(name: str, other: str) -> bool:
    return name.lstrip("/") == other.lstrip("/")


def _in_frame(bag: AnyReader, bodies: dict[str, list[_Sample]], frame: str | None) -> dict[str, np.ndarray]:
    """A body for which there is no transform has no rows. That is an error if it holds for all."""
    tree, moving = FrameTree(), _messages(bag, "/tf")
    for each in _messages(bag, "/tf_static"):
        tree.add(each.message)
    rows: dict[str, list[list[float]]] = {name: [] for name in bodies}
    refusals, unread = {}, next(moving, None)
    # In the order of their arrival, so that one pass over /tf serves all bodies.
    for received, time, body, position, source in merge(*bodies.values(), key=lambda sample: sample.received):
        target = bodies[body][0].frame if frame is None else frame
        if not position.any():  # The tracker has lost the ball.
            continue
        if not _same(source, target):
            while unread and unread.received <= received:
                tree.add(unread.message, unread.time)
                unread = next(moving, None)
            try:
                position = tree.transform(position, source, target, time)
            except ValueError as error:  # The first samples may come before the first transform.
                refusals[body] = error
                continue
        rows[body].append([time, *position.tolist()])
    if len(refusals) == len(bodies) and not any(rows.values()):
        raise refusals[next(iter(bodies))]
    return {name: np.reshape(each, (-1, 4)) for name, each in rows.items()}
