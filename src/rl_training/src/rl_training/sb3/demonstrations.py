"""What a teacher would have done in the states that the learner gets into (DAgger, Ross et al. 2011)."""

from collections.abc import Callable

import numpy as np
import torch
from stable_baselines3.common.callbacks import BaseCallback
from stable_baselines3.common.vec_env import VecEnv

Teacher = Callable[[], np.ndarray]
"""Gives its actions for the environments as they stand."""


class Demonstrations(BaseCallback):
    def __init__(self, env: VecEnv, teacher: Teacher, weight: float, capacity: int) -> None:
        super().__init__()
        assert env.observation_space.shape and env.action_space.shape
        rounds = -(-capacity // env.num_envs)
        self.observations = np.zeros((rounds, env.num_envs, *env.observation_space.shape), dtype=np.float32)
        self.actions = np.zeros((rounds, env.num_envs, *env.action_space.shape), dtype=np.float32)
        self.pos, self.full = 0, False
        self._teacher, self._weight = teacher, weight

    def _on_step(self) -> bool:
        self.observations[self.pos], self.actions[self.pos] = self.locals["new_obs"], self._teacher()
        self.pos = (self.pos + 1) % len(self.actions)
        self.full |= self.pos == 0
        return True

    def sample(self, size: int) -> tuple[torch.Tensor, torch.Tensor]:
        rounds, envs, _ = self.actions.shape
        rows = torch.randint((rounds if self.full else self.pos) * envs, (size,))
        observations, actions = (torch.from_numpy(array).flatten(0, 1) for array in (self.observations, self.actions))
        return observations.index_select(0, rows), actions.index_select(0, rows)

    def loss(self, actions: torch.Tensor, demonstrated: torch.Tensor) -> torch.Tensor:
        # Where the teacher has two ways to go, an absolute error picks one; a squared one would stand still between.
        return self._weight * torch.nn.functional.smooth_l1_loss(actions, demonstrated, beta=0.1)
