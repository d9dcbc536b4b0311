"""What observations, commands and rewards are computed from."""

from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from ur10_reach_env.arms.base import ArmState
from ur10_reach_env.robots.kinematics import Kinematics
from ur10_reach_env.robots.ur10 import Array


class Situation(NamedTuple):
    """n arms and their targets at one moment, in `base_link`."""

    arm: ArmState
    target: Array
    """(n, 3)."""
    tool_pose: Array
    """(n, 4, 4)."""
    error: Array
    """From the tool to the target, (n, 3)."""
    distance: Array
    """(n,)."""

    @classmethod
    def of(cls, arm: ArmState, target: Array, kinematics: Kinematics) -> Self:
        tool_pose = kinematics.tool_pose(arm.position)
        error = target - tool_pose[:, :3, 3]
        return cls(arm, target, tool_pose, error, np.sqrt(np.vecdot(error, error)))

    @property
    def tool_position(self) -> Array:
        return self.tool_pose[:, :3, 3]


class Step(NamedTuple):
    """One action cycle of n arms: the argument of a reward, which gives (n,) numbers for it."""

    before: Situation
    action: Array
    """(n, 5)."""
    after: Situation
    success: NDArray[np.bool_]
    """Whether the episode ends here as a success, (n,)."""
