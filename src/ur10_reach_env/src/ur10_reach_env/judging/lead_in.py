"""An episode for each arm before those that count, for the settings that build on earlier episodes."""

from typing import Any

import numpy as np
from gymnasium.vector import VectorEnv, VectorWrapper

from ur10_reach_env.envs.episodes import Episodes

LEAD_IN_SEED = 2**41
"""Added to the seed, so no evaluation counts these episodes."""


class LeadIn(VectorWrapper):
    """Without it, `chain` and `retry` would miss each arm's first episode, which may be its only one."""

    def __init__(self, env: VectorEnv, episodes: Episodes) -> None:
        super().__init__(env)
        self._task = episodes.task
        wanted = (self._task.settings.chain or self._task.settings.retry) and not episodes.arm.real
        self.count = env.num_envs if wanted else 0
        """So many episodes come first. A real arm is spared them."""

    def reset(self, *, seed: int | None = None, options: dict[str, Any] | None = None) -> Any:
        if seed is None or not self.count:
            return self.env.reset(seed=seed, options=options)
        result = self.env.reset(seed=LEAD_IN_SEED + seed, options=options)
        self._task.seed(np.random.default_rng(seed))  # The next targets are those that the seed always gives.
        return result
