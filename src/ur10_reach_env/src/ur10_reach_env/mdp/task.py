"""What a task is. Ours and the user's fill in the same class."""

import math
import pkgutil
from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import Any, ClassVar, NamedTuple

import numpy as np

from rl_base.settings import unknown
from ur10_reach_env.arms.touch import Layout
from ur10_reach_env.mdp import observations, published, regions, rewards
from ur10_reach_env.mdp.goal_configurations import goal_configurations
from ur10_reach_env.mdp.plant import Plant
from ur10_reach_env.mdp.reachability import attainable
from ur10_reach_env.mdp.resets import as_mounted, fitting_start
from ur10_reach_env.mdp.sampler import Rows, Sampler, checked_options, with_rows
from ur10_reach_env.mdp.settings import TaskSettings, overlaid
from ur10_reach_env.mdp.situation import Flags, Goal, GoalConfigurations, Ids, Situation, Step
from ur10_reach_env.mdp.terms import Reward, RewardTerms, Term
from ur10_reach_env.robots.joints import Array
from ur10_reach_env.robots.kinematics import Kinematics
from ur10_reach_env.scene.scene import Body, Scene

UNSEEN_SEED = 2**31
"""Evaluations add this to their seed, and a training's seed lies below it: the two never meet the same episodes."""


class Verdict(NamedTuple):
    success: Flags
    """Whether the episode is one if it ends here."""
    terminated: Flags
    truncated: Flags


class Placement(NamedTuple):
    """How a free body begins each arm's episode. What is left out is as its `Body` has it."""

    position: Array
    """(n, 3)."""
    rotation: Array | None = None
    """(n, 3, 3)."""
    scale: Array | None = None
    """A factor on its size, (n,)."""
    mass: Array | None = None
    """In kg, (n,)."""
    friction: Array | None = None
    """(n,)."""


