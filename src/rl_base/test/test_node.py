import subprocess
import sys

import pytest

rospy = pytest.importorskip("rospy")


def test_an_empty_cell_file_is_refused(tmp_path, monkeypatch):
    from rl_base.ros.node import configured_parameters

    (tmp_path / "cell.yaml").write_text("# tool_radius: 0.06\n")
    monkeypatch.setattr(rospy, "get_param", lambda *_: {"config": str(tmp_path / "cell.yaml")})
    with pytest.raises(ValueError, match="holds no settings"):
        configured_parameters()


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
