"""Stable-Baselines3's PPO, with the options that it lacks."""

import math
from typing import cast

import numpy as np
import stable_baselines3
import torch
from stable_baselines3.common.buffers import RolloutBuffer
from stable_baselines3.common.callbacks import BaseCallback
from stable_baselines3.common.policies import ActorCriticPolicy
from stable_baselines3.common.vec_env import VecEnv
from torch import Tensor, nn

from rl_training.sb3.adam import Adam
from rl_training.sb3.demonstrations import Demonstrations
from rl_training.sb3.threads import threads_for

WARMING_SHARE = 1 / 3
"""Of a rollout and a batch, in the warm-up. A poor policy gains more from many updates than from exact ones."""
VALUED_AT_ONCE = 64
LOG_ROOT_OF_TWO_PI = math.log(math.sqrt(2 * math.pi))


class GaussianPolicy(ActorCriticPolicy):
    """The stock policy, with a quicker step. With one environment, torch's distribution costs as much as a network."""

    @torch.inference_mode()
    def forward(self, obs: Tensor, deterministic: bool = False) -> tuple[Tensor, Tensor, Tensor]:
        """Only rollouts call this. They need no gradients, and `Rollout` fills in the values."""
        means, std = self.action_net(self.mlp_extractor.forward_actor(obs.float())), self.log_std.exp()
        actions = means if deterministic else means + torch.randn_like(means) * std
        log_prob = (actions - means).square() / (-2 * std.square()) - std.log() - LOG_ROOT_OF_TWO_PI
        return actions, torch.zeros(len(obs)), log_prob.sum(1)


class Rollout(RolloutBuffer):
    """Values its observations when it is full. The critic stands still until then, and is quicker on many rows."""

    policy: ActorCriticPolicy

    @torch.no_grad()
    def compute_returns_and_advantage(self, last_values: Tensor, dones: np.ndarray) -> None:
        batches = torch.from_numpy(self.observations).flatten(0, 1).split(max(self.n_envs, VALUED_AT_ONCE))
        values = torch.cat([self.policy.predict_values(batch) for batch in batches])
        self.values = values.reshape(-1, self.n_envs).numpy()
        super().compute_returns_and_advantage(last_values, dones)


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

    def _setup_model(self) -> None:
        self.policy_class, self.rollout_buffer_class = GaussianPolicy, Rollout
        self.policy_kwargs["optimizer_class"] = Adam
        super()._setup_model()
        cast(Rollout, self.rollout_buffer).policy = self.policy
        # So that the saved model names no class of ours.
        self.policy_class, self.rollout_buffer_class = ActorCriticPolicy, RolloutBuffer
        del self.policy_kwargs["optimizer_class"]

    def _excluded_save_params(self) -> list[str]:
        return [*super()._excluded_save_params(), "demonstrations"]

    def collect_rollouts(
        self, env: VecEnv, callback: BaseCallback, rollout_buffer: RolloutBuffer, n_rollout_steps: int
    ) -> bool:
        self._share = 1 if self.num_timesteps >= self.warm_from else WARMING_SHARE
        rollout_buffer.buffer_size = math.ceil(self._share * n_rollout_steps)
        with threads_for(env.num_envs * self._largest_layer):
            return super().collect_rollouts(env, callback, rollout_buffer, rollout_buffer.buffer_size)

    def train(self) -> None:
        """PPO's own updates come first, while the rollout is still the policy's. As many then go to imitation."""
        size = math.ceil(self._share * self.batch_size)
        with threads_for(size * self._largest_layer):
            self._reinforce(size)
            if self.demonstrations:
                for _ in range(self.n_epochs * math.ceil(self.n_steps * self.n_envs / self.batch_size)):
                    observations, demonstrated = self.demonstrations.sample(size)
                    means = self.policy.get_distribution(observations).mode()
                    self.optimizers[0].minimize(self.demonstrations.loss(means, demonstrated))

    def _reinforce(self, batch_size: int) -> None:
        """The stock loss takes no further terms, so hooks change its gradient."""
        policy, usual_size = self.policy, self.batch_size
        for part in (policy.mlp_extractor.policy_net, policy.action_net, policy.log_std):
            part.requires_grad_(self.num_timesteps >= self.held_until)
        self.batch_size = batch_size
        try:
            with (
                policy.action_net.register_forward_hook(self._penalize_bounds),
                policy.value_net.register_forward_hook(self._limit_errors),
            ):
                super().train()
        finally:
            self.batch_size = usual_size
            policy.requires_grad_()

    def _penalize_bounds(self, _layer: nn.Module, _inputs: object, means: Tensor) -> None:
        """Adds the gradient of the squared distance by which the means lie beyond the actions' bounds."""
        if self.bound_penalty and means.requires_grad:
            excess = nn.functional.softshrink(means.detach(), 1)
            means.register_hook(lambda gradient: gradient + 2 * self.bound_penalty / len(excess) * excess)

    def _limit_errors(self, _layer: nn.Module, _inputs: object, values: Tensor) -> None:
        """The gradient of Huber's loss is that of the squared error, cut off."""
        if self.huber_delta:
            limit = 2 * self.vf_coef * self.huber_delta / len(values)
            values.register_hook(lambda gradient: gradient.clamp(-limit, limit))

    @property
    def _largest_layer(self) -> int:
        return max(each.numel() for each in self.policy.parameters())
