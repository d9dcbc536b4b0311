"""Timing a whole command."""

import os
import subprocess
import sys
import time
from pathlib import Path
from typing import NamedTuple

UR10_RL = Path(sys.executable).with_name("ur10-rl")
PEERS_PYTHON = Path(sys.prefix, "peers/bin/python")


class Cost(NamedTuple):
    began: float
    """On the clock of files' modification times."""
    seconds: float
    peak_mb: float
    cpu_seconds: float
    """Of the command and its children. Other work on the machine changes it little."""


def run(*command: object) -> Cost:
    began = time.time()
    with subprocess.Popen(list(map(str, command)), stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as process:
        _, status, usage = os.wait4(process.pid, 0)
    if status:
        raise subprocess.CalledProcessError(os.waitstatus_to_exitcode(status), process.args)
    return Cost(began, time.time() - began, usage.ru_maxrss / 1024, usage.ru_utime + usage.ru_stime)
