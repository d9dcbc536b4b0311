"""Command delay, for any simulated arm."""

import math

import numpy as np
from numpy.typing import NDArray

from ur10_reach_env.arms.base import Arm, ArmState, WrappedArm
from ur10_reach_env.robots.joints import Array
from ur10_reach_env.robots.motion import Reference, interpolate


class DelayedArm(WrappedArm):
    """Follows each reference `delay` seconds late. An arm's entry may be lowered before that arm is reset."""

    def __init__(self, arm: Arm, delay: float) -> None:
        super().__init__(arm)
        self.delay: Array = np.full(arm.count, delay)
        self._history = np.zeros((math.floor(delay / arm.period) + 2, 2, arm.count, 6))  # Newest first.

    def reset(self, ids: NDArray[np.intp], joints: Array) -> ArmState:
        self._history[:, :, ids] = Reference.at_rest(joints)
        return self._arm.reset(ids, joints)._replace(reference=Reference(*self._history[0].copy()))

    def step(self, reference: Reference) -> ArmState:
        self._history[1:] = self._history[:-1]
        self._history[0] = reference
        cycles, remainder = np.divmod(self.delay, self.period)
        start, end = (
            Reference(*self._history[cycles.astype(int) + age, :, np.arange(self.count)].swapaxes(0, 1))
            for age in (1, 0)
        )
        late = interpolate(start, end, self.period, self.period - remainder[:, None])
        return self._arm.step(late)._replace(reference=reference)
