"""A task whose targets can move: each on a circle of its own, at a steady speed."""

from typing import Annotated, Any, ClassVar

import numpy as np
from pydantic import Field

from rl_base.settings import Range, between
from ur10_reach_env.mdp.sampler import Rows
from ur10_reach_env.mdp.settings import TaskSettings
from ur10_reach_env.mdp.situation import Flags, Goal
from ur10_reach_env.mdp.task import Task
from ur10_reach_env.robots.geometry import length
from ur10_reach_env.robots.joints import Array

RADIUS_M = (0.08, 0.25)
"""Of a circle, for a UR10."""
CHECKED_ANGLES = np.arange(1, 6) * np.pi / 3


class MovingSettings(TaskSettings):
    target_speed: Annotated[Range, between(0, 2)] = (0.0,)
    """Of the target on its circle, in m/s: a value, or the bounds between which each episode draws one."""
    moving_share: float = Field(1, ge=0, le=1)
    """Share of the episodes whose target moves at that speed. They run to their last step."""


class MovingTask(Task):
    Settings: ClassVar[type[TaskSettings]] = MovingSettings
    live: ClassVar[dict[str, Any]] = {"target_speed": 0}

    def draw_still(self, rng: np.random.Generator, count: int) -> Rows:
        """The targets at the start, as `draw` gives them."""
        return super().draw(rng, count)

    def draw(self, rng: np.random.Generator, count: int) -> Rows:
        """A circle counts if six points around it count as targets."""
        rows = self.draw_still(rng, count)
        if not self.settings.target_speed[-1]:
            return rows
        count, (slowest, *_, fastest) = len(rows["target"]), self.settings.target_speed * 2
        speed = rng.uniform(slowest, fastest, count) * (rng.random(count) < self.settings.moving_share)
        radius = rng.uniform(*RADIUS_M, count) * self.size
        inward, other = rng.normal(size=(2, count, 3))
        along = np.cross(inward, other)
        rows |= {"circle": np.stack([each * (radius / length(each))[:, None] for each in (inward, along)], axis=1)}
        rows |= {"turn_rate": speed / radius}
        kept = np.ones(count, dtype=bool)
        for angle in CHECKED_ANGLES:
            ids = np.flatnonzero(kept & (speed > 0))
            points = rows["target"][ids] + np.array([1 - np.cos(angle), np.sin(angle)]) @ rows["circle"][ids]
            kept[ids] = self.region.contains(points)
            ids, points = ids[kept[ids]], points[kept[ids]]
            kept[ids] = self.admits(points, rows["rotation"][ids] if "rotation" in rows else None)
        return {name: column[kept] for name, column in rows.items()}

    def goal(self, time: Array) -> Goal:
        still = super().goal(time)
        if "circle" not in self.drawn:
            return still
        rate, (inward, along) = self.drawn["turn_rate"][:, None], self.drawn["circle"].swapaxes(0, 1)
        sine, cosine = np.sin(rate * time[:, None]), np.cos(rate * time[:, None])
        position = still.position + (1 - cosine) * inward + sine * along
        return still._replace(position=position, velocity=rate * (sine * inward + cosine * along))

    def stops_at_success(self) -> Flags | bool:
        return super().stops_at_success() & (self.drawn.get("turn_rate", 0) == 0)
