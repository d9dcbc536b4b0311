"""What every kind of arm offers."""

from abc import ABC, abstractmethod
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ur10_reach_env.kinematics import Kinematics, nominal_kinematics
from ur10_reach_env.motion import Reference
from ur10_reach_env.robot import Array


class ArmState(NamedTuple):
    """A snapshot of n arms. Later calls do not change its arrays."""

    position: Array
    """Measured, (n, 6)."""
    velocity: Array
    """Measured, (n, 6)."""
    reference: Reference
    """The last command as the arm accepted it, where the next one has to start."""
    collision: NDArray[np.bool_]
    """Whether the arm touched itself or the ground in the last cycle, (n,)."""
    lost: NDArray[np.bool_]
    """Whether its simulator died in the last cycle, (n,). The rest is then stale until the arm is reset."""


class Arm(ABC):
    """`count` UR10s that advance by `period` seconds a step."""

    real = False
    """Whether its motion can do harm."""

    def __init__(self, count: int, period: float) -> None:
        self.count = count
        self.period = period

    @property
    def kinematics(self) -> Kinematics:
        return nominal_kinematics()

    @abstractmethod
    def reset(self, ids: NDArray[np.intp], joints: Array) -> ArmState:
        """Brings the arms `ids` (ascending) to rest at `joints`, a row for each. Gives the state of all arms."""

    @abstractmethod
    def step(self, reference: Reference) -> ArmState:
        """Follows the reference for one cycle."""

    def show(self, marker: str, positions: Array) -> None:  # noqa: B027
        """Puts the marker "target" or "ball" at (n, 3) in `base_link`, where the arm has a view of its own."""

    def close(self) -> None:  # noqa: B027
        pass
