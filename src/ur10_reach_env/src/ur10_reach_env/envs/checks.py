"""Tries a task out before anything runs on it, so that a mistake in it is one line and not a failed training."""

from functools import lru_cache

import numpy as np

from ur10_reach_env.arms.base import ArmState
from ur10_reach_env.mdp.interface import Interface
from ur10_reach_env.mdp.rewards import Reward
from ur10_reach_env.mdp.settings import TaskSettings
from ur10_reach_env.mdp.situation import Goal, Situation, Step
from ur10_reach_env.mdp.task import Task
from ur10_reach_env.robots.joints import Array
from ur10_reach_env.robots.motion import Reference
from ur10_reach_env.scene.scene import Scene
from ur10_reach_env.tasks.registry import blaming, is_ours

ARMS = 7
"""A count that no other axis has, so that a mixed-up shape shows."""


def checked_task(kind: type[Task], settings: TaskSettings, scene: Scene, count: int = 1) -> tuple[Task, Interface]:
    """One of our own tasks is tried only once in a scene, and only for the widths of its observation."""
    if is_ours(kind):
        alike = {"reward": None, "hold": False, "aim": settings.aim if scene.tool_offset.any() else "tip"}
        interface = _interface(kind, settings.model_copy(update=alike), scene)  # type: ignore[arg-type]
        return kind(settings, scene, count), interface
    with blaming(kind.__name__):
        trial = kind(settings, scene, ARMS)
        now = first_moment(trial)
        interface = Interface(trial, now)
        _require_shape("success", success := trial.success(now), ())
        if success.dtype != bool:
            raise ValueError(f"success must be true or false for each arm, not {success.dtype}")
        checked_reward(trial.reward, Step(now, np.zeros((ARMS, trial.joints)), now, np.zeros(ARMS, dtype=bool)))
        for name, values in trial.metrics(now).items():
            _require_shape(f"the metric '{name}'", values, np.shape(values)[1:])
        task = kind(settings, scene, count)
        task.start_pose = trial.start_pose
        return task, interface


@lru_cache(maxsize=16)
def _interface(kind: type[Task], settings: TaskSettings, scene: Scene) -> Interface:
    trial = kind(settings, scene, ARMS)
    return Interface(trial, first_moment(trial))


def metric_names(task: Task) -> list[str]:
    """Those of a task for `ARMS` arms that are one number for each."""
    if type(task).metrics is Task.metrics:
        return []
    return [name for name, values in task.metrics(first_moment(task)).items() if values.ndim == 1]


def checked_reward(reward: Reward, step: Step) -> Array:
    values = np.array(reward(step), dtype=float)
    if values.shape != step.success.shape:
        raise ValueError(
            f"a reward must give one finite number for each arm: shape {step.success.shape}, not {values.shape}"
        )
    if np.count_nonzero(np.isfinite(values)) < len(values):
        raise ValueError("a reward must give one finite number for each arm, not NaN or infinity")
    return values


def first_moment(task: Task) -> Situation:
    """Arms at the start of their first episodes, with no simulator."""
    rng, ids, joints = np.random.default_rng(0), np.arange(ARMS), np.tile(task.start_pose, (ARMS, 1))
    task.seed(rng)
    task.resample(ids, {})
    task.begin(ids, joints, rng)
    if not isinstance(goal := task.goal(np.zeros(ARMS)), Goal):
        raise ValueError(f"goal must give a Goal, not a {type(goal).__name__}")
    for name, shape in {"position": (3,), "rotation": (3, 3), "velocity": (3,)}.items():
        if getattr(goal, name) is not None:
            _require_shape(f"the goal's {name}", getattr(goal, name), shape)
    for name in goal.bodies.keys() | {body.name for body in task.bodies if body.kind == "moving"}:
        if name not in task.scene.markers:
            raise ValueError(f"the goal places '{name}', which is no moving body of the task")
        _require_shape(f"the goal's place for '{name}'", goal.bodies.get(name), (3,))
    calm = np.zeros(ARMS, dtype=bool)
    return Situation(task.plant, ArmState(joints, joints * 0, Reference.at_rest(joints), calm, calm), goal)


def _require_shape(what: str, values: object, each: tuple[int, ...]) -> None:
    if not isinstance(values, np.ndarray) or values.shape != (ARMS, *each):
        found = getattr(values, "shape", type(values).__name__)
        raise ValueError(f"{what} must be an array of shape {(ARMS, *each)} for {ARMS} arms, not {found}")
