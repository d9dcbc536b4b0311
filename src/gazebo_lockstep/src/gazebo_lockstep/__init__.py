"""A Gazebo plugin that advances the world on request, and its Python client."""

from gazebo_lockstep.client import STOCK_PHYSICS, Gazebo, GazeboLostError, State
from gazebo_lockstep.installation import Installation, find_installation
from gazebo_lockstep.touch import Gripper, Touching, TouchState

__all__ = [
    "STOCK_PHYSICS",
    "Gazebo",
    "GazeboLostError",
    "Gripper",
    "Installation",
    "State",
    "TouchState",
    "Touching",
    "find_installation",
]
