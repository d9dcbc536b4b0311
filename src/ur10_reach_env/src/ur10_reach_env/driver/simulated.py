"""An arm behind a scaled trajectory controller, with the faults of a real one."""

from collections.abc import Sequence

import numpy as np

from ur10_reach_env.arms.base import Arm
from ur10_reach_env.arms.delayed import DelayedArm
from ur10_reach_env.driver.controller import Point, TrajectoryController
from ur10_reach_env.guard.stream import CONTROL_PERIOD_S
from ur10_reach_env.robots.motion import Reference
from ur10_reach_env.robots.ur10 import Array

HALTING_RAD_S2 = 15.0
"""How hard the robot brakes by itself. An assumption."""
SCALING_RAMP = 0.01
"""The change of the speed scaling in a control cycle, as when the driver resumes."""


class SimulatedDriver:
    def __init__(self, arm: Arm, start_pose: Array, delay: float = 0.0, slider: float = 1.0) -> None:
        """`arm` is a single one that steps by CONTROL_PERIOD_S."""
        self.arm = DelayedArm(arm, delay) if delay else arm
        self.slider = self.scaling = slider
        self.program_running = True
        self.protective_stop = False
        self.frozen = False
        """While it is set, `reported` keeps its values."""
        self.state = self.reported = self.arm.reset(np.arange(1), start_pose[None])
        if self.state.collision[0]:
            raise ValueError(f"at start_pose {start_pose.tolist()} the arm touches itself or the ground")
        self._controller = TrajectoryController(start_pose)
        self._cycles = 0
        self._halted = False

    @property
    def time(self) -> float:
        return self._cycles * CONTROL_PERIOD_S

    def command(self, names: Sequence[str], points: Sequence[Point], stamp: float = 0.0) -> None:
        """Raises a ValueError that says why, if the trajectory is dropped."""
        if self._halted:
            raise ValueError("the robot is stopped")
        self._controller.command(names, points, self.scaling * CONTROL_PERIOD_S, stamp - self.time if stamp else None)

    def step(self) -> None:
        halted = self.protective_stop or not self.program_running
        if halted and not self._halted:
            speed = np.abs(self.state.reference.velocity).max() / (self.scaling or 1)
            self._controller.stop(max(speed / HALTING_RAD_S2, CONTROL_PERIOD_S))
        self._halted = halted
        self.scaling += min(max(self.slider - self.scaling, -SCALING_RAMP), SCALING_RAMP)
        position, velocity = self._controller.advance(self.scaling * CONTROL_PERIOD_S)
        self.state = self.arm.step(Reference(position[None], self.scaling * velocity[None]))
        self._cycles += 1
        if not self.frozen:
            self.reported = self.state
