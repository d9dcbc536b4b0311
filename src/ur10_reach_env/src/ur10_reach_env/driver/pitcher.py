"""Makes a simulated arm's free ball fly the path that it is told of, sample by sample, until it touches the cup."""

from collections import deque

import numpy as np

from ball_trajectory.ballistics import GRAVITY
from ur10_reach_env.arms.base import Arm
from ur10_reach_env.robots.joints import Array

CHORD_SAMPLES = 4
NEW_THROW_AFTER_S = 0.3


class Pitcher:
    def __init__(self, arm: Arm) -> None:
        self._arm, self._anew = arm, True
        self._samples: deque[tuple[float, Array]] = deque(maxlen=CHORD_SAMPLES)

    def follow(self, time: float, position: Array, now: float) -> None:
        """Takes where the true ball was at `time`. It flies on by itself from the arm's `now`."""
        if self._samples and not 0 < time - self._samples[-1][0] < NEW_THROW_AFTER_S:
            self._samples.clear()
            self._anew = True
        self._samples.append((time, position))
        if len(self._samples) > 1:
            (start, first), age = self._samples[0], now - time
            velocity = (position - first) / (time - start) + GRAVITY * (time - start) / 2
            flight = position + age * (velocity + GRAVITY * age / 2), velocity + GRAVITY * age
            self._arm.throw(np.array([flight]), self._anew)
            self._anew = False
