"""The UR10's constants, for code that knows no other model yet."""

from functools import cache
from importlib.metadata import distribution
from xml.etree import ElementTree

from ur10_reach_env.robots.joints import JOINT_RANGE, JOINTS, Array
from ur10_reach_env.robots.kinematics import Kinematics
from ur10_reach_env.robots.model import load_robot

__all__ = ["FULL_SPEED", "JOINTS", "JOINT_RANGE", "MOVING", "Array", "nominal_kinematics", "urdf"]

MOVING = 5  # Wrist 3 only spins the flange, so no policy drives it.
FULL_SPEED = load_robot("ur10").speed


def nominal_kinematics() -> Kinematics:
    return load_robot("ur10").kinematics


@cache
def urdf(mesh_scheme: str = "file://") -> str:
    """ur_description's UR10, rooted at `base_link`, with its meshes as absolute paths after `mesh_scheme`."""
    share = distribution("example-robot-data").locate_file("cmeel.prefix/share")
    robot = ElementTree.parse(f"{share}/example-robot-data/robots/ur_description/urdf/ur10_robot.urdf").getroot()
    for path in ("gazebo[plugin]", "transmission", "link[@name='world']", "joint[@name='world_joint']"):
        for element in robot.findall(path):
            robot.remove(element)
    for mesh in robot.iter("mesh"):
        mesh.set("filename", mesh.attrib["filename"].replace("package://", f"{mesh_scheme}{share}/"))
    return ElementTree.tostring(robot, encoding="unicode")
