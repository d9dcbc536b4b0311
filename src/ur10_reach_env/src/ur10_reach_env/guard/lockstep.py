"""The guard before a simulated arm, without ROS and as fast as that simulates."""

import numpy as np
from numpy.typing import NDArray

from ur10_reach_env.arms.base import Arm, ArmState, WrappedArm
from ur10_reach_env.guard.guard import Guard
from ur10_reach_env.guard.plan import Plan
from ur10_reach_env.robots.joints import Array
from ur10_reach_env.robots.motion import Reference
from ur10_reach_env.scene.distances import Spheres


class GuardedArm(WrappedArm):
    def __init__(self, arm: Arm, guard: Guard) -> None:
        super().__init__(arm)
        self._guard = guard
        self._plans = [Plan.resting(np.zeros(6), self.period)] * arm.count
        self._cycles = np.ones(arm.count, dtype=int)
        self._spheres: Spheres | None = None

    def reset(self, ids: NDArray[np.intp], joints: Array) -> ArmState:
        for arm, position in zip(ids, joints, strict=True):
            self._plans[arm] = Plan.resting(position, self.period)
        return self._arm.reset(ids, joints)

    def step(self, reference: Reference) -> ArmState:
        for arm, velocity in enumerate(reference.velocity):
            self._guard.spheres = self._spheres and Spheres(*(each[arm : arm + 1] for each in self._spheres))
            if plan := self._guard.admit(self._reference(arm), velocity):
                self._plans[arm], self._cycles[arm] = plan, 0
        self._cycles += 1
        return self._arm.step(Reference(*np.array([self._reference(arm) for arm in range(self.count)]).swapaxes(0, 1)))

    def heed(self, spheres: Spheres | None) -> None:
        self._spheres = spheres

    def _reference(self, arm: int) -> Reference:
        return self._plans[arm].at(self._cycles[arm] * self.period)
