"""An arm behind the UR driver's trajectory controllers, with the faults of a real one."""

from collections.abc import Sequence

import numpy as np

from ur10_reach_env.arms.base import Arm
from ur10_reach_env.arms.delayed import DelayedArm
from ur10_reach_env.driver.controller import Point, TrajectoryController
from ur10_reach_env.robots.joints import Array
from ur10_reach_env.robots.motion import Reference

SCALING_RAMP = 0.01
"""The rise of the speed scaling in a control cycle, as when the driver resumes."""
# Assumptions: how hard the robot brakes by itself, how fast its scaling falls then and in a pause, and how long after
# the program controller_stopper starts the controller.
HALTING_RAD_S2, HALTING_PER_S, PAUSING_PER_S, CONTROLLER_START_S = 15.0, 7.5, 1.25, 0.2


class SimulatedDriver:
    def __init__(self, arm: Arm, start_pose: Array, delay: float = 0.0, slider: float = 1.0) -> None:
        """`arm` is a single one whose period is the control cycle."""
        self.arm = DelayedArm(arm, delay) if delay else arm
        self.slider = self.scaling = slider
        self.program_running = True
        self.protective_stop = False
        self.controller_started = True
        self.scaled = True
        """Which of the two controllers is the started one."""
        self.frozen = False
        """While it is set, `reported` keeps its values."""
        self.state = self.reported = self.arm.reset(np.arange(1), start_pose[None])
        if self.state.collision[0]:
            raise ValueError(f"at start_pose {start_pose.tolist()} the arm touches itself or its cell")
        self.controller: TrajectoryController | None = TrajectoryController(Reference.at_rest(start_pose), True)
        """None while it is stopped."""
        self._set_point = Reference.at_rest(start_pose)
        self._cycles = 0
        self._program_start = -np.inf

    @property
    def time(self) -> float:
        return self._cycles * self.arm.period

    def command(self, names: Sequence[str], points: Sequence[Point], stamp: float = 0.0, scaled: bool = True) -> None:
        """Raises a ValueError that says why, if the trajectory is dropped."""
        if self.controller is None or self.controller.scaled != scaled:
            raise ValueError("the controller is stopped")
        self.controller.command(names, points, stamp - self.time if stamp else None)

    def reset_controller(self) -> None:
        """As the driver does, unannounced, after 100 ms without data from the robot."""
        self.controller = None

    def step(self) -> None:
        self._switch_controller()
        wanted, fall = (0.0, HALTING_PER_S) if self.protective_stop else (self.slider, PAUSING_PER_S)
        self.scaling = min(max(wanted, self.scaling - fall * self.arm.period), self.scaling + SCALING_RAMP)
        if self.controller:
            self.controller.update(self.arm.period, self.scaling)
        # A pause or a protective stop only freezes the scaled controller's clock. It keeps its trajectory.
        if self.controller and (self.scaled or (self.scaling and not self.protective_stop)):
            position, velocity = self.controller.desired
            self._set_point = Reference(position, velocity * (self.scaling if self.scaled else 1))
        else:
            self._set_point = _braked(self._set_point, self.arm.period)
        self.state = self.arm.step(Reference(self._set_point.position[None], self._set_point.velocity[None]))
        self._cycles += 1
        if not self.frozen:
            self.reported = self.state

    def _switch_controller(self) -> None:
        if not self.program_running:
            self._program_start = self.time
        if not self.controller_started or self.time < self._program_start + CONTROLLER_START_S:
            self.controller = None
        elif self.controller is None or self.controller.scaled != self.scaled:
            self.controller = TrajectoryController(
                Reference(self.state.position[0], self.state.velocity[0]), self.scaled
            )


def _braked(motion: Reference, period: float) -> Reference:
    change = HALTING_RAD_S2 * period
    velocity = motion.velocity * (1 - change / max(np.abs(motion.velocity).max(), change))
    return Reference(motion.position + (motion.velocity + velocity) * (period / 2), velocity)
