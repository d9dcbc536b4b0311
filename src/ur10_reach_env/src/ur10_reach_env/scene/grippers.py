"""Grippers on Robotiq's coupling, with fingers that open along `tool0`'s x axis.

The shapes enclose the collision shapes of the public descriptions ros2_robotiq_gripper and robotiq_hande_description
at every opening, and the room between the fingers.
"""

from typing import Literal, NamedTuple

from ur10_reach_env.scene.bodies import Body

GripperName = Literal["robotiq-2f85", "robotiq-hand-e"]
PAD_WIDTH_M = 0.022


class Gripper(NamedTuple):
    mass: float
    """In kg."""
    centre: tuple[float, float, float]
    """Of that mass, in `tool0`."""
    tip: tuple[float, float, float]
    """Where the ends of the fingers meet when they close."""
    bodies: tuple[Body, ...]
    """The last is `around_fingers`."""
    stroke: float
    """The widest opening, in m."""
    speed: float
    """At which the opening changes, in m/s."""
    forces: tuple[float, float]
    """The least and the most that it can be set to press with, in N."""

    @property
    def around_fingers(self) -> Body:
        return self.bodies[-1]

    def fingers(self, width: float) -> tuple[Body, Body]:
        """Two parallel pads at this opening, in `tool0`. The first is on the side of x."""
        (_, _, root), (outside, _, end) = self.around_fingers.corners
        thickness = outside - self.stroke / 2
        size, aside, middle = (thickness, PAD_WIDTH_M, end - root), (width + thickness) / 2, (root + end) / 2
        return Body("finger 1", "box", size, (aside, 0, middle)), Body("finger 2", "box", size, (-aside, 0, middle))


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
        stroke=0.085,
        speed=0.15,
        forces=(20, 235),
    ),
    "robotiq-hand-e": Gripper(
        mass=1.0,
        centre=(0, 0, 0.06),
        tip=(0, 0, 0.157),
        bodies=(
            Body("palm", "cylinder", (0.038, 0.114), (0, 0, 0.057)),
            Body.between("fingers", (-0.038, -0.016, 0.114, 0.038, 0.016, 0.157)),
        ),
        stroke=0.05,
        speed=0.15,
        forces=(20, 185),
    ),
}
