"""A tree of coordinate frames, as tf publishes it, in pure Python."""

import bisect
import math
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

BASE_FRAME = "base_link"
MAX_AGE_S = 0.5
"""A moving frame whose nearest pose is further than this from a point's time is not trusted."""
_HISTORY_S = 5.0
_STATIC = -math.inf

_Pose = tuple[float, str, Sequence[float], Sequence[float]]  # time, parent, translation, rotation


def position_of(message: Any) -> np.ndarray:
    """Of a point, pose, transform or odometry message, of ROS 1 or ROS 2."""
    for part in ("point", "pose", "pose", "position", "transform", "translation"):
        message = getattr(message, part, message)
    return np.array([message.x, message.y, message.z])


def rotation_in(message: Any) -> np.ndarray:
    """Of a stamped pose, as a matrix."""
    turn = message.pose.orientation
    if not abs(math.hypot(*(xyzw := [turn.x, turn.y, turn.z, turn.w])) - 1) < 0.01:
        raise ValueError(f"the orientation must be a unit quaternion x, y, z, w, not {xyzw}")
    return _matrix((0, 0, 0), xyzw)[:3, :3]


class FrameTree:
    def __init__(self) -> None:
        self._poses: dict[str, list[_Pose]] = {}

    def set(
        self, parent: str, child: str, translation: Sequence[float], xyzw: Sequence[float], time: float | None = None
    ) -> None:
        """The pose of `child` in `parent` at a time, or for ever. As in tf, an invalid one is ignored."""
        if not (math.isfinite(sum(translation)) and abs(math.hypot(*xyzw) - 1) < 0.01):
            return
        child, pose = child.lstrip("/"), (_STATIC if time is None else time, parent.lstrip("/"), translation, xyzw)
        poses = self._poses.setdefault(child, [])
        if time is None or (poses and time < poses[-1][0] - MAX_AGE_S):  # the clock jumped back
            poses.clear()
        bisect.insort(poses, pose, key=_time)
        del poses[: bisect.bisect_left(poses, pose[0] - _HISTORY_S, key=_time)]

    def add(self, message: Any, time: float | None = None) -> None:
        """Like `set`, from a TransformStamped."""
        turn, shift = message.transform.rotation, position_of(message).tolist()
        self.set(message.header.frame_id, message.child_frame_id, shift, (turn.x, turn.y, turn.z, turn.w), time)

    def transform(self, point: np.ndarray, source: str, target: str, time: float) -> np.ndarray:
        """A point of `source` in `target` at a time. Raises ValueError if that is unknown."""
        if source and source.lstrip("/") == target.lstrip("/"):
            return point
        return self.matrix(source, target, time)[:3] @ np.append(point, 1.0)

    def matrix(self, source: str, target: str, time: float) -> np.ndarray:
        """The same for any point, as a 4 by 4 transform."""
        source, target = source.lstrip("/"), target.lstrip("/")
        if not source:
            raise ValueError(f"the point names no frame; set its frame_id, for instance to '{target}'")
        above_target = {frame: rest for frame, *rest in self._ancestors(target, time)}
        for frame, matrix, stale in self._ancestors(source, time):
            if frame in above_target:
                target_matrix, target_stale = above_target[frame]
                if stale or target_stale:
                    raise ValueError(
                        f"the transform of '{stale or target_stale}' is more than {MAX_AGE_S} s off in time"
                    )
                return np.linalg.solve(np.asarray(target_matrix), matrix)
        raise ValueError(f"no transform from '{source}' to '{target}'; publish one on /tf_static or /tf")

    def _ancestors(self, frame: str, time: float) -> Iterator[tuple[str, np.ndarray, str]]:
        """Each frame from this one to the root, the matrix into it, and a frame on the way whose pose is stale."""
        matrix, stale = np.eye(4), ""
        for _ in range(len(self._poses) + 1):  # bounded, as publishers that disagree can make a loop
            yield frame, matrix, stale
            if frame not in self._poses:
                return
            stamp, parent, translation, xyzw = _pose_at(self._poses[frame], time)
            if stamp != _STATIC and abs(stamp - time) > MAX_AGE_S:
                stale = frame
            frame, matrix = parent, _matrix(translation, xyzw) @ matrix


def _time(pose: _Pose) -> float:
    return pose[0]


def _pose_at(poses: list[_Pose], time: float) -> _Pose:
    if time >= poses[-1][0]:
        return poses[-1]
    index = bisect.bisect_right(poses, time, key=_time)
    if index == 0:
        return poses[0]
    (start, parent, from_position, from_xyzw), (end, _, to_position, to_xyzw) = poses[index - 1 : index + 1]
    if poses[index - 1][1:] == poses[index][1:]:  # It stands still, however seldom that is said.
        return time, parent, from_position, from_xyzw
    share = (time - start) / (end - start)
    side = math.copysign(1, np.dot(from_xyzw, to_xyzw))  # q and -q are one rotation
    translation = [a + share * (b - a) for a, b in zip(from_position, to_position, strict=True)]
    xyzw = [a + share * (side * b - a) for a, b in zip(from_xyzw, to_xyzw, strict=True)]
    return start if share < 0.5 else end, parent, translation, xyzw


def _matrix(translation: Sequence[float], xyzw: Sequence[float]) -> np.ndarray:
    x, y, z, w = np.divide(xyzw, math.hypot(*xyzw))
    cross = np.array([[0, -z, y], [z, 0, -x], [-y, x, 0]])
    matrix = np.eye(4)
    matrix[:3, :3] += 2 * (w * cross + cross @ cross)
    matrix[:3, 3] = translation
    return matrix
