"""What a policy is compared with: chance, and the classical ways."""

from abc import ABC, abstractmethod
from typing import Any, ClassVar

import numpy as np

from ur10_reach_env.envs.checks import ARMS, first_moment
from ur10_reach_env.envs.episodes import Episodes
from ur10_reach_env.envs.settings import EnvSettings
from ur10_reach_env.judging.grasp_script import GraspScript
from ur10_reach_env.judging.jacobian import joint_velocity
from ur10_reach_env.judging.push_script import PushScript
from ur10_reach_env.judging.scripting import Controller
from ur10_reach_env.mdp.reachability import nearest_free
from ur10_reach_env.mdp.situation import Flags, Situation
from ur10_reach_env.mdp.task import Task
from ur10_reach_env.robots.geometry import TINY
from ur10_reach_env.robots.joints import Array
from ur10_reach_env.robots.motion import Reference
from ur10_reach_env.scene.contacts import is_free
from ur10_reach_env.tasks.pick import Pick
from ur10_reach_env.tasks.push import Push
from ur10_reach_env.tasks.stack import Stack

DESCENT_ROUNDS = 25
LARGEST_CORRECTION_RAD = 0.4
DAMPING = 1e-4
SOLVED_M = 1e-4
JUMP_M = 0.05
BRAKING_SHARE = 0.95
SCRIPTS: dict[type[Task], type[Controller]] = {Push: PushScript, Pick: GraspScript, Stack: GraspScript}


class Baseline(ABC):
    """Acts as a policy does, but on the episodes themselves and not on their observation."""

    settings: ClassVar[dict[str, Any]] = {}
    """What it needs of the environment."""
    description: ClassVar[str]
    episodes: Episodes

    def check(self, settings: EnvSettings) -> None:  # noqa: B027
        """Refuses a task that it cannot do."""

    @abstractmethod
    def __call__(self, observation: Array) -> Array: ...


class Random(Baseline):
    description = "uniform random actions"

    def __init__(self, seed: int) -> None:
        self._rng = np.random.default_rng(abs(seed))

    def __call__(self, observation: Array) -> Array:
        return self._rng.uniform(-1, 1, (len(observation), self.episodes.task.plant.actions))


class Reaching(Baseline):
    """Brings the tip to the target."""

    settings = {"action": "velocities", "allow_exploration": True}  # noqa: RUF012

    def check(self, settings: EnvSettings) -> None:
        if settings.scene.objects and (body := first_moment(settings.make_task(ARMS)).goal.body):
            raise ValueError(
                f"ik and jacobian bring the tool to a target, but the goal of {settings.name} is for the free body "
                f"'{body}': use the baseline script, which for a task of your own is its method demonstrate(now)"
            )


class Ik(Reaching):
    description = "inverse kinematics and a straight joint move at the same limits, blind to obstacles"

    def __init__(self) -> None:
        self._move = StraightMove()

    def __call__(self, observation: object = None) -> Array:
        """In the environment's own kind of action, so that it can also teach."""
        now, plant = self.episodes.measured, self.episodes.task.plant
        velocity = self._move.velocity(now, fresh=self.episodes.steps == 0)[:, : plant.joints]
        unlimited = self.episodes.settings.task.action == "velocities"
        action = velocity / (plant.limits.speed[: plant.joints] if unlimited else plant.allowed_speed(now.scale + TINY))
        return action / np.maximum(np.abs(action).max(axis=1, keepdims=True), 1)


class Jacobian(Reaching):
    description = "a Jacobian controller at the same limits, which avoids what is near but neither plans nor learns"

    def __call__(self, observation: Array) -> Array:
        now = self.episodes.measured
        return joint_velocity(now) / now.plant.limits.speed[: now.plant.joints]


class Script(Baseline):
    """The task's method `demonstrate`, or else our script for the task that it is or inherits from."""

    description = "the task's script, with a policy's sensing, action and limits"
    _controller: Controller
    _controlled: Episodes | None = None

    @staticmethod
    def exists_for(kind: type[Task]) -> bool:
        return hasattr(kind, "demonstrate") or issubclass(kind, tuple(SCRIPTS))

    def check(self, settings: EnvSettings) -> None:
        if not self.exists_for(settings.kind):
            raise ValueError(
                f"the task {settings.name} has no script: push, pick and stack have one, "
                "and that of a task of your own is its method demonstrate(now)"
            )
        if not hasattr(settings.kind, "demonstrate"):
            _script_of(settings.kind).check(settings)

    def __call__(self, observation: object = None) -> Array:
        episodes, task = self.episodes, self.episodes.task
        if demonstrate := getattr(task, "demonstrate", None):
            return demonstrate(episodes.measured)
        if is_new := episodes is not self._controlled:
            parameters = episodes.interface.parameters[task.settings.action]
            self._controller, self._controlled = _script_of(type(task))(task, parameters), episodes
        return self._controller(episodes.measured, (episodes.steps == 0) | is_new)


