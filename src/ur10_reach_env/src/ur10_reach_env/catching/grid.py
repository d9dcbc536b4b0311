"""How long a policy takes to reach each part of the catching area (Pereira's figure 4.34)."""

from contextlib import closing
from typing import Any, NamedTuple

import numpy as np

from ball_trajectory.area import CATCHING_AREA, CatchingArea
from ur10_reach_env.catching.evaluation import require_catcher
from ur10_reach_env.envs.episodes import Episodes
from ur10_reach_env.envs.policy import Policy
from ur10_reach_env.envs.settings import EnvSettings
from ur10_reach_env.mdp.balls.settings import catching_area
from ur10_reach_env.robots.joints import Array

SPACING_M = 0.0915
"""Gives 300 targets, as many as Pereira's grid has."""
LONGEST_FLIGHT_S = 1.2
FROM_THE_START_POSE = {"chain": 0, "start_turn": 0, "start_anywhere": 0}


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


def spacing(area: CatchingArea) -> float:
    return SPACING_M * area.outer_radius / CATCHING_AREA.outer_radius


def grid_targets(area: CatchingArea = CATCHING_AREA) -> Array:
    """The centres of the squares that tile the catching area."""
    half = (np.arange(round(area.outer_radius / spacing(area)) + 1) + 0.5) * spacing(area)
    points = np.stack(np.meshgrid(half, np.concatenate([-half[::-1], half]), [area.plane_z]), axis=-1).reshape(-1, 3)
    return points[area.contains(points)]


def reach_grid(policy: Policy, **overrides: Any) -> ReachGrid:
    """One episode of the train mode for each target, with `EnvSettings` in place of the policy's own."""
    require_catcher(policy)
    settings = EnvSettings.parse(policy.env_settings(**overrides | FROM_THE_START_POSE))
    targets = grid_targets(catching_area(settings.scene, settings.flat()["plane_z"]))
    episodes = Episodes(settings, min(settings.arm.parallel_arms, len(targets)))
    episodes.draw_from(np.random.default_rng(0))
    with closing(episodes.arm):
        batches = np.split(targets, range(episodes.count, len(targets), episodes.count))
        steps = np.concatenate([_steps_to_reach(policy, episodes, batch) for batch in batches])
    return ReachGrid(targets, steps / settings.task.action_cycle_rate)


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