class Task:
    """A task for `count` arms. As it stands, it brings the tip to a point; a subclass changes what it needs to.

    Arrays have a row for each arm, lengths are in m, and positions in `base_link`. A subclass's dicts go over those
    that it inherits, key by key, except for `reward_terms`.
    """

    observation: ClassVar[Sequence[Term]] = observations.POSITION
    """The terms that the policy sees. Fixed obstacles add `CELL`. Beside `ORIENTATION` they add `wrist_room`,
    and a tilted base adds `configuration_errors`."""
    reward_terms: ClassVar[RewardTerms] = rewards.APPROACH
    """Functions of a `Step`, each with its weight. Each is logged under its name."""
    initial_memory: ClassVar[dict[str, Any]] = {}
    """What `memory` holds for one arm when its episode starts."""
    metrics_over_episode: ClassVar[dict[str, str]] = {}
    """For those `metrics` that are not to be the last step's value: "mean", "sum", "max" or "min"."""
    bodies: ClassVar[Sequence[Body]] = ()
    """What the task adds to the cell, each a `Body`."""
    contacts: ClassVar[Sequence[tuple[str, str]]] = ()
    """The pairs that may touch, by the bodies' names, "tool" and "floor". Any other contact is a collision."""
    start: ClassVar[Sequence[float]] = (0, -1.7, 1.7, -1.57, -1.57, 0)
    """Where the cell gives no `start_pose`. If it does not fit, the nearest pose that does is taken.
    It is for an upright arm: a tilted one turns its base and its wrist, so that the tool points the same way."""
    joints: ClassVar[int] = 5
    """How many the policy drives. Wrist 3 only spins the flange."""
    episode_s: ClassVar[float] = 10
    """Gives `max_steps`, at any rate."""
    mounting_height: ClassVar[float] = 0
    """Where the cell gives none."""
    needs_upright: ClassVar[bool] = False
    """Whether it refuses a tilted base."""

    Settings: ClassVar[type[TaskSettings]] = TaskSettings
    """A subclass adds settings, which `--config` and `gymnasium.make` then take, and `self.settings` holds."""
    defaults: ClassVar[dict[str, Any]] = {"action_cycle_rate": 25, "speed_scale": 0.5}
    """Of any setting of an environment or a cell. What the user gives overrides them."""
    training: ClassVar[dict[str, Any]] = {"algo": "ppo"}
    """Of its training's settings, under the default preset. Under `in_training` are the task's settings that hold
    only for the episodes that it learns from."""
    training_among_obstacles: ClassVar[dict[str, Any]] = {}
    """These go over the same class's `training` where the scene has boxes or fixed bodies."""
    horizon_s: ClassVar[float] = 1.6
    """How far ahead the learner looks at full speed. It gives the discount, at any speed and rate."""
    live: ClassVar[dict[str, Any]] = {}
    """Settings that hold in rl_agent_node. They switch off what only stands in for the news on its topics."""

    trained_as_given: ClassVar[Sequence[str]] = ()
    """The settings of one of our tasks that hold in training too, if the user gives them. In a user's task all do."""
    homing_acceleration: ClassVar[float] = math.inf
    """The most with which rl_agent_node goes back to the start, in rad/s², if less than the guard allows."""
    reset_options: ClassVar[Sequence[str]] = ("target", "orientation", "joints")
    without_effect: ClassVar[Sequence[str]] = ()
    """The settings that it pays no heed to."""
    unseen_seed: ClassVar[int] = UNSEEN_SEED
    wide: ClassVar[bool] = False
    """Whether its pictures need room for a ball's flight."""

    def __init_subclass__(cls) -> None:
        hint = ": put @term above a function, and * before a group"
        for name, kind, advice in (("bodies", Body, ""), ("observation", Term, hint)):
            given = getattr(cls, name)
            if not isinstance(given, Sequence) or not all(isinstance(each, kind) for each in given):
                raise ValueError(f"{name} must be a tuple, and each of its entries a {kind.__name__}{advice}")
        if not all(isinstance(pair, tuple | list) and len(pair) == 2 for pair in cls.contacts):
            raise ValueError('contacts must be a tuple of pairs, such as (("tool", "ball"),)')
        terms = cls.reward_terms.items() if isinstance(cls.reward_terms, Mapping) else ()
        if not terms or not all(
            callable(each) and isinstance(weight, int | float) and math.isfinite(weight) for each, weight in terms
        ):
            raise ValueError("reward_terms must be a dict that gives a weight to each of some functions of a Step")
        if np.shape(cls.start) != (6,) or cls.joints not in (5, 6):
            raise ValueError("start must be six angles, and joints 5 or 6")

    def __init__(self, settings: Any, scene: Scene, count: int = 1, kinematics: Kinematics | None = None) -> None:
        self.settings, self.scene, self.count = settings, scene, count
        self.size = scene.robot.size
        """Of the robot, over a UR10's."""
        driven = settings.driven_joints or self.joints
        self.plant = Plant(settings, scene, kinematics or scene.robot.kinematics, driven, self.range(), self.floor)
        self.drawn: Rows = {}
        """What `draw` gave for the episodes under way."""
        self.memory: Rows = {}
        """What `remember` has noted in them. A `Situation` has it too."""
        self._initial_memory = {name: np.array([value]) for name, value in merged(type(self), "initial_memory").items()}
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
        """What sets episodes apart: a `target`, perhaps a `rotation`, and anything else. Up to `count` rows of each.

        `joints` are where the arm starts, and `gripper_width` and `grip` how its fingers do.
        """
        target = self.region.sample(rng, count)
        return {"target": target[self.admits(target)]}

    def goal(self, time: Array) -> Goal:
        """At (n,) seconds into the episodes, from `self.drawn` and `self.memory`."""
        return Goal(self.drawn["target"], self.drawn.get("rotation"))

    def placements(self) -> Mapping[str, Placement]:
        """Of the free bodies, by name, from `self.drawn`. One that is left out begins where its `Body` is."""
        return {}

    def remember(self, before: Situation, now: Situation) -> Mapping[str, np.ndarray]:
        """The entries of the memory that have changed in the cycle from `before` to `now`, as new arrays.

        In a subclass of a task that has a memory, it also gives those of `super().remember`.
        """
        return {}

    def reward(self, step: Step) -> Array:
        """For one action cycle, (n,): the sum of `reward_terms`. One of your own is logged as the one term `reward`."""
        return rewards.total(self.reward_terms, step)

    def success(self, now: Situation) -> Flags:
        """Which arms have done what the task asks, (n,)."""
        return now.distance <= self.settings.threshold

    def failure(self, now: Situation) -> Flags:
        """Which arms have done what ends their episode without success, beside a collision, (n,)."""
        return np.zeros(len(now.target), dtype=bool)

    def metrics(self, now: Situation) -> Mapping[str, np.ndarray]:
        """Further entries of `info`. An evaluation gives the mean over the episodes of each number's last value."""
        return {}

    def rule(self) -> str:
        """What a success is, in words. Without its own, a task with its own `success` is said to be decided by it."""
        return f"{'ending' if self.settings.held else 'coming'} within {self.settings.threshold:g} m"

    # What few tasks change.

    def range(self) -> float:
        """How far from the base the policy is to go."""
        return self.scene.robot.reach + 0.2 * self.size + float(np.linalg.norm(self.scene.tool_offset))

    def admits(self, target: Array, rotation: Array | None = None) -> Flags:
        """Which targets count."""
        return attainable(self.plant, target, rotation)

    def begin(self, ids: Ids, joints: Array, rng: np.random.Generator) -> None:
        """Told of the (len(ids), 6) joints at which these arms start, for what has to be drawn to fit them."""

    def seen(self, goal: Goal, rng: np.random.Generator) -> Goal:
        """The goal as a simulated arm's sensors give it to the policy."""
        return goal

    def shown(self, goal: Goal) -> Mapping[str, Array]:
        """Where pictures and Gazebo show the bodies that are not fixed, each (n, 3)."""
        return goal.bodies

    def stops_at_success(self) -> Flags | bool:
        return not self.settings.held

    def distinct(self, episodes: int) -> int:
        """How many of that many episodes would differ."""
        return episodes

    @classmethod
    def bodies_for(cls, settings: Any) -> Sequence[Body]:
        return cls.bodies

    @classmethod
    def contacts_for(cls, settings: Any) -> Sequence[tuple[str, str]]:
        return cls.contacts

    @classmethod
    def fill_in(cls, values: Mapping[str, Any]) -> dict[str, Any]:
        """The user's settings over the task's and the preset's."""
        preset = published.DEFAULTS if values.get("preset") == "published" else {}
        filled = overlaid(merged(cls, "defaults"), preset, values)
        if "max_steps" not in filled:
            rate = TaskSettings.among([("max_steps", 1), *filled.items()]).action_cycle_rate
            filled["max_steps"] = max(round(cls.episode_s * rate), 1)
        return filled

    # What runs the episodes, in a simulator and in rl_agent_node.

    def seed(self, rng: np.random.Generator) -> None:
        """Starts anew. The episodes that follow depend on this generator alone, not on the number of arms."""
        self._sampler.seed(rng)

    def resample(self, ids: Ids, options: Mapping[str, Any]) -> None:
        """Gives these arms their next episodes, with what the options of `reset` fix."""
        given = {name: rows[ids] for name, rows in checked_options(options, self.count).items()}
        rows = self._sampler.take(len(ids))
        if "rotation" in given and "rotation" not in rows:
            raise ValueError("this task's targets have no orientation")
        self.drawn = with_rows(self.drawn, self.count, ids, rows | given)
        self.forget(ids)

    def forget(self, ids: Ids) -> None:
        self.memory = with_rows(self.memory, self.count, ids, self._initial_memory)

    def update(self, before: Situation, now: Situation) -> None:
        """After each cycle: completes `now` with the memory, and with the failures."""
        self.memory = now.memory = {**self.memory, **self.remember(before, now)}
        now.failed = self.failure(now) & ~(now.collision | now.arm.lost)

    def judge(self, now: Situation, out_of_time: Flags) -> Verdict:
        spoilt = now.collision | now.failed
        success = self.success(now) & ~(spoilt | now.arm.lost)
        terminated = spoilt | (success & self.stops_at_success())
        return Verdict(success, terminated, (out_of_time | now.arm.lost) & ~terminated)

    def layout(self) -> Layout:
        """Of all arms, from their `placements`."""
        layout, names = Layout.of(self.scene, self.count), list(self.scene.objects_by_name)
        for name, placement in self.placements().items():
            if name not in names:
                raise unknown("free body", name, names)
            for column, values in zip(layout, placement, strict=False):
                if values is not None:
                    column[:, names.index(name)] = values
        return layout._replace(
            width=self.drawn.get("gripper_width", layout.width), grip=self.drawn.get("grip", layout.grip)
        )

    def configurations(self, ids: Ids, joints: Array) -> GoalConfigurations | None:
        """Of these arms' targets, from such a start, if its reward has a use for them."""
        if rewards.nearing_configuration not in self.reward_terms or "rotation" not in self.drawn:
            return None
        return goal_configurations(self.plant, self.drawn["target"][ids], self.drawn["rotation"][ids], joints)

    @property
    def can_fail(self) -> bool:
        return type(self).failure is not Task.failure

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


