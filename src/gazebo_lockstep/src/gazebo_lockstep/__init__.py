"""A Gazebo plugin that advances the world on request, and its Python client."""

from gazebo_lockstep.client import (
    FAST_PHYSICS,
    STOCK_PHYSICS,
    Gazebo,
    GazeboDiedError,
    GazeboFrozeError,
    GazeboLostError,
    Physics,
    State,
)
from gazebo_lockstep.installation import Installation, find_installation
from gazebo_lockstep.sdf import urdf_to_model

__all__ = [
    "FAST_PHYSICS",
    "STOCK_PHYSICS",
    "Gazebo",
    "GazeboDiedError",
    "GazeboFrozeError",
    "GazeboLostError",
    "Installation",
    "Physics",
    "State",
    "find_installation",
    "urdf_to_model",
]
