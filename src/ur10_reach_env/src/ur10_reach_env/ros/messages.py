"""From arrays to ROS messages."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import rospy
from genpy.dynamic import generate_dynamic
from geometry_msgs.msg import Point, Quaternion
from sensor_msgs.msg import JointState
from std_msgs.msg import ColorRGBA
from trajectory_msgs.msg import JointTrajectory, JointTrajectoryPoint
from visualization_msgs.msg import Marker, MarkerArray

from rl_base.transforms import BASE_FRAME
from ur10_reach_env.robots.geometry import quaternion_of
from ur10_reach_env.robots.joints import JOINTS, Array
from ur10_reach_env.robots.motion import Reference
from ur10_reach_env.robots.poses import along
from ur10_reach_env.scene.markers import cell_markers
from ur10_reach_env.scene.scene import Body, Scene

TARGET_COLOUR = (0.9, 0.25, 0.2, 0.6)
TOOL_COLOUR = (0.95, 0.65, 0.15, 0.8)
_MARKER_TYPES = {"box": Marker.CUBE, "cylinder": Marker.CYLINDER, "sphere": Marker.SPHERE}
_NAMES = sorted(JOINTS)
_ORDER = [JOINTS.index(name) for name in _NAMES]

# control_msgs comes with ros_control only. This is its type on the wire, built from the same parts as a trajectory.
_STATE_TYPE = "control_msgs/JointTrajectoryControllerState"
_STATE_FIELDS = "Header header\nstring[] joint_names\n" + "".join(
    f"trajectory_msgs/JointTrajectoryPoint {name}\n" for name in ("desired", "actual", "error")
)
_PARTS = JointTrajectory._full_text[JointTrajectory._full_text.index("\n=====") :]
ControllerState = generate_dynamic(_STATE_TYPE, _STATE_FIELDS + _PARTS)[_STATE_TYPE]


def trajectory_point(reference: Reference, seconds: float = 0.0) -> JointTrajectoryPoint:
    position, velocity = reference
    return JointTrajectoryPoint(position.tolist(), velocity.tolist(), [], [], rospy.Duration.from_sec(seconds))


def joint_state(position: Array, velocity: Array, stamp: rospy.Time | None = None, prefix: str = "") -> JointState:
    """In alphabetical order, as ros_control has it."""
    names = [prefix + name for name in _NAMES]
    message = JointState(name=names, position=position[_ORDER].tolist(), velocity=velocity[_ORDER].tolist())
    message.header.stamp = rospy.Time.now() if stamp is None else stamp
    return message


def marker(
    name: str, kind: int, position: Sequence[float] | Array, size: float, rgba: Sequence[float], frame: str = BASE_FRAME
) -> Marker:
    message = Marker(ns=name, type=kind, color=ColorRGBA(*rgba))
    message.header.frame_id = frame
    message.pose.position.x, message.pose.position.y, message.pose.position.z = map(float, position)
    message.pose.orientation.w = 1
    message.scale.x = message.scale.y = message.scale.z = size
    return message


def body_marker(body: Body, position: Sequence[float] | Array, frame: str = BASE_FRAME) -> Marker:
    message = marker(body.name, _MARKER_TYPES[body.shape], position, 0, body.colour, frame)
    message.pose.orientation = Quaternion(*quaternion_of(body.pose[None, :3, :3])[0].tolist())
    message.scale.x, message.scale.y, message.scale.z = (2 * body.half_size).tolist()
    return message


def solid_markers(solids: Sequence[Body]) -> list[Marker]:
    """They are numbered, since the solids of one body share its name."""
    markers = [body_marker(body, body.position) for body in solids]
    for number, message in enumerate(markers):
        message.id = number
    return markers


def _tool_markers(scene: Scene, frame: str) -> list[Marker]:
    bodies, markers = list(scene.tool_bodies), []
    if (rod := scene.tool_rod) and rod.kind == "cylinder":
        bodies.append(Body("tool", "cylinder", (rod.radius, rod.length)).moved(along(rod.ends)))
    elif rod:
        markers.append(marker("tool", Marker.SPHERE_LIST, (0, 0, 0), 2 * rod.radius, TOOL_COLOUR, frame))
        markers[0].points = [Point(*point) for point in np.linspace(0, scene.tool_offset, 16).tolist()]
    markers += [body_marker(replace(body, name="tool", colour=TOOL_COLOUR), body.position, frame) for body in bodies]
    for message in markers:
        message.frame_locked = True
    return markers


def publish_cell(scene: Scene, prefix: str = "", flange: str | None = None) -> None:
    """On the topic `cell`, for good. The tool is drawn on the link `flange`, for a real arm's description lacks it."""
    markers = [body_marker(body, body.position, prefix + BASE_FRAME) for body in cell_markers(scene)]
    markers += _tool_markers(scene, prefix + flange) if flange else ()
    for number, message in enumerate(markers):  # A body may be called "floor" or "tool" too.
        message.id = number
    rospy.Publisher("cell", MarkerArray, queue_size=1, latch=True).publish(markers)
