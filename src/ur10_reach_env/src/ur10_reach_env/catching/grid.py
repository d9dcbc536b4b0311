"""How long a policy takes to reach each part of the catching area (Pereira's figure 4.34)."""

from contextlib import closing
from typing import Any, NamedTuple

import numpy as np

from ball_trajectory.area import CATCHING_AREA
from ur10_reach_env.catching.evaluation import require_catcher
from ur10_reach_env.envs.episodes import Episodes
from ur10_reach_env.envs.policy import Policy
from ur10_reach_env.envs.settings import EnvSettings
from ur10_reach_env.robots.ur10 import Array

SPACING_M = 0.0915
"""Gives 300 targets, as many as Pereira's grid has."""
LONGEST_FLIGHT_S = 1.2


class ReachGrid(NamedTuple):
    targets: Array
    """(n, 3)."""
    seconds: Array
    """Until the tool first comes within the threshold; NaN after a collision or a time-out."""

    @property
    def reached(self) -> int:
        return int(np.isfinite(self.seconds).sum())

    @property
    def in_time(self) -> int:
        """How many were reached within the longest published flight."""
        return int((self.seconds <= LONGEST_FLIGHT_S).sum())


def grid_targets() -> Array:
    """The centres of the squares that tile the catching area."""
    half = (np.arange(round(CATCHING_AREA.outer_radius / SPACING_M) + 1) + 0.5) * SPACING_M
    points = np.stack(np.meshgrid(half, np.concatenate([-half[::-1], half]), [0.0]), axis=-1).reshape(-1, 3)
    return points[CATCHING_AREA.contains(points)]


def reach_grid(policy: Policy, **overrides: Any) -> ReachGrid:
    """One episode of the train mode for each target, with `EnvSettings` in place of the policy's own."""
    require_catcher(policy)
    settings, targets = EnvSettings.parse(policy.env_settings(**overrides)), grid_targets()
    episodes = Episodes(settings, min(settings.parallel_arms, len(targets)))
    episodes.draw_from(np.random.default_rng(0))
    with closing(episodes.arm):
        batches = np.split(targets, range(episodes.count, len(targets), episodes.count))
        steps = np.concatenate([_steps_to_reach(policy, episodes, batch) for batch in batches])
    return ReachGrid(targets, steps / settings.action_cycle_rate)


def _steps_to_reach(policy: Policy, episodes: Episodes, targets: Array) -> Array:
    episodes.reset(np.arange(episodes.count), {"target": np.resize(targets, (episodes.count, 3))})
    steps, running = np.full(episodes.count, np.nan), np.ones(episodes.count, dtype=bool)
    step = 0
    while running.any():
        _, terminated, truncated = episodes.step(np.clip(policy(episodes.observe()), -1, 1, dtype=float))
        step += 1
        steps[running & episodes.info()["is_success"]] = step
        running &= ~(terminated | truncated)
        if (crashed := episodes.now.arm.collision).any():  # Or they would push on while the others finish.
            episodes.reset(np.flatnonzero(crashed), {"target": episodes.now.target})
    return steps[: len(targets)]
