"""From an arm's state and a goal to the policy's command, by the code that it was trained with."""

import numpy as np

from ur10_reach_env.arms.base import ArmState
from ur10_reach_env.envs.policy import Policy
from ur10_reach_env.envs.settings import EnvSettings
from ur10_reach_env.robots.joints import Array
from ur10_reach_env.robots.kinematics import Kinematics
from ur10_reach_env.robots.motion import Reference
from ur10_reach_env.tasks.checks import checked_task
from ur10_reach_env.tasks.situation import Goal, Situation


class Agent:
    def __init__(self, policy: Policy, action_cycle_rate: float | None = None) -> None:
        overrides = {} if action_cycle_rate is None else {"action_cycle_rate": action_cycle_rate}
        self._policy, self._env = policy, EnvSettings.parse(policy.env_settings(**overrides))
        self.settings = self._env.task
        self.task, self._interface = checked_task(self._env.kind, self.settings, self._env.scene)

    def command(self, arm: ArmState, target: Array, kinematics: Kinematics) -> Reference:
        if kinematics is not self.task.rig.kinematics:
            self.task = self._env.make_task(1, kinematics)
        now = Situation(self.task.rig, arm, Goal(target[None]))
        return self._interface.command(now, self._policy(self._interface.observe(now)).astype(np.float64))
