"""Stable-Baselines3's TD3 with a quicker update of the same result."""

import stable_baselines3
import torch
from torch import Tensor
from torch.nn.functional import softshrink

from rl_training.policy import Network
from rl_training.sb3.off_policy import OffPolicy
from rl_training.sb3.stack import Stack

SATURATED = 1.5
"""Beyond this, tanh passes little gradient on."""


class TD3(OffPolicy, stable_baselines3.TD3):
    exploration = 0.0
    """Stands for `action_noise`, which draws for one environment at a time."""

    def _setup_model(self) -> None:
        super()._setup_model()
        self._setup_stacks(self.actor.mu)
        self._pi_target = Stack([self.actor_target.mu])
        self._targets += zip(self._pi_target.parameters, self._pi.parameters, strict=True)

    def start_from_actor(self, given: Network, held_until: int) -> None:
        super().start_from_actor(given, held_until)
        self.actor_target.load_state_dict(self.actor.state_dict())

    def _explore(self, observations: Tensor) -> Tensor:
        actions = self._pi.first(observations)[0].tanh_()
        return actions.add_(torch.randn_like(actions), alpha=self.exploration).clamp_(-1, 1)

    def _next_values(self, observations: Tensor) -> Tensor:
        actions = self._pi_target(observations)[0].tanh_()
        noise = torch.empty_like(actions).normal_(0, self.target_policy_noise)
        actions.add_(noise.clamp_(-self.target_noise_clip, self.target_noise_clip)).clamp_(-1, 1)
        return self._q_target(torch.cat([observations, actions], 1)).amin(0)

    def _actor_loss(self, observations: Tensor) -> tuple[Tensor, Tensor]:
        unbounded = self._pi(observations)[0]
        actions = unbounded.tanh()
        loss = -self._q.first(torch.cat([observations, actions], 1)).mean()
        if self.bound_penalty:
            loss = loss + self.bound_penalty * softshrink(unbounded, SATURATED).square().mean()
        return loss, actions
