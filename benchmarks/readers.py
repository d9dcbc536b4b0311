"""CPU time of reading a recording and finding its throws, for each kind of file: `python -m benchmarks.readers`."""

import tempfile
from functools import partial
from pathlib import Path

import numpy as np
import tyro
from rosbags import rosbag1, rosbag2
from rosbags.typesys import Stores, get_typestore

from ball_trajectory.ballistics import GRAVITY
from ball_trajectory.recordings import read_throws
from benchmarks.prediction import SEED
from benchmarks.timing import cpu_seconds
from rl_base.tables import TextTable

POINT = "geometry_msgs/msg/PointStamped"
ROWS_PER_THROW = 1000


def recording(rows: int) -> np.ndarray:
    """At 200 Hz: a ball that lies still, and is thrown again and again."""
    times = np.arange(rows) / 200
    since = np.clip(np.arange(rows) % ROWS_PER_THROW / 200 - 1, 0, 0.9)[:, None]
    positions = np.array([4, 0, 1]) + np.array([-4, 0.5, 4]) * since + GRAVITY * since**2 / 2
    return np.column_stack([times, positions + np.random.default_rng(SEED).normal(0, 0.0005, positions.shape)])


def write_table(path: Path, rows: np.ndarray) -> None:
    np.savetxt(path, rows, fmt="%.5f", delimiter=",", header="time,x,y,z", comments="")


def write_bag(path: Path, rows: np.ndarray) -> None:
    is_ros1 = path.suffix == ".bag"
    store = get_typestore(Stores.ROS1_NOETIC if is_ros1 else Stores.ROS2_HUMBLE)
    serialize, types = store.serialize_ros1 if is_ros1 else store.serialize_cdr, store.types
    with rosbag1.Writer(path) if is_ros1 else rosbag2.Writer(path, version=9) as bag:
        connection = bag.add_connection("/ball/position", POINT, typestore=store)
        for time, *position in rows.tolist():
            nanoseconds = round((time + 1) * 1e9)
            stamp = types["builtin_interfaces/msg/Time"](*divmod(nanoseconds, 10**9))
            header = types["std_msgs/msg/Header"](*([0] if is_ros1 else []), stamp, "base_link")
            message = types[POINT](header, types["geometry_msgs/msg/Point"](*position))
            bag.write(connection, nanoseconds, serialize(message, POINT))


FILES = {"CSV": ("a.csv", write_table), "ROS 1 bag": ("a.bag", write_bag), "ROS 2 bag": ("a", write_bag)}


def read_seconds(kind: str, count: int) -> float:
    name, write = FILES[kind]
    with tempfile.TemporaryDirectory() as folder:
        write(path := Path(folder, name), recording(count))
        return cpu_seconds(partial(read_throws, path))


def main(counts: tuple[int, ...] = (3000, 300_000)) -> None:
    """Reads each file once, after a small one that pays for the imports.

    Args:
        counts: Of the samples in a file.
    """
    rows = [[kind, *[f"{read_seconds(kind, count):.3f}" for count in (ROWS_PER_THROW, *counts)][1:]] for kind in FILES]
    TextTable("Seconds to read", ["", *(f"{count:,} samples" for count in counts)], rows).print()


if __name__ == "__main__":
    tyro.cli(main)
