"""A ball to drag in RViz, whose place is the target."""

import math

import numpy as np
import rospy
from geometry_msgs.msg import Point, PointStamped, Pose, Quaternion
from interactive_markers.interactive_marker_server import InteractiveMarkerServer
from std_msgs.msg import Header
from visualization_msgs.msg import InteractiveMarker, InteractiveMarkerControl, InteractiveMarkerFeedback, Marker

from rl_base.ros.frames import FrameListener
from rl_base.ros.node import given_parameters, run_node
from rl_base.transforms import BASE_FRAME
from ur10_reach_env.ros.messages import marker

NAME = "target"
FIRST_PLACE = (0.7, -0.4, 0.6)
COLOUR = (0.9, 0.25, 0.2, 0.8)
UPRIGHT = Quaternion(0, 0, 0, 1)


class TargetMarker:
    def __init__(self, frame: str) -> None:
        self._frames = FrameListener(frame)
        self._targets = rospy.Publisher("target", PointStamped, queue_size=1)
        self._server = InteractiveMarkerServer("target_marker")
        self._server.insert(_handle(frame), self._on_drag)
        self._server.applyChanges()
        rospy.Subscriber("target", PointStamped, self._on_target, queue_size=1)

    def _on_drag(self, feedback: InteractiveMarkerFeedback) -> None:
        if feedback.event_type != InteractiveMarkerFeedback.POSE_UPDATE:
            return
        self._targets.publish(Header(stamp=rospy.Time.now(), frame_id=feedback.header.frame_id), feedback.pose.position)
        self._server.applyChanges()

    def _on_target(self, message: PointStamped) -> None:
        """Shows the targets of others too."""
        if message._connection_header["callerid"] == rospy.get_name():
            return
        message.header.stamp = rospy.Time()
        try:
            position = self._frames.position(message)
        except ValueError:  # The agent reports it.
            return
        if np.isfinite(position).all():
            self._server.setPose(NAME, Pose(Point(*position.tolist()), UPRIGHT), Header(frame_id=self._frames.frame))
            self._server.applyChanges()


def _handle(frame: str) -> InteractiveMarker:
    ball = marker(NAME, Marker.SPHERE, (0, 0, 0), 0.1, COLOUR)
    ball.header.frame_id = ""  # It moves with the handle.
    half = math.sqrt(0.5)
    turns = {"x": UPRIGHT, "y": Quaternion(0, 0, half, half), "z": Quaternion(0, half, 0, half)}
    control = InteractiveMarkerControl
    arrows = [control(name=axis, orientation=turn, interaction_mode=control.MOVE_AXIS) for axis, turn in turns.items()]
    free = control(name="ball", orientation=UPRIGHT, interaction_mode=control.MOVE_3D, always_visible=True)
    free.markers = [ball]
    pose = Pose(Point(*FIRST_PLACE), UPRIGHT)
    return InteractiveMarker(Header(frame_id=frame), pose, NAME, "", 0.25, [], [free, *arrows])


def serve() -> None:
    TargetMarker(given_parameters().get("frame", BASE_FRAME))
    rospy.spin()


def main() -> None:
    run_node("target_marker", serve)