def merged(kind: type[Task], name: str) -> dict[str, Any]:
    """The task's dict of that name, over its bases'."""
    return overlaid(*(vars(base).get(name, {}) for base in reversed(kind.__mro__)))


def reward_of(task: Task) -> Reward:
    """The one that its settings name, or else its own."""
    if task.settings.reward is not None:
        terms = named_reward(task.settings)
    else:
        terms = task.reward_terms if type(task).reward is Task.reward else {task.reward: 1}
    return Reward(terms, task.settings.parameters)


def named_reward(settings: Any) -> RewardTerms:
    if not isinstance(name := settings.reward, str):
        return {name: 1}
    if ":" in name:
        try:
            return {pkgutil.resolve_name(name): 1}
        except (ImportError, AttributeError) as error:
            raise ValueError(f"cannot import the reward '{name}' ({error}); is its module on PYTHONPATH?") from None
    known = {"approach": rewards.APPROACH, "progress": rewards.PROGRESS} | published.rewards(settings)
    if name not in known:
        raise unknown("reward", name, known)
    return known[name]


def rule_of(task: Task) -> str:
    """Its `rule`, unless that was written for the success of a base class."""
    deciding = ((base, name) for base in type(task).__mro__ for name in ("rule", "judge", "success"))
    base, name = next((base, name) for base, name in deciding if name in vars(base))
    if name == "rule":
        return task.rule()
    when = " at the last step" if name == "success" and task.settings.held else ""
    return f"decided by {base.__name__}.{name}{when}"
