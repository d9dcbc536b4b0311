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
]
