"""What the project's ROS nodes share."""

import logging
import sys
from types import FrameType

import rospy.core
from rosgraph.roslogging import RospyLogger


def _find_caller(*_: object) -> tuple[str, int, str, None]:
    frame: FrameType = sys._getframe(1)
    while frame.f_back and frame.f_code.co_filename in (logging.__file__, rospy.core.__file__):
        frame = frame.f_back
    return frame.f_code.co_filename, frame.f_lineno, frame.f_code.co_name, None


# Before ros_comm 1.17.3, rosgraph's own loops for ever on Python 3.11 and later, at a node's first line of log.
RospyLogger.findCaller = _find_caller
