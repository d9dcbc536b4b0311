"""From arrays to ROS messages."""

from collections.abc import Sequence

import rospy
from sensor_msgs.msg import JointState
from std_msgs.msg import ColorRGBA
from visualization_msgs.msg import Marker, MarkerArray

from rl_base.transforms import BASE_FRAME
from ur10_reach_env.robots.joints import JOINTS, Array
from ur10_reach_env.scene.markers import cell_markers
from ur10_reach_env.scene.scene import Body, Scene

TARGET_COLOUR = (0.9, 0.25, 0.2, 0.6)
_NAMES = sorted(JOINTS)
_ORDER = [JOINTS.index(name) for name in _NAMES]


def joint_state(position: Array, velocity: Array, stamp: rospy.Time | None = None) -> JointState:
    """In alphabetical order, as ros_control has it."""
    message = JointState(name=_NAMES, position=position[_ORDER].tolist(), velocity=velocity[_ORDER].tolist())
    message.header.stamp = rospy.Time.now() if stamp is None else stamp
    return message


def marker(name: str, kind: int, position: Sequence[float] | Array, size: float, rgba: Sequence[float]) -> Marker:
    message = Marker(ns=name, type=kind, color=ColorRGBA(*rgba))
    message.header.frame_id = BASE_FRAME
    message.pose.position.x, message.pose.position.y, message.pose.position.z = map(float, position)
    message.pose.orientation.w = 1
    message.scale.x = message.scale.y = message.scale.z = size
    return message


def body_marker(body: Body, position: Sequence[float] | Array) -> Marker:
    message = marker(body.name, Marker.CUBE if body.shape == "box" else Marker.SPHERE, position, 0, body.colour)
    message.scale.x, message.scale.y, message.scale.z = (2 * body.half_size).tolist()
    return message


def cell_message(scene: Scene) -> MarkerArray:
    """For the topic `cell`, which should be latched."""
    return MarkerArray([body_marker(body, body.position) for body in cell_markers(scene)])
