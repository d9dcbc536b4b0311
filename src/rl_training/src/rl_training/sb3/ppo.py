"""Stable-Baselines3's PPO, with an optional pull toward demonstrations."""

import stable_baselines3
import torch

from rl_training.sb3.demonstrations import Demonstrations


class PPO(stable_baselines3.PPO):
    """It saves as a stock model."""

    demonstrations: Demonstrations | None = None

    @property
    def optimizers(self) -> list[torch.optim.Optimizer]:
        return [self.policy.optimizer]

    def _excluded_save_params(self) -> list[str]:
        return [*super()._excluded_save_params(), "demonstrations"]

    def train(self) -> None:
        """PPO's own updates come first, while the rollout is still the policy's. As many then go to imitation."""
        super().train()
        if self.demonstrations:
            for _ in range(self.n_epochs * -(-self.n_steps * self.n_envs // self.batch_size)):
                observations, demonstrated = self.demonstrations.sample(self.batch_size)
                actions = self.policy.action_net(self.policy.mlp_extractor.forward_actor(observations))
                self.policy.optimizer.zero_grad()
                self.demonstrations.loss(actions, demonstrated).backward()
                self.policy.optimizer.step()
