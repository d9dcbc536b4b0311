"""The UR10: its joints, its limits and its description. Joints run from base to wrist everywhere."""

from functools import cache
from importlib.metadata import distribution
from xml.etree import ElementTree

import numpy as np
from numpy.typing import NDArray

Array = NDArray[np.float64]

JOINTS = ("shoulder_pan_joint", "shoulder_lift_joint", "elbow_joint", "wrist_1_joint", "wrist_2_joint", "wrist_3_joint")
MOVING = 5  # Wrist 3 only spins the flange, so no policy drives it.
FULL_SPEED = np.radians([120, 120, 180, 180, 180, 180])
JOINT_RANGE = np.pi * np.array([2, 2, 1, 2, 2, 2])  # To either side of zero.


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