def teacher(episodes: Episodes) -> Script | Ik:
    """What a training imitates: the task's script, or without one `ik`."""
    baseline = Script() if Script.exists_for(type(episodes.task)) else Ik()
    baseline.check(episodes.settings)
    baseline.episodes = episodes
    return baseline


def _script_of(kind: type[Task]) -> type[Controller]:
    return next(script for base, script in SCRIPTS.items() if issubclass(kind, base))


class StraightMove:
    """Heads for the free solution that it gets to soonest. Where the target moves, that solution follows it."""

    goal: Array
    _target: Array

    def velocity(self, now: Situation, fresh: Flags) -> Array:
        """(n, 6). The `fresh` arms begin an episode."""
        if fresh.all() or not hasattr(self, "goal"):
            self.goal, self._target, fresh = now.arm.position.copy(), now.target, np.ones(len(fresh), dtype=bool)
        moved = np.abs(now.target - self._target).max(axis=1)
        if len(ids := np.flatnonzero(fresh | (moved > JUMP_M))):
            self.goal[ids] = _solution(now.rows(ids))
        if len(ids := np.flatnonzero(moved > 0)):
            self.goal[ids] = _descend(now.rows(ids), self.goal[ids], rounds=1)
        self._target, limits = now.target, now.plant.limits
        drift = np.zeros(self.goal.shape)
        if now.goal.velocity is not None:
            ahead = now.toward(now.goal._replace(position=now.target + now.goal.velocity * limits.period))
            drift = (_descend(ahead, self.goal, rounds=1) - self.goal) / limits.period
        position, before = now.arm.reference
        way = self.goal - position - (before - drift) * (limits.period / 2)
        longest = np.abs(way).max(axis=1, keepdims=True)
        seconds = np.maximum(
            longest / (limits.stopping_speed(BRAKING_SHARE * longest, 0 * longest) + TINY), limits.period
        )
        wanted = drift + way / np.maximum(seconds, (np.abs(way) / limits.speed).max(axis=1, keepdims=True))
        change, most = wanted - before, limits.acceleration * limits.period
        return before + change * (most / np.maximum(np.abs(change).max(axis=1, keepdims=True), most))


def _solution(now: Situation) -> Array:
    """The closed form's best, or for a point what descent from the present pose finds, if that is nearer."""
    plant, start = now.plant, now.arm.position
    closed = nearest_free(plant, now.sought, now.goal.rotation, start, clearance=0)
    closed[:, plant.joints :] = start[:, plant.joints :]
    if now.goal.rotation is not None:
        return np.where(np.isfinite(closed).all(axis=1, keepdims=True), closed, start)
    closed = _descend(now, np.where(np.isfinite(closed), closed, start), rounds=3)
    found = np.stack([_descend(now, start, DESCENT_ROUNDS), closed])
    joints = found.reshape(-1, 6)
    solved = np.linalg.norm(plant.tip_position(joints).reshape(2, -1, 3) - now.sought, axis=-1) < SOLVED_M
    good = solved & is_free(plant.scene, joints).reshape(2, -1)
    seconds = np.where(good, (np.abs(found - start) / plant.limits.speed).max(axis=-1), np.inf)
    return np.where((seconds[0] < seconds[1])[:, None], found[0], found[1])


def _descend(now: Situation, joints: Array, rounds: int) -> Array:
    """Damped least squares from `joints` toward the goal."""
    plant, driven = now.plant, np.arange(6) < now.plant.joints
    for _ in range(rounds):
        at = Situation(plant, now.arm._replace(position=joints, reference=Reference.at_rest(joints)), now.goal)
        jacobian, error = at.jacobian, at.arc_error
        if now.goal.rotation is not None:
            turn, axes = at.swing + at.twist * at.axes[5], at.axes
            if plant.joints < 6:  # The tool is then free to spin.
                axes = axes - np.vecdot(axes, axes[5])[..., None] * axes[5]
            jacobian, error = np.concatenate([jacobian, axes], axis=-1), np.concatenate([error, turn], axis=-1)
        jacobian = jacobian.transpose(1, 2, 0) * driven
        square = jacobian @ jacobian.mT + DAMPING * np.eye(error.shape[1])
        change = (jacobian.mT @ np.linalg.solve(square, error[..., None]))[..., 0]
        change /= np.maximum(np.abs(change).max(axis=1, keepdims=True) / LARGEST_CORRECTION_RAD, 1)
        joints = np.clip(joints + change, plant.limits.lower, plant.limits.upper)
    return joints
