"""The end of a launch whose work is done.

roslaunch reports the exit of a required node in red, whatever its exit code. Ctrl-C is its only quiet way out.
"""

import os
import signal
from pathlib import Path

import rospy

ENDS_LAUNCH = "ENDS_LAUNCH"
"""A launch file sets this variable for the required node whose success is to end it."""


def end_launch(last_word: str) -> None:
    """Interrupts the roslaunch that started this node, if its launch file asks for that, and waits to be shut down."""
    print(f"\033[1;32m{last_word}\033[0m", flush=True)
    if os.environ.get(ENDS_LAUNCH) and _is_roslaunch(parent := os.getppid()):
        os.kill(parent, signal.SIGINT)
        rospy.spin()


def _is_roslaunch(pid: int) -> bool:
    """Not rostest, a launch-prefix or a program that uses roslaunch's API: those have more to do."""
    _interpreter, script, *_ = Path(f"/proc/{pid}/cmdline").read_bytes().split(b"\0")
    return script.rpartition(b"/")[2] == b"roslaunch"
