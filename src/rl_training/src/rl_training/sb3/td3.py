"""Stable-Baselines3's TD3 with a quicker update of the same result, and an optional pull toward demonstrations."""

from collections.abc import Iterator

import numpy as np
import stable_baselines3
import torch
from stable_baselines3.common.noise import ActionNoise
from stable_baselines3.common.type_aliases import ReplayBufferSamples
from torch import Tensor, nn

from rl_training.sb3.demonstrations import Demonstrations
from rl_training.sb3.stack import Stack

SAMPLES_AT_ONCE = 32_768


class TD3(stable_baselines3.TD3):
    """It saves as a stock model."""

    exploration = 0.0
    """Stands for `action_noise`, which draws for one environment at a time."""
    bfloat16 = False
    demonstrations: Demonstrations | None = None

    def _setup_model(self) -> None:
        super()._setup_model()
        self._pi, self._pi_target = Stack([self.actor.mu]), Stack([self.actor_target.mu])
        self._q, self._q_target = Stack(self.critic.q_networks), Stack(self.critic_target.q_networks)  # type: ignore[arg-type]
        self.optimizers = [torch.optim.Adam(stack.parameters, fused=True) for stack in (self._pi, self._q)]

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
        inner = torch.bfloat16 if self.bfloat16 else torch.float32
        self._update_learning_rate(list(self.optimizers))
        actor_optimizer, critic_optimizer = self.optimizers
        for batch in self._batches(gradient_steps, batch_size):
            self._n_updates += 1
            with torch.no_grad():
                noise = torch.empty_like(batch.actions).normal_(0, self.target_policy_noise)
                noise.clamp_(-self.target_noise_clip, self.target_noise_clip)
                next_actions = self._pi_target(batch.next_observations, inner)[0].tanh_().add_(noise).clamp_(-1, 1)
                next_value = self._q_target(torch.cat([batch.next_observations, next_actions], 1), inner).amin(0)
                discount = self.gamma if batch.discounts is None else batch.discounts
                target = batch.rewards + (1 - batch.dones) * discount * next_value
            values = self._q(torch.cat([batch.observations, batch.actions], 1), inner)
            critic_loss = len(values) * nn.functional.mse_loss(values, target.expand_as(values))
            descend(critic_optimizer, critic_loss)

            if self._n_updates % self.policy_delay == 0:
                descend(actor_optimizer, self._actor_loss(batch.observations, inner))
                with torch.no_grad():
                    targets = self._pi_target.parameters + self._q_target.parameters
                    torch._foreach_lerp_(targets, self._pi.parameters + self._q.parameters, self.tau)
        self.logger.record("train/n_updates", self._n_updates)
        self.logger.record("train/critic_loss", critic_loss.item())

    def _batches(self, count: int, size: int) -> Iterator[ReplayBufferSamples]:
        assert self.replay_buffer is not None
        at_once = max(SAMPLES_AT_ONCE // size, 1)
        for done in range(0, count, at_once):
            samples = self.replay_buffer.sample(min(at_once, count - done) * size)
            for at in range(0, len(samples.actions), size):
                yield ReplayBufferSamples._make(None if part is None else part[at : at + size] for part in samples)

    def _actor_loss(self, observations: Tensor, inner: torch.dtype) -> Tensor:
        if self.demonstrations:
            observations, demonstrated = self.demonstrations.sample(len(observations))
        actions = self._pi(observations, inner)[0].tanh()
        loss = -self._q.first(torch.cat([observations, actions], 1), inner).mean()
        return loss + self.demonstrations.loss(actions, demonstrated) if self.demonstrations else loss


def descend(optimizer: torch.optim.Optimizer, loss: Tensor) -> None:
    optimizer.zero_grad()
    loss.backward()
    optimizer.step()
