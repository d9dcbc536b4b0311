"""What one can drag in RViz: the target and, for a policy that dodges, a sphere."""

import math

import numpy as np
import rospy
from geometry_msgs.msg import Point, PointStamped, Pose, PoseStamped, Quaternion
from interactive_markers.interactive_marker_server import InteractiveMarkerServer
from std_msgs.msg import Header
from visualization_msgs.msg import InteractiveMarker, InteractiveMarkerFeedback, Marker, MarkerArray
from visualization_msgs.msg import InteractiveMarkerControl as Control

from rl_agent_node.agent import Agent
from rl_base.ros.frames import FrameListener
from rl_base.ros.node import given_parameters, run_node
from rl_base.transforms import BASE_FRAME
from ur10_reach_env.robots.geometry import quaternion_of
from ur10_reach_env.robots.joints import Array
from ur10_reach_env.ros import topics
from ur10_reach_env.ros.deployment import agent_deployment
from ur10_reach_env.ros.messages import marker

TARGET, SPHERE = "target", "sphere"
TARGET_PLACE, SPHERE_PLACE = (0.54, -0.3, 0.46), (0.6, 0.5, 0.45)
"""At first, in shares of the robot's reach."""
TARGET_COLOUR, SPHERE_COLOUR = (0.9, 0.25, 0.2, 0.8), (0.55, 0.3, 0.75, 0.9)
SPHERE_DIAMETER_M, SPHERE_PERIOD_S = 0.2, 0.04
HALF = math.sqrt(0.5)
UPRIGHT = Quaternion(0, 0, 0, 1)
AXES = {"x": UPRIGHT, "y": Quaternion(0, 0, HALF, HALF), "z": Quaternion(0, HALF, 0, HALF)}


class Handles:
    def __init__(self, agent: Agent, frame: str) -> None:
        self._frames, self._turns = FrameListener(frame), agent.takes_rotation
        self._points = rospy.Publisher("target", PointStamped, queue_size=1)
        self._poses = rospy.Publisher("target_pose", PoseStamped, queue_size=1)
        self._obstacles = rospy.Publisher(topics.OBSTACLES, MarkerArray, queue_size=1) if agent.heeds_spheres else None
        self._sphere: Marker | None = None
        self._server = InteractiveMarkerServer("target_marker")
        reach, places = agent.task.scene.robot.reach, agent.task.region.sample(np.random.default_rng(0), 4096)
        place = places[np.linalg.norm(places - np.multiply(TARGET_PLACE, reach), axis=1).argmin()]
        self._orientation = _quaternion(agent.rotation) if self._turns else UPRIGHT
        ball = marker(TARGET, Marker.SPHERE, (0, 0, 0), 0.1 * agent.task.size, TARGET_COLOUR)
        self._server.insert(_handle(ball, frame, Pose(Point(*place), self._orientation), self._turns), self._on_drag)
        if self._obstacles:
            ball = marker(SPHERE, Marker.SPHERE, (0, 0, 0), SPHERE_DIAMETER_M, SPHERE_COLOUR)
            pose = Pose(Point(*np.multiply(SPHERE_PLACE, reach)), UPRIGHT)
            self._server.insert(_handle(ball, frame, pose, False), self._on_drag)
            rospy.Timer(rospy.Duration(SPHERE_PERIOD_S), self._send_sphere, reset=True)
        self._server.applyChanges()
        rospy.Subscriber("target", PointStamped, self._on_target, queue_size=1)
        rospy.Subscriber("target_pose", PoseStamped, self._on_target, queue_size=1)

    def _send_sphere(self, _: object) -> None:
        """It is an obstacle once it has been touched, and its feed must not go stale from then on."""
        if self._obstacles and self._sphere and not rospy.core.is_shutdown_requested():
            self._obstacles.publish([self._sphere])

    def _on_drag(self, feedback: InteractiveMarkerFeedback) -> None:
        if feedback.event_type != InteractiveMarkerFeedback.POSE_UPDATE:
            return
        header, pose = Header(stamp=rospy.Time.now(), frame_id=feedback.header.frame_id), feedback.pose
        if feedback.marker_name == SPHERE:
            sphere = marker("dragged", Marker.SPHERE, (0, 0, 0), SPHERE_DIAMETER_M, SPHERE_COLOUR, header.frame_id)
            sphere.pose.position = pose.position
            self._sphere = sphere
        elif self._turns:
            self._orientation = pose.orientation
            self._poses.publish(header, pose)
        else:
            self._points.publish(header, pose.position)
        self._server.applyChanges()

    def _on_target(self, message: PointStamped | PoseStamped) -> None:
        """Shows the targets of others too."""
        if message._connection_header["callerid"] == rospy.get_name():
            return
        message.header.stamp = rospy.Time()
        try:
            position = self._frames.position(message)
            if self._turns and isinstance(message, PoseStamped):
                self._orientation = _quaternion(self._frames.rotation(message))
        except ValueError:  # The agent reports it.
            return
        if np.isfinite(position).all():
            self._server.setPose(TARGET, Pose(Point(*position), self._orientation), Header(frame_id=self._frames.frame))
            self._server.applyChanges()


def _quaternion(rotation: Array) -> Quaternion:
    return Quaternion(*quaternion_of(rotation[None])[0])


def _handle(ball: Marker, frame: str, pose: Pose, turns: bool) -> InteractiveMarker:
    ball.header.frame_id = ""  # It moves with the handle.
    free = Control(name="ball", orientation=UPRIGHT, interaction_mode=Control.MOVE_3D, always_visible=True)
    free.markers = [ball]
    modes = {"move": Control.MOVE_AXIS} | ({"turn": Control.ROTATE_AXIS} if turns else {})
    controls = [
        Control(name=f"{verb} {axis}", orientation=turn, interaction_mode=mode)
        for verb, mode in modes.items()
        for axis, turn in AXES.items()
    ]
    return InteractiveMarker(Header(frame_id=frame), pose, ball.ns, "", ball.scale.x + 0.15, [], [free, *controls])


def serve() -> None:
    policy, env = agent_deployment("reach")
    Handles(Agent(policy, env), given_parameters().get("frame", env.arm.joint_prefix + BASE_FRAME))
    rospy.spin()


def main() -> None:
    run_node("target_marker", serve)
