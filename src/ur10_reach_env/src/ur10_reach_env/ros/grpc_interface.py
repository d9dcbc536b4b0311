"""The robot_server node in its gRPC mode. It puts the address that it listens on in the parameter `~address`."""

import time
from typing import Any

import rospy
from sensor_msgs.msg import JointState
from visualization_msgs.msg import Marker

from ur10_reach_env.arms.base import ArmState
from ur10_reach_env.robots.joints import Array
from ur10_reach_env.ros.control_arm import RosControlArm
from ur10_reach_env.ros.deployment import stated
from ur10_reach_env.ros.master import refuse_beside_a_driver, wait_for_parameter
from ur10_reach_env.ros.messages import TARGET_COLOUR, joint_state, marker, publish_cell
from ur10_reach_env.server.config import combined
from ur10_reach_env.server.serving import serving
from ur10_reach_env.server.settings import ServerSettings

VIEW_PERIOD_S = 1 / 30


class View:
    """Shows the latest state at RViz's pace, however fast the client steps."""

    def __init__(self) -> None:
        self._latest: tuple[ArmState, dict[str, Array]] | None = None

    def watch(self, state: ArmState, markers: dict[str, Array]) -> None:
        self._latest = state, markers

    def publish_until_shutdown(self, with_joints: bool) -> None:
        joints = rospy.Publisher("joint_states", JointState, queue_size=1) if with_joints else None
        targets = rospy.Publisher("markers", Marker, queue_size=1)
        while not rospy.is_shutdown():
            if self._latest:
                state, markers = self._latest
                if joints:
                    joints.publish(joint_state(state.position[0], state.velocity[0]))
                if "target" in markers:
                    targets.publish(marker("target", Marker.SPHERE, markers["target"][0], 0.1, TARGET_COLOUR))
            time.sleep(VIEW_PERIOD_S)


def run(parameters: dict[str, Any]) -> None:
    """`settings_from` names a parameter in which another node is going to put further settings."""
    file = stated(parameters)
    parameters.pop("config", None)
    if source := parameters.pop("settings_from", None):
        parameters |= wait_for_parameter(source)
    parameters.pop("address", None)  # Left by this node's last run.
    settings, view = combined(ServerSettings, file, parameters), View()
    with_joints = settings.rviz_gui and settings.sim != "ros_control"  # A driver publishes its own.
    if with_joints:
        refuse_beside_a_driver()
    with serving(settings, view.watch) as server:
        rospy.set_param("~address", server.address)
        rospy.loginfo("Serving a %s on %s at %s", settings.scene.robot.title, settings.sim, server.address)
        if settings.rviz_gui:
            if isinstance(arm := server.arm, RosControlArm):  # Its guard also knows the description's shapes.
                publish_cell(arm.guard.scene, settings.joint_prefix, arm.flange if arm.real else None)
            else:
                publish_cell(arm.scene)
            view.publish_until_shutdown(with_joints)
        rospy.spin()
