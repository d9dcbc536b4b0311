"""Stable-Baselines3's TD3 with a quicker update of the same result, and an optional pull toward demonstrations."""

from collections.abc import Iterator

import numpy as np
import stable_baselines3
import torch
from stable_baselines3.common.noise import ActionNoise
from stable_baselines3.common.type_aliases import ReplayBufferSamples
from torch import Tensor, nn

from rl_training.sb3.adam import Adam
from rl_training.sb3.demonstrations import Demonstrations
from rl_training.sb3.products import quick_products
from rl_training.sb3.stack import Stack

SAMPLES_AT_ONCE = 32_768


class TD3(stable_baselines3.TD3):
    """It saves as a stock model."""

    exploration = 0.0
    """Stands for `action_noise`, which draws for one environment at a time."""
    demonstrations: Demonstrations | None = None

    def _setup_model(self) -> None:
        super()._setup_model()
        self._pi, self._pi_target = Stack([self.actor.mu]), Stack([self.actor_target.mu])
        self._q, self._q_target = Stack(self.critic.q_networks), Stack(self.critic_target.q_networks)  # type: ignore[arg-type]
        self.optimizers = [Adam(stack.parameters, self.lr_schedule(1)) for stack in (self._pi, self._q)]

    def _excluded_save_params(self) -> list[str]:
        own = ["_pi", "_pi_target", "_q", "_q_target", "optimizers", "demonstrations"]
        return [*super()._excluded_save_params(), *own]

    def _sample_action(
        self, learning_starts: int, action_noise: ActionNoise | None = None, n_envs: int = 1
    ) -> tuple[np.ndarray, np.ndarray]:
        actions = self._pi.first(torch.as_tensor(self._last_obs, dtype=torch.float32))[0].tanh_()
        if self.num_timesteps < learning_starts:
            actions.uniform_(-1, 1)
        scaled = actions.add_(torch.randn_like(actions), alpha=self.exploration).clamp_(-1, 1).numpy()
        return self.policy.unscale_action(scaled), scaled

    def train(self, gradient_steps: int, batch_size: int = 100) -> None:
        self._update_learning_rate(list(self.optimizers))
        with quick_products(batch_size * max(weights[0].numel() for weights in self._q.weights)):
            for batch in self._batches(gradient_steps, batch_size):
                critic_loss = self._update(*batch)
        self.logger.record("train/n_updates", self._n_updates)
        self.logger.record("train/critic_loss", critic_loss.item())

    def _update(self, observations: Tensor, actions: Tensor, target: Tensor) -> Tensor:
        actor_optimizer, critic_optimizer = self.optimizers
        self._n_updates += 1
        values = self._q(torch.cat([observations, actions], 1))
        critic_loss = len(values) * nn.functional.mse_loss(values, target.expand_as(values))
        critic_optimizer.descend(critic_loss)

        if self._n_updates % self.policy_delay == 0:
            actor_optimizer.descend(self._actor_loss(observations))
            with torch.no_grad():
                targets = self._pi_target.parameters + self._q_target.parameters
                torch._foreach_lerp_(targets, self._pi.parameters + self._q.parameters, self.tau)
        return critic_loss

    def _batches(self, count: int, size: int) -> Iterator[tuple[Tensor, ...]]:
        """Observations, actions and target values. The batches between two moves of the targets are valued at once."""
        assert self.replay_buffer is not None
        at_once = max(SAMPLES_AT_ONCE // size, 1)
        for done in range(0, count, at_once):
            samples, start = self.replay_buffer.sample(min(at_once, count - done) * size), 0
            while start < len(samples.actions):
                end = start + (self.policy_delay - self._n_updates % self.policy_delay) * size
                part = ReplayBufferSamples._make(None if field is None else field[start:end] for field in samples)
                columns = part.observations, part.actions, self._target_values(part)
                yield from zip(*(column.split(size) for column in columns), strict=True)
                start = end

    @torch.no_grad()
    def _target_values(self, samples: ReplayBufferSamples) -> Tensor:
        noise = torch.empty_like(samples.actions).normal_(0, self.target_policy_noise)
        noise.clamp_(-self.target_noise_clip, self.target_noise_clip)
        next_actions = self._pi_target(samples.next_observations)[0].tanh_().add_(noise).clamp_(-1, 1)
        next_value = self._q_target(torch.cat([samples.next_observations, next_actions], 1)).amin(0)
        discount = self.gamma if samples.discounts is None else samples.discounts
        return samples.rewards + (1 - samples.dones) * discount * next_value

    def _actor_loss(self, observations: Tensor) -> Tensor:
        if self.demonstrations:
            observations, demonstrated = self.demonstrations.sample(len(observations))
        actions = self._pi(observations)[0].tanh()
        loss = -self._q.first(torch.cat([observations, actions], 1)).mean()
        return loss + self.demonstrations.loss(actions, demonstrated) if self.demonstrations else loss
