"""Push a cube, or a T, to a pose on the table with a rod."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any, Literal

import numpy as np
from pydantic import Field

from ur10_reach_env.mdp.rewards import collision, failure
from ur10_reach_env.mdp.sampler import Rows
from ur10_reach_env.mdp.situation import Flags, Goal, Situation
from ur10_reach_env.mdp.touch import observations, rewards
from ur10_reach_env.mdp.touch.quantities import has_toppled, is_still, rod_gap, yaw_error
from ur10_reach_env.mdp.touch.task import CUBE, ROOM_M, TableSettings, TableTask, kept
from ur10_reach_env.robots.geometry import length
from ur10_reach_env.robots.joints import Array
from ur10_reach_env.scene.bodies import Body

STEM = Body("stem", "box", (0.03, 0.09, 0.03), (0, -0.06, 0))
OBJECTS = {"cube": CUBE, "tee": replace(CUBE, name="tee", size=(0.12, 0.03, 0.03), parts=(STEM,))}
TIP_HEIGHT_M, NEAR_GOAL_M = 0.012, 0.04


class PushSettings(TableSettings):
    object: Literal["cube", "tee"] = "cube"
    """A cube, or a T of 12 cm whatever the object_size."""
    angle_threshold: float = Field(math.radians(5), gt=0, le=math.pi)
    """A success also needs the object's yaw this near the goal's, up to its symmetry, in rad."""


class Push(TableTask):
    Settings = PushSettings
    observation = observations.PUSHING
    reward_terms = {
        rewards.approaching: 10,
        rewards.getting_behind: 0.5,
        rewards.bringing: 1,
        rewards.pressing: -8,
        rewards.jolting: -0.005,
        rewards.success: 3,
        collision: -1,
        failure: -2,
    }
    defaults = {"action": "planar-twist", "tool_offset": (0, 0, 0.15), "tool_radius": 0.008}
    training = {"steps": 900_000, "in_training": {"max_steps": 250, "object_friction": (0.25, 0.95)}}
    trained_as_given = ("object_friction",)
    episode_s = 15
    stages = ("approaching", "pushing", "aligning", "coming to rest")

    @classmethod
    def bodies_for(cls, settings: PushSettings) -> Sequence[Body]:
        return [OBJECTS[settings.object]]

    @classmethod
    def fill_in(cls, values: Mapping[str, Any]) -> dict[str, Any]:
        if values.get("gripper") or values.get("tool_radius") == 0:
            raise ValueError("this task pushes with a rod: its cell needs a tool_radius, and no gripper")
        return super().fill_in(values)

    def size_of(self, body: Body) -> Sequence[float]:
        return (2 * body.half_size[0],) if body.parts else super().size_of(body)

    def draw(self, rng: np.random.Generator, count: int) -> Rows:
        """Part of the way, the goal and the rod are near the object."""
        body, rows = self.settings.object, self.on_the_table(rng, count, OBJECTS[self.settings.object])
        place, size = rows[f"{body}_position"], rows[f"{body}_size"]
        target, tip = self.region.sample(rng, count), self.region.sample(rng, count)
        partway = (rng.random(count) < self.settings.partway)[:, None]
        target = np.where(partway, place + rng.normal(0, NEAR_GOAL_M, (count, 3)) * rng.random((count, 1)), target)
        tip = np.where(partway, place + rng.uniform(-1.5, 1.5, (count, 3)) * size[:, None], tip)
        tip[:, 2] = self.floor + TIP_HEIGHT_M
        apart = length((tip - place)[:, :2]) > 0.9 * size + ROOM_M
        rows |= {"target": target, "yaw": rng.uniform(-np.pi, np.pi, count), "joints": self.tool_at(tip, size * 0)}
        return kept(rows, apart & self.is_clear(place, size) & self.is_clear(target, size))

    def goal(self, time: Array) -> Goal:
        body = self.settings.object
        target = np.column_stack([self.drawn["target"][:, :2], self.drawn[f"{body}_position"][:, 2]])
        return Goal(target, body=body, extra={"yaw": self.drawn["yaw"]})

    def success(self, now: Situation) -> Flags:
        return (self.stage(now) == 3) & is_still(now)

    def failure(self, now: Situation) -> Flags:
        return super().failure(now) | has_toppled(now)

    def stage(self, now: Situation) -> np.ndarray:
        there, aligned = super().success(now), np.abs(yaw_error(now)) <= self.settings.angle_threshold
        return np.select([there & aligned, there, rod_gap(now) < 0.002], [3, 2, 1])

    def metrics(self, now: Situation) -> Mapping[str, np.ndarray]:
        return {**super().metrics(now), "yaw_error": np.abs(yaw_error(now))}

    def rule(self) -> str:
        limits = f"{self.settings.threshold:g} m and {math.degrees(self.settings.angle_threshold):.3g}°"
        return f"the {self.settings.object} resting within {limits}"
