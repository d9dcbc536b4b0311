"""From an arm's state and a target to the policy's command, by the code that it was trained with."""

from collections.abc import Callable

import numpy as np

from ball_trajectory.ballistics import BallState
from rl_agent_node.approach import SAME_POINT_M
from ur10_reach_env.envs.checks import ARMS, checked_task, first_moment
from ur10_reach_env.envs.policy import Policy
from ur10_reach_env.envs.settings import EnvSettings
from ur10_reach_env.mdp import observations
from ur10_reach_env.mdp.interface import Observation
from ur10_reach_env.mdp.situation import Goal, Situation
from ur10_reach_env.robots.joints import Array
from ur10_reach_env.robots.motion import Reference
from ur10_reach_env.scene.scene import Scene

ARM = np.arange(1)
BallGoal = Callable[[BallState, Array], Goal]
"""From the predictor's estimate, and its age."""


class Agent:
    """Whatever else its task draws for an episode is drawn once, and is the same at every start."""

    def __init__(self, policy: Policy, env: EnvSettings, scene: Scene | None = None) -> None:
        """`scene` is the one that a real arm describes."""
        self._policy, self._rng = policy, np.random.default_rng(0)
        self.task, self._interface = checked_task(env.kind, env.task, scene or env.scene)
        self._history: Observation | None = None
        self.task.seed(self._rng)
        self.task.resample(ARM, {})
        self.heeds_spheres = heeds_spheres(policy)
        self.takes_targets = "target" in self.task.reset_options
        self.takes_note = self.takes_targets and (bool(self.task.memory) or self.task.can_fail)
        """Whether the task has to hear of every cycle."""
        self.goal_for_ball: BallGoal | None = getattr(self.task, "goal_for", None)
        self.takes_rotation = "rotation" in self.task.drawn
        self.rotation = self.task.plant.kinematics.tool_pose(self.task.start_pose[None])[0, :3, :3]
        """For a target that has none: the last that was given, and at first the start pose's."""
        self._duration = self.task.settings.max_steps * self.task.plant.limits.period
        if self.takes_targets and self._moves_by_chance():
            self._duration = 0

    def begin(self, joints: Array) -> None:
        """A motion, from rest at (1, 6) joints."""
        self.task.begin(ARM, joints, self._rng)
        self.forget_history()

    def forget_history(self) -> None:
        self._history = None

    def goal(self, target: Array, rotation: Array | None, time: float) -> Goal:
        """`time` seconds into an episode for which the task had drawn this target. At its end, the goal stands."""
        self.task.drawn["target"] = target[None]
        if self.takes_rotation:
            self.rotation = self.rotation if rotation is None else rotation
            self.task.drawn["rotation"] = self.rotation[None]
        goal = self.task.goal(np.array([min(time, self._duration)]))
        return goal if time < self._duration else goal._replace(velocity=None)

    def command(self, now: Situation) -> Reference:
        """For the next cycle. To try cycles out, take a shallow copy: the history is all that this changes."""
        observation = self._interface.checked(self._interface.observe(now, self._history))
        self._history = self._interface.history_after(observation)
        return self._interface.command(now, self._policy(observation).astype(np.float64))

    def _moves_by_chance(self) -> bool:
        """Such a motion stands in for the world's, like a belt's of a random speed. Only a stream can tell of that."""
        task = type(self.task)(self.task.settings, self.task.scene, ARMS)
        first_moment(task)
        for name in task.drawn.keys() & {"target", "rotation"}:
            task.drawn[name][:] = task.drawn[name][0]
        start = task.goal(np.zeros(ARMS)).position
        ways = [task.goal(np.full(ARMS, share * self._duration)).position - start for share in (0.37, 1)]
        return bool(np.ptp(ways, axis=1).max() > SAME_POINT_M)


def heeds_spheres(policy: Policy) -> bool:
    return any(term.name in (policy.settings.observation or ()) for term in observations.SPHERES)
