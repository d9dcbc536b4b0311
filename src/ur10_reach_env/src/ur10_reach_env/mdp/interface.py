"""What stands between a task and its network. Training, evaluation and the ROS node all go through it."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from rl_base.settings import unknown
from ur10_reach_env.mdp import observations, published
from ur10_reach_env.mdp.actions import ACTIONS
from ur10_reach_env.mdp.observations import Term
from ur10_reach_env.mdp.situation import Situation
from ur10_reach_env.mdp.task import Task
from ur10_reach_env.mdp.version_1 import version_1
from ur10_reach_env.robots.joints import Array
from ur10_reach_env.robots.motion import Reference

KNOWN_TERMS = (*observations.ALL, *published.ALL, version_1)
ORIENTED = {*observations.ORIENTATION, observations.wrist_room}
LEADING_SHARE = 0.4


class Interface:
    """Holds no state: all that it needs is in the situation."""

    def __init__(self, task: Task, example: Situation) -> None:
        """`example` shows how wide each term is."""
        self.terms = terms_of(task)
        self._sees_motion = observations.target_motion in self.terms or task.settings.preset == "published"
        self._command = ACTIONS[task.settings.action]
        self.widths = [_width(term, example) for term in self.terms]
        bounds = (
            term.bounds(task.plant) if term.bounds else (-observations.BOUND, observations.BOUND) for term in self.terms
        )
        columns = [[np.broadcast_to(side, n) for side in pair] for pair, n in zip(bounds, self.widths, strict=True)]
        self.low, self.high = np.concatenate(columns, axis=1, dtype=np.float32)

    def observe(self, now: Situation) -> NDArray[np.float32]:
        now = self._led(now)
        values = np.concatenate([term.observe(now) for term in self.terms], axis=1, dtype=np.float32)
        return np.minimum(np.maximum(values, self.low), self.high)

    def command(self, now: Situation, action: Array) -> Reference:
        """The limited reference for (n, joints) actions between -1 and 1."""
        moving = self._command(self._led(now), action)
        if now.goal.waiting is None:
            return moving
        braking = now.plant.limits.advance(now.arm.reference, np.zeros(6))
        return Reference(*np.where(now.goal.waiting[:, None], braking, moving))

    def _led(self, now: Situation) -> Situation:
        """A policy that does not see how the target moves is shown a still one, a little ahead of it."""
        if now.goal.velocity is None or self._sees_motion:
            return now
        ahead = now.target + LEADING_SHARE * now.plant.look_ahead * now.goal.velocity
        return now.toward(now.goal._replace(position=ahead, velocity=None))


def terms_of(task: Task) -> Sequence[Term]:
    settings = task.settings
    if settings.observation is None:
        if settings.preset == "published":
            return published.OBSERVATION[settings.target_frame]
        return (*task.observation, *(observations.for_boxes(task.observation) if task.scene.obstacles else ()))
    known = {term.name: term for term in (*KNOWN_TERMS, *task.observation)}
    for name in settings.observation:
        if name not in known:
            raise unknown("observation", name, known)
        if known[name] in ORIENTED and not ORIENTED & set(task.observation):
            raise ValueError(f"the observation '{name}' needs a task whose targets have an orientation")
    return [known[name] for name in settings.observation]


def _width(term: Term, example: Situation) -> int:
    values, count = np.asarray(term.observe(example)), len(example.target)
    if values.ndim != 2 or len(values) != count:
        raise ValueError(
            f"the observation '{term.name}' must have shape (n, k) for n = {count} arms, not {values.shape}"
        )
    if not np.isfinite(values).all():
        raise ValueError(f"the observation '{term.name}' is not finite at the start pose")
    return values.shape[1]
