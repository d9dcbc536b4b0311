"""The end of a launch whose work is done.

roslaunch ends by itself only when a required node exits, and reports that in red whatever the exit code. So the node
that exits is one whose name says that all is well, and the worker has the last word while it is being shut down.
"""

import time
from collections.abc import Callable
from contextlib import suppress

import rospy
from std_msgs.msg import Empty

from rl_base.ros.node import run_node

PATIENCE_S = 10


def with_last_word(work: Callable[[], str]) -> None:
    """Runs `work` in a node, and prints what it gives after roslaunch's report."""
    succeeded = rospy.Publisher("~succeeded", Empty, queue_size=1, latch=True)
    last_word = work()
    if succeeded.get_num_connections():
        deadline = time.monotonic() + PATIENCE_S
        with suppress(KeyboardInterrupt):
            succeeded.publish()
            while not rospy.core.is_shutdown_requested() and time.monotonic() < deadline:
                time.sleep(0.02)
        print(f"\033[1;32m{last_word}\033[0m", flush=True)


def main() -> None:
    run_node("succeeded", lambda: rospy.wait_for_message("succeeded", Empty))
