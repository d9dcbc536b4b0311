"""From an arm's state and a target to the policy's command, by the code that it was trained with."""

import numpy as np

from ur10_reach_env.arms.base import ArmState
from ur10_reach_env.envs.policy import Policy
from ur10_reach_env.envs.settings import TaskSettings
from ur10_reach_env.presets import make_preset
from ur10_reach_env.robots.kinematics import Kinematics
from ur10_reach_env.robots.motion import Reference
from ur10_reach_env.robots.ur10 import Array
from ur10_reach_env.situation import Situation


class Agent:
    def __init__(self, policy: Policy, action_cycle_rate: float | None = None) -> None:
        overrides = {} if action_cycle_rate is None else {"action_cycle_rate": action_cycle_rate}
        self.settings = TaskSettings.among(policy.env_settings(**overrides).items())
        self._policy, self._preset = policy, make_preset(self.settings)

    def command(self, arm: ArmState, target: Array, kinematics: Kinematics) -> Reference:
        now = Situation.of(arm, target[None], kinematics)
        return self._preset.command(now, self._policy(self._preset.observe(now)).astype(np.float64))
