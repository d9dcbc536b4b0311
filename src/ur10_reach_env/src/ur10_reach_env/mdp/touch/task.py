"""What the tasks with cubes on a table share."""

from collections.abc import Mapping, Sequence
from functools import cached_property
from itertools import combinations, product
from typing import Annotated, ClassVar

import numpy as np
from pydantic import Field, field_validator

from rl_base.settings import Range, between, unknown
from ur10_reach_env.mdp import regions
from ur10_reach_env.mdp.reachability import nearest_free
from ur10_reach_env.mdp.sampler import Rows
from ur10_reach_env.mdp.settings import TaskSettings
from ur10_reach_env.mdp.situation import Flags, Situation
from ur10_reach_env.mdp.task import Placement, Task
from ur10_reach_env.robots.geometry import TINY, yawed
from ur10_reach_env.robots.joints import Array
from ur10_reach_env.scene.bodies import Body
from ur10_reach_env.scene.scene import FLOOR_NAME, TOOL_NAME
from ur10_reach_env.scene.solids import Solids

AREA_M, AREA_REACH_M = np.array([0.45, -0.2, 0.75, 0.2]), 0.85
"""Before a UR5e, which has that reach."""
CUBE = Body("cube", "box", (0.04, 0.04, 0.04), (0.6, 0, 0.02), "free", (0.9, 0.35, 0.15, 1), mass=0.1)
TOOL_DOWN = np.diag([1.0, -1, -1])
LEVEL_COSINE = 0.99999
ROOM_M = 0.01
"""Between two things at the start."""


class TableSettings(TaskSettings):
    object_size: Annotated[Range, between(0.01, 0.2)] = (0.03, 0.06)
    """A cube's edge, in m: a value, or the bounds between which each cube draws one."""
    object_mass: Annotated[Range, between(0.005, 5)] = (0.05, 0.4)
    """In kg: a value or bounds."""
    object_friction: Annotated[Range, between(0.05, 2)] = (0.25, 0.8)
    """Coulomb's coefficient against the table, the tool and other objects: a value or bounds."""
    area: tuple[float, float, float, float] | None = None
    """Of the table, for objects and goals: the lowest x, y and the highest x, y in base_link, in m."""
    table: str = FLOOR_NAME
    """The body of the cell on whose top the objects lie, such as `box 1`. By default they lie on the cell's floor."""
    max_force: float = Field(100, gt=0)
    """More force on the tool fails the episode, in N."""
    partway: float = Field(0, ge=0, le=1)
    """Share of the episodes that begin part of the way. It is for training, as it eases the task."""

    @field_validator("area")
    @classmethod
    def _area_is_ordered(cls, area: tuple[float, ...] | None) -> tuple[float, ...] | None:
        if area and (area[0] > area[2] or area[1] > area[3]):
            raise ValueError(f"needs its lowest x, y and then its highest x, y, not {list(area)}")
        return area


