"""What stands between a task and its network. Training, evaluation and the ROS node all go through it."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from rl_base.settings import unknown
from ur10_reach_env.mdp import observations, published
from ur10_reach_env.mdp.actions import ACTIONS
from ur10_reach_env.mdp.settings import TWISTS, Parameters
from ur10_reach_env.mdp.situation import Situation
from ur10_reach_env.mdp.task import Task
from ur10_reach_env.mdp.terms import Term, arguments, is_ours
from ur10_reach_env.mdp.touch import observations as touching
from ur10_reach_env.mdp.version_1 import version_1
from ur10_reach_env.robots.geometry import rotation_of
from ur10_reach_env.robots.joints import Array
from ur10_reach_env.robots.motion import Reference

Observation = NDArray[np.float32]

ROBOT_TERMS = (*observations.ALL, *published.ALL, version_1)
"""With these, a policy is bound to its robot."""
KNOWN_TERMS = (*ROBOT_TERMS, *touching.ALL)
STORED_NAMES = {"way": "position_error", "turn": "orientation_error", "wrist_way": "wrist_error"}
"""What the policies and runs of version 0.2.0 call these terms."""
ORIENTED = {*observations.ORIENTATION, observations.wrist_room, observations.configuration_errors}
SHOWN_BY = {"rotation": observations.ORIENTATION, "velocity": (observations.target_motion,)}
LEADING_SHARE = 0.4


class Interface:
    """Holds no state: all that it needs is in the situation and the history."""

    def __init__(self, task: Task, example: Situation) -> None:
        """`example` shows how wide each term is."""
        self.terms, given = terms_of(task), task.settings.parameters
        self.is_oriented = example.goal.rotation is not None
        if not self.is_oriented and (oriented := [term for term in self.terms if term in ORIENTED]):
            raise ValueError(f"the observation '{oriented[0].name}' needs a task whose targets have an orientation")
        if example.goal.body is None and (needing := [term for term in self.terms if term in touching.ALL[:-1]]):
            raise ValueError(f"the observation '{needing[0].name}' needs a task whose goal is for a free body")
        self.parameters: Parameters = {
            each.name: arguments(each.observe, given.get(each.name, {})) for each in self.terms
        }
        self._action, self.steps = task.settings.action, task.settings.history
        self.parameters[self._action] = arguments(ACTIONS[self._action], given.get(self._action, {}))
        for name in ("speed", "acceleration", "slow_radius"):
            if self.parameters[self._action].get(name, 1) <= 0:
                raise ValueError(f"the {name} of {self._action} must be positive")
        self._gripper = task.scene.gripper if task.plant.actions > TWISTS.get(self._action, 6) else None
        self.widths = [self.values(term, example).shape[1] for term in self.terms]
        """Of the terms, in one of the observation's steps."""
        self.own_terms = [term for term in self.terms if not is_ours(term.observe)]
        self.unseen = [
            part for part in SHOWN_BY if getattr(example.goal, part) is not None and not self._shows(part, example)
        ]
        """Which of the goal's rotation and velocity no term shows."""
        self._own_motion = example.goal.velocity is not None and self._changes_with("velocity", example)
        self._sees_motion = (
            self._own_motion or observations.target_motion in self.terms or task.settings.preset == "published"
        )
        usual = -observations.BOUND, observations.BOUND
        bounds = (term.bounds(task.plant) if callable(term.bounds) else term.bounds or usual for term in self.terms)
        columns = [[np.broadcast_to(side, n) for side in pair] for pair, n in zip(bounds, self.widths, strict=True)]
        self._low, self._high = np.concatenate(columns, axis=1, dtype=np.float32)
        self.low, self.high = np.tile(self._low, self.steps), np.tile(self._high, self.steps)

    def observe(self, now: Situation, history: Observation | None = None) -> Observation:
        """The oldest step comes first. Where there is no `history`, or one of zeros, the latest stands in for it."""
        now = self._led(now)
        values = [term.observe(now, **self.parameters[term.name]) for term in self.terms]
        latest = np.minimum(np.maximum(np.concatenate(values, axis=1, dtype=np.float32), self._low), self._high)
        if self.steps == 1:
            return latest
        earlier = np.concatenate([latest] * (self.steps - 1), axis=1)
        if history is not None:
            earlier = np.where(np.abs(history).max(axis=1, keepdims=True) > 0, history, earlier)
        return np.concatenate([earlier, latest], axis=1)

    def history_after(self, observation: Observation) -> Observation:
        return observation[:, len(self._low) :]

    def checked(self, observation: Observation) -> Observation:
        if np.count_nonzero(missing := np.isnan(observation)):
            names = np.repeat([term.name for term in self.terms], self.widths)
            raise ValueError(f"the observation '{names[missing.argmax() % len(names)]}' is NaN")
        return observation

    def command(self, now: Situation, action: Array) -> Reference:
        """The limited reference for (n, joints) actions between -1 and 1."""
        moving = ACTIONS[self._action](self._led(now), action, **self.parameters[self._action])
        if now.goal.waiting is None:
            return moving
        braking = now.plant.limits.advance(now.arm.reference, np.zeros(6))
        return Reference(*np.where(now.goal.waiting[:, None], braking, moving))

    def grip(self, action: Array) -> Array | None:
        """The (n,) widths that these actions command, if they have a say in that: above 0 opens, and else closes."""
        return np.where(action[:, -1] > 0, self._gripper.stroke, 0.0) if self._gripper else None

    def values(self, term: Term, now: Situation) -> Array:
        """Checked, and not clipped."""
        with np.errstate(all="ignore"):
            values, count = np.asarray(term.observe(now, **self.parameters[term.name])), len(now.target)
        if values.ndim != 2 or len(values) != count:
            wanted = f"must have shape (n, k) for n = {count} arms"
            raise ValueError(f"the observation '{term.name}' {wanted}, not {values.shape}")
        if np.isnan(values).any():
            raise ValueError(f"the observation '{term.name}' is NaN")
        return values

    def _shows(self, part: str, now: Situation) -> bool:
        return any(term in self.terms for term in SHOWN_BY[part]) or self._changes_with(part, now)

    def _changes_with(self, part: str, now: Situation) -> bool:
        """Whether a term of the user's changes with that part of the goal."""
        noise = np.random.default_rng(0).normal(0, 0.1, (len(now.target), 4))
        other: Any = rotation_of(noise) if part == "rotation" else noise[:, :3]
        changed = now.toward(now.goal._replace(**{part: other}))
        return any((self.values(term, now) != self.values(term, changed)).any() for term in self.own_terms)

    def _led(self, now: Situation) -> Situation:
        """A policy that does not see how the target moves is shown a still one, a little ahead of it."""
        if now.goal.velocity is None and self._own_motion:  # In the node, a target that stands has none.
            return now.toward(now.goal._replace(velocity=now.target * 0))
        if now.goal.velocity is None or self._sees_motion:
            return now
        ahead = now.target + LEADING_SHARE * now.plant.look_ahead * now.goal.velocity
        return now.toward(now.goal._replace(position=ahead, velocity=None))


def terms_of(task: Task) -> Sequence[Term]:
    settings = task.settings
    if settings.observation is None:
        if settings.preset == "published":
            return published.OBSERVATION[settings.target_frame]
        added = () if settings.action in TWISTS else observations.for_scene(task.observation, task.scene)
        terms = (*task.observation, *added)
        by_name = {term.name: term for term in terms}
        if twice := [term.name for term in terms if by_name[term.name] is not term]:
            raise ValueError(f"two observation terms are called '{twice[0]}': give yours a name of its own")
        return terms
    known = {term.name: term for term in (*KNOWN_TERMS, *task.observation)}
    names = [name if name in known else STORED_NAMES.get(name, name) for name in settings.observation]
    for name in names:
        if name not in known:
            raise unknown("observation", name, known)
    return [known[name] for name in names]
