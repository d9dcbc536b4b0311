"""Stable-Baselines3's PPO with a quicker update of the same result, and an optional pull toward demonstrations."""

import stable_baselines3
import torch
from stable_baselines3.common.type_aliases import RolloutBufferSamples
from torch import Tensor, nn

from rl_training.sb3.demonstrations import Demonstrations
from rl_training.sb3.products import quick_products

LOG_ROOT_OF_TWO_PI = 0.9189385332046727


class PPO(stable_baselines3.PPO):
    """It saves as a stock model."""

    demonstrations: Demonstrations | None = None
    bound_penalty = 0.0
    held_until = 0
    """The step from which the actor learns."""

    @property
    def optimizers(self) -> list[torch.optim.Optimizer]:
        return [self.policy.optimizer]

    def _excluded_save_params(self) -> list[str]:
        return [*super()._excluded_save_params(), "demonstrations"]

    def train(self) -> None:
        """PPO's own updates come first, while the rollout is still the policy's. As many then go to imitation."""
        self._update_learning_rate(self.policy.optimizer)
        parameters = list(self.policy.parameters())
        with quick_products(self.batch_size * max(each.numel() for each in parameters)):
            for _ in range(self.n_epochs):
                for batch in self.rollout_buffer.get(self.batch_size):
                    self.policy.optimizer.zero_grad()
                    self._loss(batch).backward()
                    nn.utils.clip_grad_norm_(parameters, self.max_grad_norm, foreach=True)
                    self.policy.optimizer.step()
                self._n_updates += 1
            for _ in range(self.n_epochs * -(-self.n_steps * self.n_envs // self.batch_size)):
                if self.demonstrations:
                    observations, demonstrated = self.demonstrations.sample(self.batch_size)
                    self.policy.optimizer.zero_grad()
                    self.demonstrations.loss(self._means(observations), demonstrated).backward()
                    self.policy.optimizer.step()
        self.logger.record("train/std", self.policy.log_std.exp().mean().item())

    def _means(self, observations: Tensor) -> Tensor:
        return self.policy.action_net(self.policy.mlp_extractor.forward_actor(observations))

    def _loss(self, batch: RolloutBufferSamples) -> Tensor:
        means, log_std, advantages = self._means(batch.observations), self.policy.log_std, batch.advantages
        log_prob = -((batch.actions - means) / log_std.exp()).square().sum(1) / 2 - (log_std + LOG_ROOT_OF_TWO_PI).sum()
        if len(advantages) > 1:
            advantages = (advantages - advantages.mean()) / (advantages.std() + 1e-8)
        ratio, clip = (log_prob - batch.old_log_prob).exp(), self.clip_range(self._current_progress_remaining)  # type: ignore[operator]
        loss = -torch.min(advantages * ratio, advantages * ratio.clamp(1 - clip, 1 + clip)).mean()
        values = self.policy.value_net(self.policy.mlp_extractor.forward_critic(batch.observations)).flatten()
        value_loss = self.vf_coef * nn.functional.mse_loss(values, batch.returns)
        if self.num_timesteps < self.held_until:
            return value_loss
        loss = loss + value_loss - self.ent_coef * log_std.sum()
        return loss + self.bound_penalty * nn.functional.softshrink(means, 1).square().sum(1).mean()
