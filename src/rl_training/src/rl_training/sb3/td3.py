"""Stable-Baselines3's TD3 with a quicker update of the same result, and an optional pull toward demonstrations."""

from collections.abc import Sequence

import numpy as np
import stable_baselines3
import torch
from stable_baselines3.common.noise import ActionNoise
from torch import Tensor, nn

from rl_training.sb3.demonstrations import Demonstrations


class Stack:
    """Equally shaped ReLU networks, run as one batched product. The modules go on sharing their weights with it."""

    def __init__(self, networks: Sequence[nn.Sequential]) -> None:
        self.weights: list[Tensor] = []
        self.biases: list[Tensor] = []
        for layers in zip(*([m for m in network if isinstance(m, nn.Linear)] for network in networks), strict=True):
            weight = torch.stack([layer.weight.data.T for layer in layers])
            bias = torch.stack([layer.bias.data[None] for layer in layers])
            for index, layer in enumerate(layers):
                layer.weight.data, layer.bias.data = weight[index].T, bias[index, 0]
            self.weights.append(weight.requires_grad_())
            self.biases.append(bias.requires_grad_())
        self.parameters = self.weights + self.biases
        self._first = [(w.detach()[:1], b.detach()[:1]) for w, b in zip(self.weights, self.biases, strict=True)]

    def __call__(self, inputs: Tensor) -> Tensor:
        """From (batch, inputs) to (networks, batch, outputs)."""
        return _forward(list(zip(self.weights, self.biases, strict=True)), inputs)

    def first(self, inputs: Tensor) -> Tensor:
        """The first network alone, with no gradient for its weights."""
        return _forward(self._first, inputs)


def _forward(layers: list[tuple[Tensor, Tensor]], inputs: Tensor) -> Tensor:
    x = inputs.expand(len(layers[0][0]), -1, -1)
    for weight, bias in layers[:-1]:
        x = torch.baddbmm(bias, x, weight).relu_()
    weight, bias = layers[-1]
    return torch.baddbmm(bias, x, weight)


class TD3(stable_baselines3.TD3):
    """It saves as a stock model."""

    exploration = 0.0
    """Stands for `action_noise`, which draws for one environment at a time."""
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
        assert self.replay_buffer is not None
        self._update_learning_rate(list(self.optimizers))
        actor_optimizer, critic_optimizer = self.optimizers
        for _ in range(gradient_steps):
            self._n_updates += 1
            batch = self.replay_buffer.sample(batch_size)
            with torch.no_grad():
                noise = torch.empty_like(batch.actions).normal_(0, self.target_policy_noise)
                noise.clamp_(-self.target_noise_clip, self.target_noise_clip)
                next_actions = self._pi_target(batch.next_observations)[0].tanh_().add_(noise).clamp_(-1, 1)
                next_value = self._q_target(torch.cat([batch.next_observations, next_actions], 1)).amin(0)
                discount = self.gamma if batch.discounts is None else batch.discounts
                target = batch.rewards + (1 - batch.dones) * discount * next_value
            values = self._q(torch.cat([batch.observations, batch.actions], 1))
            critic_loss = len(values) * nn.functional.mse_loss(values, target.expand_as(values))
            descend(critic_optimizer, critic_loss)

            if self._n_updates % self.policy_delay == 0:
                descend(actor_optimizer, self._actor_loss(batch.observations))
                with torch.no_grad():
                    targets = self._pi_target.parameters + self._q_target.parameters
                    torch._foreach_lerp_(targets, self._pi.parameters + self._q.parameters, self.tau)
        self.logger.record("train/n_updates", self._n_updates)
        self.logger.record("train/critic_loss", critic_loss.item())

    def _actor_loss(self, observations: Tensor) -> Tensor:
        if self.demonstrations:
            observations, demonstrated = self.demonstrations.sample(len(observations))
        actions = self._pi(observations)[0].tanh()
        loss = -self._q.first(torch.cat([observations, actions], 1)).mean()
        return loss + self.demonstrations.loss(actions, demonstrated) if self.demonstrations else loss


def descend(optimizer: torch.optim.Optimizer, loss: Tensor) -> None:
    optimizer.zero_grad()
    loss.backward()
    optimizer.step()
