"""Stable-Baselines3's PPO with a quicker rollout and update, and an optional pull toward demonstrations."""

import math
from typing import cast

import numpy as np
import stable_baselines3
import torch
from stable_baselines3.common.buffers import RolloutBuffer
from stable_baselines3.common.callbacks import BaseCallback
from stable_baselines3.common.type_aliases import RolloutBufferSamples
from stable_baselines3.common.vec_env import VecEnv
from torch import Tensor, nn

from rl_training.sb3.adam import Adam
from rl_training.sb3.demonstrations import Demonstrations
from rl_training.sb3.scaling import value_loss
from rl_training.sb3.threads import threads_for

LOG_ROOT_OF_TWO_PI = 0.9189385332046727
WARMING_SHARE = 1 / 3
"""Of a rollout and a batch, in the warm-up. A poor policy gains more from many updates than from exact ones."""


class PPO(stable_baselines3.PPO):
    """It saves as a stock model."""

    demonstrations: Demonstrations | None = None
    bound_penalty = 0.0
    huber_delta: float | None = None
    held_until = 0
    """The step from which the actor learns."""
    warm_from = 0
    """The step at which the warm-up ends."""

    @property
    def optimizers(self) -> list[Adam]:
        return [cast(Adam, self.policy.optimizer)]

    def _excluded_save_params(self) -> list[str]:
        return [*super()._excluded_save_params(), "demonstrations"]

    @torch.no_grad()
    def collect_rollouts(
        self, env: VecEnv, callback: BaseCallback, rollout_buffer: RolloutBuffer, n_rollout_steps: int
    ) -> bool:
        """The stock loop builds a distribution in each step, and values each episode that times out by itself."""
        assert isinstance(self._last_obs, np.ndarray) and self._last_episode_starts is not None
        self._share = 1 if self.num_timesteps >= self.warm_from else WARMING_SHARE
        rollout_buffer.buffer_size = math.ceil(self._share * n_rollout_steps)
        rollout_buffer.reset()
        callback.on_rollout_start()
        with threads_for(env.num_envs * self._largest_layer):
            while not rollout_buffer.full:
                seen = torch.as_tensor(self._last_obs, dtype=torch.float32)
                means = self._means(seen)
                actions = torch.addcmul(means, self.policy.log_std.exp(), torch.randn_like(means))
                values, log_prob = self._values(seen), self._log_prob(actions, means)
                new_obs, rewards, dones, infos = env.step(actions.clamp(-1, 1).numpy())
                self.num_timesteps += env.num_envs
                callback.update_locals({"new_obs": new_obs})
                if not callback.on_step():
                    return False
                if late := [arm for arm in np.flatnonzero(dones) if infos[arm]["TimeLimit.truncated"]]:
                    last = np.array([infos[arm]["terminal_observation"] for arm in late], dtype=np.float32)
                    rewards[late] += self.gamma * self._values(torch.from_numpy(last)).numpy()
                rollout_buffer.add(seen.numpy(), actions.numpy(), rewards, self._last_episode_starts, values, log_prob)
                self._last_obs, self._last_episode_starts = cast(np.ndarray, new_obs), dones
        rollout_buffer.compute_returns_and_advantage(self._values(torch.as_tensor(new_obs, dtype=torch.float32)), dones)
        return True

    def train(self) -> None:
        """PPO's own updates come first, while the rollout is still the policy's. As many then go to imitation."""
        (optimizer,) = self.optimizers
        self._update_learning_rate(optimizer)
        size = math.ceil(self._share * self.batch_size)
        with threads_for(size * self._largest_layer):
            for _ in range(self.n_epochs):
                for batch in self.rollout_buffer.get(size):
                    optimizer.descend(self._loss(batch), self.max_grad_norm)
                self._n_updates += 1
            for _ in range(self.n_epochs * -(-self.n_steps * self.n_envs // self.batch_size)):
                if self.demonstrations:
                    observations, demonstrated = self.demonstrations.sample(size)
                    optimizer.descend(self.demonstrations.loss(self._means(observations), demonstrated))
        self.logger.record("train/std", self.policy.log_std.exp().mean().item())

    @property
    def _largest_layer(self) -> int:
        return max(each.numel() for each in self.policy.parameters())

    def _means(self, observations: Tensor) -> Tensor:
        return self.policy.action_net(self.policy.mlp_extractor.forward_actor(observations))

    def _values(self, observations: Tensor) -> Tensor:
        return self.policy.value_net(self.policy.mlp_extractor.forward_critic(observations)).flatten()

    def _log_prob(self, actions: Tensor, means: Tensor) -> Tensor:
        log_std = self.policy.log_std
        return -((actions - means) / log_std.exp()).square().sum(1) / 2 - (log_std + LOG_ROOT_OF_TWO_PI).sum()

    def _loss(self, batch: RolloutBufferSamples) -> Tensor:
        critic_loss = self.vf_coef * value_loss(self._values(batch.observations), batch.returns, self.huber_delta)
        if self.num_timesteps < self.held_until:
            return critic_loss
        means, advantages = self._means(batch.observations), batch.advantages
        if len(advantages) > 1:
            advantages = (advantages - advantages.mean()) / (advantages.std() + 1e-8)
        ratio = (self._log_prob(batch.actions, means) - batch.old_log_prob).exp()
        clip = self.clip_range(self._current_progress_remaining)  # type: ignore[operator]
        loss = -torch.min(advantages * ratio, advantages * ratio.clamp(1 - clip, 1 + clip)).mean()
        loss = loss + critic_loss - self.ent_coef * self.policy.log_std.sum()
        return loss + self.bound_penalty * nn.functional.softshrink(means, 1).square().sum(1).mean()
