"""Tries a task out before anything runs on it, so that a mistake in it is one line and not a failed training."""

from collections import deque
from functools import lru_cache

import numpy as np

from rl_base.settings import unknown
from ur10_reach_env.arms.base import ArmState, Ball
from ur10_reach_env.arms.touch import Touch, free_bodies
from ur10_reach_env.envs.ideal import on_the_goal
from ur10_reach_env.envs.metrics import Metrics
from ur10_reach_env.envs.overlaps import refuse_misplaced
from ur10_reach_env.envs.spelling import refuse_misspelt
from ur10_reach_env.mdp import observations, rewards
from ur10_reach_env.mdp.interface import Interface
from ur10_reach_env.mdp.settings import Parameters, TaskSettings
from ur10_reach_env.mdp.situation import Goal, Situation, Step
from ur10_reach_env.mdp.task import Placement, Task, reward_of
from ur10_reach_env.mdp.terms import Reward, is_ours
from ur10_reach_env.robots.motion import Reference
from ur10_reach_env.scene.scene import Scene
from ur10_reach_env.tasks.registry import blaming

ARMS = 7
"""A count that no other axis has, so that a mixed-up shape shows."""
MOMENTS = 8
FAR_BEYOND = 3 * observations.BOUND
TO_SHOW = {"rotation": "observations.ORIENTATION", "velocity": "observations.target_motion"}


def checked_task(kind: type[Task], settings: TaskSettings, scene: Scene, count: int = 1) -> tuple[Task, Interface]:
    """One of our own tasks is tried only once in a scene, and only for the widths of its observation."""
    if is_ours(kind):
        alike = {"task": "", "reward": None, "hold": False}
        interface = _interface(kind, settings.model_copy(update=alike).model_dump_json(), scene)  # type: ignore[arg-type]
        task = kind(settings, scene, count)
    else:
        with blaming(kind.__name__):
            interface, task = _tried(trial := kind(settings, scene, ARMS)), kind(settings, scene, count)
            task.start_pose = trial.start_pose
    known = parameters_of(task, interface)
    if settings.reward is not None:  # A run's config, which has those of the task's own terms, may get another reward.
        known = Reward(task.reward_terms, {}).parameters | known
    for name, given in settings.parameters.items():
        if name not in known:
            raise unknown("term with parameters", name, known)
        for parameter in given.keys() - known[name].keys():
            raise unknown(f"parameter of {name}", parameter, known[name])
    return task, interface


def parameters_of(task: Task, interface: Interface) -> Parameters:
    """Those in force, of each term that has any."""
    observed, paid = interface.parameters, reward_of(task).parameters
    return {name: each for name in observed | paid if (each := observed.get(name, {}) | paid.get(name, {}))}


@lru_cache(maxsize=16)
def _interface(kind: type[Task], settings: str, scene: Scene) -> Interface:
    trial = kind(kind.Settings.model_validate_json(settings), scene, ARMS)
    return Interface(trial, first_moment(trial))


def _tried(task: Task) -> Interface:
    """Where the settings name the observation, as a policy's do, the user's choices are not questioned."""
    if is_new := task.settings.observation is None:
        refuse_misspelt(type(task))
        _require_paid_failure(task)
    now, rng, reward, metrics = first_moment(task), np.random.default_rng(0), reward_of(task), Metrics(task)
    if task.scene.objects:
        refuse_misplaced(now, task.range() + task.scene.robot.lengths[0])  # It reaches from its shoulder.
    interface = Interface(task, now)
    if is_new and (parts := interface.unseen):
        raise ValueError(f"its goal has a {parts[0]} that no term shows: add {TO_SHOW[parts[0]]} to its observation")
    for steps, time in enumerate(np.linspace(0, task.settings.max_steps * task.plant.limits.period, MOMENTS), 1):
        before, action = now, rng.uniform(-1, 1, (ARMS, task.plant.actions))
        now = _moment(task, interface.command(before, action), time)
        _check_memory(task, before, now)
        _require_flags("failure", task.failure(now))
        task.update(before, now)
        _require_flags("success", success := task.success(now))
        reward(Step(before, action, now, success))
        for name, values in task.metrics(now).items():
            _require_shape(f"the metric '{name}'", values, np.shape(values)[1:])
        metrics.add(now, np.full(ARMS, steps))
        for term in interface.own_terms:
            largest = np.abs(interface.values(term, now)).max(initial=0)
            if is_new and not term.bounds and largest > FAR_BEYOND:
                raise ValueError(
                    f"the observation '{term.name}' reaches {largest:.3g}, and the policy sees it clipped to "
                    f"±{observations.BOUND:g}: scale it to about ±1, or give the term its bounds"
                )
    if task.memory and "target" in task.reset_options:  # What goes wrong only once a goal has been reached.
        deque(on_the_goal(task, first_moment(task).arm), maxlen=0)
    return interface


