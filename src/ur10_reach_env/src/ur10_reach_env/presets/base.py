from abc import ABC, abstractmethod

import numpy as np
from numpy.typing import NDArray

from ur10_reach_env.envs.settings import TaskSettings
from ur10_reach_env.robots.motion import Reference
from ur10_reach_env.robots.ur10 import Array
from ur10_reach_env.situation import Situation


class Preset(ABC):
    """Holds no state: all that it needs is in the situation."""

    low: NDArray[np.float32]
    high: NDArray[np.float32]

    def __init__(self, settings: TaskSettings) -> None:
        self.settings = settings
        self.limits = settings.limits

    def observe(self, now: Situation) -> NDArray[np.float32]:
        features = np.concatenate(self._features(now), axis=1, dtype=np.float32)
        return np.minimum(np.maximum(features, self.low), self.high)

    @abstractmethod
    def _features(self, now: Situation) -> tuple[Array, ...]: ...

    @abstractmethod
    def command(self, now: Situation, action: Array) -> Reference:
        """The limited reference for (n, 5) actions between -1 and 1."""
