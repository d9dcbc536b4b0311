"""Command delay, for any simulated arm."""

import math

import numpy as np
from numpy.typing import NDArray

from ur10_reach_env.arms.base import Arm, ArmState, WrappedArm
from ur10_reach_env.arms.touch import Layout
from ur10_reach_env.robots.joints import Array
from ur10_reach_env.robots.motion import Reference, interpolate


class DelayedArm(WrappedArm):
    """Follows each reference `delay` seconds late. An arm's entry may be lowered before that arm is reset."""

    def __init__(self, arm: Arm, delay: float) -> None:
        super().__init__(arm)
        self.delay: Array = np.full(arm.count, delay)
        self._history = np.zeros((math.floor(delay / arm.period) + 2, 2, arm.count, 6))  # Newest first.
        self._grips = np.tile(Layout.of(arm.scene, arm.count).grip, (len(self._history), 1))

    def place(self, ids: NDArray[np.intp], layout: Layout) -> None:
        self._grips[:, ids] = layout.grip
        super().place(ids, layout)

    def grip(self, width: Array) -> None:
        self._grips[0] = width

    def reset(self, ids: NDArray[np.intp], joints: Array) -> ArmState:
        self._history[:, :, ids] = Reference.at_rest(joints)
        return self._as_commanded(self._arm.reset(ids, joints), Reference(*self._history[0].copy()))

    def step(self, reference: Reference) -> ArmState:
        self._history[1:] = self._history[:-1]
        self._history[0] = reference
        cycles, remainder = np.divmod(self.delay, self.period)
        start, end = (
            Reference(*self._history[cycles.astype(int) + age, :, np.arange(self.count)].swapaxes(0, 1))
            for age in (1, 0)
        )
        late = interpolate(start, end, self.period, self.period - remainder[:, None])
        if self.scene.touches:  # A grip is late by the nearest whole number of cycles.
            self._arm.grip(self._grips[(cycles + (remainder >= self.period / 2)).astype(int), np.arange(self.count)])
            self._grips[1:] = self._grips[:-1]
        return self._as_commanded(self._arm.step(late), reference)

    def _as_commanded(self, state: ArmState, reference: Reference) -> ArmState:
        return state._replace(
            reference=reference, touch=state.touch and state.touch._replace(grip=self._grips[0].copy())
        )
