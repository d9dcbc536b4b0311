"""Timing a call, a whole command and a launch."""

import os
import signal
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

from gazebo_lockstep.supervisor import free_port

UR10_RL = Path(sys.executable).with_name("ur10-rl")
PEERS_PYTHON = Path(sys.prefix, "peers/bin/python")

Clock = Callable[[], float]


class Cost(NamedTuple):
    seconds: float
    peak_mb: float
    cpu_seconds: float
    """Of the command and its children. Other work on the machine changes it little."""


def cpu_seconds(work: Callable[[], object]) -> float:
    start = time.process_time()
    work()
    return time.process_time() - start


def calls_per_second(call: Callable[[], object], seconds: float, clock: Clock = time.process_time) -> float:
    """After a first call, which may still have to get ready."""
    call()
    start, calls = clock(), 0
    while (elapsed := clock() - start) < seconds:
        call()
        calls += 1
    return calls / elapsed


@contextmanager
def launched(arguments: str) -> Iterator[subprocess.Popen[bytes]]:
    """roslaunch on a master of its own, which this process and its children then use."""
    port = free_port()
    os.environ["ROS_MASTER_URI"] = f"http://127.0.0.1:{port}"
    with subprocess.Popen(["roslaunch", "-p", str(port), *arguments.split()], stdout=subprocess.DEVNULL) as launch:
        try:
            yield launch
        finally:
            launch.send_signal(signal.SIGINT)


def run(*command: object) -> Cost:
    began = time.time()
    with subprocess.Popen(list(map(str, command)), stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as process:
        _, status, usage = os.wait4(process.pid, 0)
    if status:
        raise subprocess.CalledProcessError(os.waitstatus_to_exitcode(status), process.args)
    return Cost(time.time() - began, usage.ru_maxrss / 1024, usage.ru_utime + usage.ru_stime)
