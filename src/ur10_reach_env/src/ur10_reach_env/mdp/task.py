"""What a task is. Ours and the user's fill in the same class."""

import math
from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import Any, ClassVar, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ur10_reach_env.mdp import observations, regions
from ur10_reach_env.mdp.plant import Plant
from ur10_reach_env.mdp.published import DEFAULTS as PUBLISHED
from ur10_reach_env.mdp.reachability import as_mounted, attainable, fitting_start
from ur10_reach_env.mdp.rewards import approach
from ur10_reach_env.mdp.sampler import Rows, Sampler, checked_options
from ur10_reach_env.mdp.settings import TaskSettings
from ur10_reach_env.mdp.situation import Ends, Flags, Goal, Situation, Step
from ur10_reach_env.robots.joints import Array
from ur10_reach_env.robots.kinematics import Kinematics
from ur10_reach_env.robots.motion import Limits
from ur10_reach_env.scene.scene import Body, Scene

UNSEEN_SEED = 2**31
"""Evaluations add this to their seed, and a training's seed lies below it: the two never meet the same episodes."""


class Verdict(NamedTuple):
    success: Flags
    terminated: Flags
    truncated: Flags


class Task:
    """A task for `count` arms. As it stands, it brings the tip to a point; a subclass changes what it needs to.

    Arrays have a row for each arm, lengths are in m, and positions in `base_link`. A subclass's dicts of settings go
    over those that it inherits, key by key.
    """

    Settings: ClassVar[type[TaskSettings]] = TaskSettings
    """A subclass adds settings, which `--config` and `gymnasium.make` then take, and `self.settings` holds."""
    defaults: ClassVar[dict[str, Any]] = {"action_cycle_rate": 25, "speed_scale": 0.5}
    """Of any setting of an environment or a cell. What the user gives overrides them."""
    training: ClassVar[dict[str, Any]] = {"algo": "ppo"}
    """Of its training's settings, under the default preset."""
    training_among_obstacles: ClassVar[dict[str, Any]] = {}
    """These go over the same class's `training` where the scene has boxes or fixed bodies."""
    trained_as_given: ClassVar[Sequence[str]] = ()
    """Where the user gives one of these settings, it holds in training too, in place of its `train_` default."""
    in_training: ClassVar[dict[str, Any]] = {}
    """Settings that hold for the episodes that a training learns from, and for no others."""
    live: ClassVar[dict[str, Any]] = {}
    """Settings that hold in rl_agent_node. They switch off what only stands in for the news on its topics."""
    episode_s: ClassVar[float] = 10
    """Gives `max_steps`, at any rate."""
    horizon_s: ClassVar[float] = 1.6
    """How far ahead the learner looks at full speed. It gives the discount, at any speed and rate."""
    mounting_height: ClassVar[float] = 0
    """Where the cell gives none."""
    needs_upright: ClassVar[bool] = False
    """Whether it refuses a tilted base."""
    start: ClassVar[Sequence[float]] = (0, -1.7, 1.7, -1.57, -1.57, 0)
    """Where the cell gives no `start_pose`. If it does not fit, the nearest pose that does is taken.
    It is for an upright arm: a tilted one turns its base and its wrist, so that the tool points the same way."""
    homing_acceleration: ClassVar[float] = math.inf
    """The most with which rl_agent_node goes back there, in rad/s², if less than the guard allows."""
    bodies: ClassVar[Sequence[Body]] = ()
    """What the task adds to the cell, each a `Body`."""
    joints: ClassVar[int] = 5
    """How many the policy drives. Wrist 3 only spins the flange."""
    slow_radius: ClassVar[Sequence[float]] = (0.1,) * 6
    """See `Plant`; for a UR10."""
    observation: ClassVar[Sequence[observations.Term]] = observations.POSITION
    """The terms that the policy sees. Boxes or fixed bodies add `CELL`, and `wrist_room` beside `ORIENTATION`."""
    reset_options: ClassVar[Sequence[str]] = ("target", "orientation", "joints")
    without_effect: ClassVar[Sequence[str]] = ()
    """The settings that it pays no heed to."""
    unseen_seed: ClassVar[int] = UNSEEN_SEED
    wide: ClassVar[bool] = False
    """Whether its pictures need room for a ball's flight."""

    def __init_subclass__(cls) -> None:
        for name, kind in (("bodies", Body), ("observation", observations.Term)):
            given = getattr(cls, name)
            if not isinstance(given, Sequence) or not all(isinstance(each, kind) for each in given):
                raise ValueError(f"{name} must be a tuple, and each of its entries a {kind.__name__}")
        if np.shape(cls.start) != (6,) or cls.joints not in (5, 6):
            raise ValueError("start must be six angles, and joints 5 or 6")

    def __init__(self, settings: Any, scene: Scene, count: int = 1, kinematics: Kinematics | None = None) -> None:
        self.settings, self.scene, self.count = settings, scene, count
        self.size = scene.robot.size
        """Of the robot, over a UR10's."""
        speed, period = scene.robot.speed * settings.speed_scale, 1 / settings.action_cycle_rate
        limits = Limits(speed, settings.max_acceleration, period, scene.lower, scene.upper)
        tip = scene.tool_offset * (settings.aim == "tip")
        slow_radius = np.array(self.slow_radius[: self.joints]) * self.size
        kinematics = kinematics or scene.robot.kinematics
        self.plant = Plant(scene, kinematics, limits, self.joints, tip, self.range(), slow_radius)
        self.drawn: Rows = {}
        """What `draw` gave for the episodes under way."""
        self._sampler = Sampler(
            self.draw, "a target that the arm can reach: check target_region, boxes and joint_limits"
        )

    # What a task of one's own usually changes.

    def own_region(self) -> regions.Region:
        """Where targets are drawn, unless the cell has a `target_region`."""
        reach, mounting = self.scene.robot.reach, self.scene.mounting
        if not mounting.upright:  # On a wall, that is the lower half of the ring.
            spread = math.pi * (1 - math.sin(mounting.tilt) / 2)
            return regions.Ring(0.3 * reach, 0.85 * reach, 0.15 * reach, 0.7 * reach, mounting.downhill, spread)
        return regions.Ring(0.3 * reach, 0.85 * reach, self.floor + 0.05, self.floor + 0.55 * reach)

    def draw(self, rng: np.random.Generator, count: int) -> Rows:
        """What sets episodes apart: a `target`, perhaps a `rotation`, and anything else. Up to `count` rows of each."""
        target = self.region.sample(rng, count)
        return {"target": target[self.admits(target)]}

    def goal(self, time: Array) -> Goal:
        """At (n,) seconds into the episodes, from `self.drawn`."""
        return Goal(self.drawn["target"], self.drawn.get("rotation"))

    def reward(self, step: Step) -> Array:
        """For one action cycle, (n,)."""
        return approach(step)

    def success(self, now: Situation) -> Flags:
        """Which arms have done what the task asks, (n,)."""
        return now.distance <= self.settings.threshold

    def metrics(self, now: Situation) -> Mapping[str, np.ndarray]:
        """Further entries of `info`. An evaluation gives the mean of each number's last value."""
        return {}

    # What few tasks change.

    def range(self) -> float:
        """How far from the base the policy is to go."""
        return self.scene.robot.reach + 0.2 * self.size + float(np.linalg.norm(self.scene.tool_offset))

    def admits(self, target: Array, rotation: Array | None = None) -> Flags:
        """Which targets count."""
        return attainable(self.plant, target, rotation)

    def rule(self) -> str:
        """What a success is, in words. Without its own, a task with its own `success` is said to be decided by it."""
        return f"{'ending' if self.settings.held else 'coming'} within {self.settings.threshold:g} m"

    def seed(self, rng: np.random.Generator) -> None:
        """Starts anew. The episodes that follow depend on this generator alone, not on the number of arms."""
        self._sampler.seed(rng)

    def resample(self, ids: NDArray[np.intp], options: Mapping[str, Any]) -> None:
        """Gives these arms their next episodes, with what the options of `reset` fix."""
        given = {name: rows[ids] for name, rows in checked_options(options, self.count).items()}
        rows = self._sampler.take(len(ids))
        if "rotation" in given and "rotation" not in rows:
            raise ValueError("this task's targets have no orientation")
        for name, values in (rows | given).items():
            column = (
                self.drawn[name].copy() if name in self.drawn else np.resize(values, (self.count, *values.shape[1:]))
            )
            column[ids] = values
            self.drawn[name] = column

    def begin(self, ids: NDArray[np.intp], joints: Array, rng: np.random.Generator) -> None:
        """Told of the (len(ids), 6) joints at which these arms start, for what has to be drawn to fit them."""

    def ends(self, ids: NDArray[np.intp], joints: Array) -> Ends | None:
        """Where these arms' joints may end, from such a start. A reward finds them in its step's goal."""
        return None

    def seen(self, goal: Goal, rng: np.random.Generator) -> Goal:
        """The goal as a simulated arm's sensors give it to the policy."""
        return goal

    def shown(self, goal: Goal) -> Mapping[str, Array]:
        """Where pictures and Gazebo show the bodies that are not fixed, each (n, 3)."""
        return goal.bodies

    def judge(self, now: Situation, out_of_time: Flags) -> Verdict:
        """After each step."""
        collision, lost = now.collision, now.arm.lost
        inside = self.success(now) & ~(collision | lost)
        success = inside & (out_of_time | self.stops_at_success())
        terminated = collision | (success & self.stops_at_success())
        return Verdict(success, terminated, (out_of_time | lost) & ~terminated)

    def stops_at_success(self) -> Flags | bool:
        return not self.settings.held

    def distinct(self, episodes: int) -> int:
        """How many of that many episodes would differ."""
        return episodes

    @classmethod
    def bodies_for(cls, settings: Any) -> Sequence[Body]:
        return cls.bodies

    @classmethod
    def fill_in(cls, values: Mapping[str, Any]) -> dict[str, Any]:
        """The user's settings over the task's and the preset's."""
        filled = merged(cls, "defaults") | (PUBLISHED if values.get("preset") == "published" else {}) | dict(values)
        if "max_steps" not in filled:
            rate = TaskSettings.among([("max_steps", 1), *filled.items()]).action_cycle_rate
            filled["max_steps"] = max(round(cls.episode_s * rate), 1)
        return filled

    # What follows from the scene.

    @property
    def floor(self) -> float:
        return -self.scene.mounting_height

    @cached_property
    def region(self) -> regions.Region:
        corners = self.scene.cell.target_region
        return regions.Box(corners[:3], corners[3:]) if corners else self.own_region()

    @cached_property
    def start_pose(self) -> Array:
        return fitting_start(self.scene, as_mounted(self.scene, np.array(self.start, dtype=float)))

    @property
    def is_bare(self) -> bool:
        """Whether the cell puts nothing in the way that the task's own room does not have."""
        cell = self.scene.cell
        crowded = self.scene.obstacles or self.scene.tool or cell.joint_limits or cell.target_region
        return not crowded and self.scene.mounting.upright and self.scene.mounting_height >= self.mounting_height


def merged(kind: type[Task], *names: str) -> dict[str, Any]:
    """The task's dicts of these names as one. A class's later one goes over its earlier, and all over its bases'."""
    layers = (vars(base).get(name, {}) for base in reversed(kind.__mro__) for name in names)
    return {key: value for layer in layers for key, value in layer.items()}


def rule_of(task: Task) -> str:
    """Its `rule`, unless that was written for the success of a base class."""
    deciding = ((base, name) for base in type(task).__mro__ for name in ("rule", "judge", "success"))
    base, name = next((base, name) for base, name in deciding if name in vars(base))
    if name == "rule":
        return task.rule()
    when = " at the last step" if name == "success" and task.settings.held else ""
    return f"decided by {base.__name__}.{name}{when}"