class TableTask(Task):
    """For each free body NAME, `drawn` has its NAME_position, NAME_yaw, NAME_size, NAME_mass and NAME_friction."""

    Settings: ClassVar[type[TaskSettings]] = TableSettings
    joints = 6
    needs_upright = True
    without_effect = ("chain", "start_turn", "start_anywhere")
    reset_options: ClassVar[Sequence[str]] = ("target", "joints")
    defaults = {"threshold": 0.005, "delay": 0.06, "object_noise": 0.001, "object_angle_noise": np.radians(1).item()}
    training = {
        "net_arch": (128, 128, 128),
        "num_envs": 256,
        "n_steps": 4096,
        "batch_size": 512,
        "n_epochs": 4,
        "gamma": 0.97,
        "gae_lambda": 0.9,
        "evaluations": 4,
        "eval_episodes": 100,
        "final_episodes": 1000,
        "delay": (0.04, 0.08),
        "object_noise": 0.001,
        "object_angle_noise": defaults["object_angle_noise"],
        "target_noise": 0,
        "mass_scale": 1,
        "gain_scale": 1,
        "payload": 0,
        "in_training": {"threshold": None, "partway": 0.5},
    }
    stages: ClassVar[Sequence[str]] = ()
    """In words, the stages that the metric `stage` counts."""

    @classmethod
    def contacts_for(cls, settings: TableSettings) -> Sequence[tuple[str, str]]:
        """Free bodies may touch the tool, the table and each other."""
        free = [body.name for body in cls.bodies_for(settings) if body.kind == "free"]
        others = TOOL_NAME, FLOOR_NAME, settings.table
        return *combinations(free, 2), *((name, other) for name in free for other in others), *cls.contacts

    @cached_property
    def table(self) -> Body | None:
        table = next((body for body in self.scene.obstacles if body.name == self.settings.table), None)
        if not table and self.settings.table != FLOOR_NAME:
            raise unknown("table", self.settings.table, [FLOOR_NAME, *(body.name for body in self.scene.obstacles)])
        if table and (table.shape == "sphere" or abs(table.pose[2, 2]) < LEVEL_COSINE):
            raise ValueError(f"the table '{table.name}' has no level top")
        return table

    @property
    def floor(self) -> float:
        """The height of the table's top."""
        return max(super().floor, self.table.corners[1, 2]) if self.table else super().floor

    @cached_property
    def region(self) -> regions.Box:
        """The `area`. A cell's `target_region` is for the tip alone."""
        low_x, low_y, high_x, high_y = self.settings.area or AREA_M * self.scene.robot.reach / AREA_REACH_M
        for x, y in product((low_x, high_x), (low_y, high_y)):
            if problem := self._problem_at(np.array([x, y, self.floor])):
                raise ValueError(f"the area's corner at {x:.2f}, {y:.2f} {problem}")
        return regions.Box((low_x, low_y, self.floor), (high_x, high_y, self.floor))

    def _problem_at(self, corner: Array) -> str | None:
        if self.table and self.table.distance(corner) > ROOM_M:
            return f"is not on '{self.table.name}'"
        for body in self._obstacles:
            if body.distance(np.append(corner[:2], body.corners[1, 2])) < TINY and body.corners[1, 2] <= ROOM_M:
                return f"is at '{body.name}': if the objects lie on that, name it as the table"
        if np.isnan(self.tool_at(corner[None] + (0, 0, 0.03), np.zeros(1))).any():
            return f"is out of the {self.scene.robot.title}'s reach, or blocked: set another area"
        return None

    @cached_property
    def _obstacles(self) -> list[Body]:
        """Those that are neither the table nor under it."""
        others = (body for body in self.scene.obstacles if body is not self.table)
        return [body for body in others if body.corners[1, 2] > self.floor - TINY]

    def on_the_table(self, rng: np.random.Generator, count: int, body: Body) -> Rows:
        """Draws for a body that lies anywhere in the area, at any yaw."""
        size, mass, friction = (
            rng.uniform(bounds[0], bounds[-1], count)
            for bounds in (self.size_of(body), self.settings.object_mass, self.settings.object_friction)
        )
        position = self.region.sample(rng, count)
        position[:, 2] = self.floor + size * body.half_size[2] / body.half_size[0] / 2
        rows = {
            "position": position,
            "yaw": rng.uniform(-np.pi, np.pi, count),
            "size": size,
            "mass": mass,
            "friction": friction,
        }
        return {f"{body.name}_{name}": values for name, values in rows.items()}

    def size_of(self, body: Body) -> Sequence[float]:
        """The bounds of its first edge."""
        return self.settings.object_size

    def tool_at(self, tip: Array, yaw: Array) -> Array:
        """The free joints nearest to the start pose with the tool pointing down there, or NaN."""
        return nearest_free(self.plant, tip, yawed(yaw) @ TOOL_DOWN, np.tile(self.start_pose, (len(tip), 1)), 0)

    def is_clear(self, position: Array, radius: Array) -> Flags:
        """Whether balls at these places keep clear of the cell's obstacles."""
        if not self._obstacles:
            return np.ones(len(position), dtype=bool)
        return Solids.of(self._obstacles).gaps(position.T[:, None]).size.min(axis=(0, 1)) > radius + ROOM_M

    def placements(self) -> Mapping[str, Placement]:
        def of(body: Body) -> Placement:
            position, yaw, size, mass, friction = (
                self.drawn[f"{body.name}_{name}"] for name in ("position", "yaw", "size", "mass", "friction")
            )
            return Placement(position, yawed(yaw), size / (2 * body.half_size[0]), mass, friction)

        return {body.name: of(body) for body in self.scene.objects}

    def failure(self, now: Situation) -> Flags:
        return now.peak_force > self.settings.max_force

    def stage(self, now: Situation) -> np.ndarray:
        """How far each arm is, as an index into `stages`."""
        raise NotImplementedError

    def metrics(self, now: Situation) -> Mapping[str, np.ndarray]:
        drawn = {f"object_{name}": self.drawn[f"{now.goal.body}_{name}"] for name in ("size", "mass", "friction")}
        return {"stage": self.stage(now), "over_force": now.peak_force > self.settings.max_force} | drawn

    metrics_over_episode = {"stage": "max"}


def kept(rows: Rows, admitted: Flags) -> Rows:
    """Those that are admitted, and have a start."""
    admitted = admitted & np.isfinite(rows["joints"]).all(axis=1)
    return {name: values[admitted] for name, values in rows.items()}
