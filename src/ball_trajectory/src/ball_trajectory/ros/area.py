"""The catching area that all nodes of a launch share."""

import rospy

from ball_trajectory.area import CATCHING_AREA, CatchingArea


def shared_area() -> CatchingArea:
    """From the parameter `catch/area`: the inner and outer radius and the plane's height. By default a UR10's."""
    numbers = rospy.get_param("catch/area", None)
    return CatchingArea(*numbers) if numbers else CATCHING_AREA