def metric_names(task: Task) -> list[str]:
    """Those of a task for `ARMS` arms that are one number for each."""
    if type(task).metrics is Task.metrics:
        return []
    return [name for name, values in task.metrics(first_moment(task)).items() if values.ndim == 1]


def first_moment(task: Task) -> Situation:
    """Arms at the start of their first episodes, with no simulator."""
    rng, ids, joints = np.random.default_rng(0), np.arange(task.count), np.tile(task.start_pose, (task.count, 1))
    task.seed(rng)
    task.resample(ids, {})
    joints = task.drawn.get("joints", joints)
    task.begin(ids, joints, rng)
    return _moment(task, Reference.at_rest(joints), 0)


def _moment(task: Task, reference: Reference, time: float) -> Situation:
    """With arms that follow exactly, and a ball that touches nothing."""
    if not isinstance(goal := task.goal(np.full(task.count, float(time))), Goal):
        raise ValueError(f"goal must give a Goal, not a {type(goal).__name__}")
    for name, shape in {"position": (3,), "rotation": (3, 3), "velocity": (3,)}.items():
        if (values := getattr(goal, name)) is not None:
            _require_shape(f"the goal's {name}", values, shape, task.count)
            if not np.isfinite(values).all():
                raise ValueError(f"the goal's {name} is not finite")
    for name in goal.bodies.keys() | {body.name for body in task.bodies if body.kind == "moving"}:
        if name not in task.scene.markers:
            raise ValueError(f"the goal places '{name}', which is no moving body of the task")
        _require_shape(f"the goal's place for '{name}'", goal.bodies.get(name), (3,), task.count)
    for strange in {goal.body, goal.on} - {None, *task.scene.objects_by_name}:
        raise unknown("free body", strange, task.scene.objects_by_name)
    calm = np.zeros(task.count, dtype=bool)
    ball = None if goal.flight is None else Ball(goal.flight[:, 0], goal.flight[:, 1], calm)
    return Situation(task.plant, ArmState(*reference, reference, calm, calm, ball, _untouched(task)), goal, task.memory)


def _untouched(task: Task) -> Touch | None:
    """With the free bodies where they begin."""
    if not task.scene.touches:
        return None
    for name, placement in task.placements().items():
        _check_placement(name, placement, task.count)
    layout, still = task.layout(), np.zeros((task.count, len(task.scene.objects), 3))
    objects = free_bodies(task.scene, layout, layout.position, layout.rotation, still, still)
    return Touch(objects, np.zeros((task.count, 6)), np.zeros(task.count), layout.width, layout.grip)


def _check_placement(name: str, placement: Placement, arms: int) -> None:
    if not isinstance(placement, Placement):
        raise ValueError(f"placements must give a Placement for '{name}', not a {type(placement).__name__}")
    for field, shape in {"position": (3,), "rotation": (3, 3), "scale": (), "mass": (), "friction": ()}.items():
        if (values := getattr(placement, field)) is None:
            continue
        if np.shape(values) != shape:
            _require_shape(f"the {field} of '{name}'", values, shape, arms)
        if not np.isfinite(values).all() or (not shape and np.min(values) <= 0):
            raise ValueError(f"the {field} of '{name}' must be {'finite' if shape else 'positive'}")


def _check_memory(task: Task, before: Situation, now: Situation) -> None:
    held = {name: values.copy() for name, values in task.memory.items()}
    for name, values in task.remember(before, now).items():
        if name not in held:
            raise ValueError(f"remember gives '{name}', which initial_memory does not have")
        _require_shape(f"the memory's '{name}'", values, held[name].shape[1:])
    for name, values in held.items():
        if not np.array_equal(values, task.memory[name], equal_nan=True):
            raise ValueError(f"remember changes '{name}' in place, so a step cannot tell what it was: give a new array")


def _require_paid_failure(task: Task) -> None:
    kind = type(task)
    is_listed = kind.reward is Task.reward and task.settings.reward is None
    if is_listed and not is_ours(kind.failure) and rewards.failure not in task.reward_terms:
        raise ValueError("its failure is free: list rewards.failure among its reward_terms, with a weight of -1 or 0")


def _require_flags(what: str, values: np.ndarray) -> None:
    _require_shape(what, values, ())
    if values.dtype != bool:
        raise ValueError(f"{what} must be true or false for each arm, not {values.dtype}")


def _require_shape(what: str, values: object, each: tuple[int, ...], arms: int = ARMS) -> None:
    if not isinstance(values, np.ndarray) or values.shape != (arms, *each):
        found = getattr(values, "shape", type(values).__name__)
        raise ValueError(f"{what} must be an array of shape {(arms, *each)} for {arms} arms, not {found}")
