import os
import subprocess
import sys

import pytest

rospy = pytest.importorskip("rospy")


def test_a_node_logs_without_rosgraph_s_search_for_the_caller():
    """That search never ends before ros_comm 1.17.3."""
    script = """
import logging, sys, rospy, rosgraph.roslogging
rosgraph.roslogging.RospyLogger.findCaller = lambda *_: sys.exit("it would hang")
import rl_base.ros.node
logging.basicConfig(stream=sys.stdout, format="%(funcName)s")
def caller(): rospy.logwarn("")
caller()
"""
    assert subprocess.check_output([sys.executable, "-c", script], text=True, timeout=60) == "caller\n"


@pytest.mark.parametrize(
    ("parent", "asked", "interrupted"), [("roslaunch", "1", True), ("roslaunch", "", False), ("rostest", "1", False)]
)
def test_a_node_interrupts_only_a_roslaunch_that_asks_for_it(parent, asked, interrupted, tmp_path):
    node = "import rospy, rl_base.ros.ending as ending; rospy.spin = int; ending.end_launch('over')"
    (tmp_path / parent).write_text(f"""
import signal, subprocess, sys
signal.signal(signal.SIGINT, lambda *_: print("interrupted"))
subprocess.run([sys.executable, "-c", {node!r}], check=True)
""")
    output = subprocess.check_output([sys.executable, tmp_path / parent], env=os.environ | {"ENDS_LAUNCH": asked})
    assert b"over" in output
    assert (b"interrupted" in output) == interrupted
