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
