"""Grippers on Robotiq's coupling, with fingers that open along `tool0`'s x axis.

The shapes enclose the collision shapes of the public descriptions ros2_robotiq_gripper and robotiq_hande_description
at every opening, and the room between the fingers.
"""

from typing import Literal, NamedTuple

from ur10_reach_env.scene.bodies import Body

GripperName = Literal["robotiq-2f85", "robotiq-hand-e"]


class Gripper(NamedTuple):
    mass: float
    """In kg."""
    centre: tuple[float, float, float]
    """Of that mass, in `tool0`."""
    tip: tuple[float, float, float]
    """Where the ends of the fingers meet when they close."""
    bodies: tuple[Body, ...]


GRIPPERS: dict[GripperName, Gripper] = {
    "robotiq-2f85": Gripper(
        mass=0.925,
        centre=(0, 0, 0.06),
        tip=(0, 0, 0.175),
        bodies=(
            Body("palm", "cylinder", (0.04, 0.08), (0, 0, 0.04)),
            Body.between("knuckles", (-0.078, -0.02, 0.05, 0.078, 0.02, 0.125)),
            Body.between("fingers", (-0.06, -0.016, 0.125, 0.06, 0.016, 0.175)),
        ),
    ),
    "robotiq-hand-e": Gripper(
        mass=1.0,
        centre=(0, 0, 0.06),
        tip=(0, 0, 0.157),
        bodies=(
            Body("palm", "cylinder", (0.038, 0.114), (0, 0, 0.057)),
            Body.between("fingers", (-0.038, -0.016, 0.114, 0.038, 0.016, 0.157)),
        ),
    ),
}
