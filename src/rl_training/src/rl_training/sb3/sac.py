"""Stable-Baselines3's SAC with a quicker update. With a `policy_delay` of 1 its result is the same."""

import math
from typing import cast

import stable_baselines3
import torch
from stable_baselines3.sac.policies import LOG_STD_MAX, LOG_STD_MIN
from torch import Tensor, nn

from rl_training.policy import Network
from rl_training.sb3.adam import Adam
from rl_training.sb3.off_policy import OffPolicy

GIVEN_ACTORS_STD = 0.2
"""A policy file has no exploration of its own."""


class SAC(OffPolicy, stable_baselines3.SAC):
    """The weight of the entropy is always tuned."""

    log_ent_coef: Tensor
    target_entropy: float
    critic_loss_weight = 0.5

    @property
    def _heads(self) -> tuple[nn.Linear, nn.Linear]:
        """For the mean and for the logarithm of the standard deviation."""
        return cast(nn.Linear, self.actor.mu), cast(nn.Linear, self.actor.log_std)

    def _setup_model(self) -> None:
        super()._setup_model()
        heads = self._heads
        # The two heads become one layer, whose weights they go on sharing.
        both = nn.Linear(heads[0].in_features, 2 * heads[0].out_features)
        both.weight.data, both.bias.data = torch.cat([h.weight for h in heads]), torch.cat([h.bias for h in heads])
        self._setup_stacks(nn.Sequential(*self.actor.latent_pi, both))
        for head, weight, bias in zip(heads, both.weight.data.chunk(2), both.bias.data.chunk(2), strict=True):
            head.weight.data, head.bias.data = weight, bias
        # Adam treats each number by itself, so the actor's optimiser can tune this one in the same step.
        self.optimizers[0] = Adam([*self._pi.parameters, self.log_ent_coef], self.lr_schedule(1))

    def start_from_actor(self, given: Network, held_until: int) -> None:
        super().start_from_actor(given, held_until)
        _, log_std = self._heads
        log_std.weight.data.zero_()
        log_std.bias.data.fill_(math.log(GIVEN_ACTORS_STD))

    def _explore(self, observations: Tensor) -> Tensor:
        return _draw(self._pi.first(observations)[0])[0]

    def _next_values(self, observations: Tensor) -> Tensor:
        actions, log_probability = _draw(self._pi.first(observations)[0])
        value = self._q_target(torch.cat([observations, actions], 1)).amin(0)
        return value - self.log_ent_coef.exp() * log_probability

    def _actor_loss(self, observations: Tensor) -> tuple[Tensor, Tensor]:
        outputs = self._pi(observations)[0]
        actions, log_probability = _draw(outputs)
        entropy = -log_probability.mean()
        value = torch.minimum(*self._q(torch.cat([observations, actions], 1))).mean()
        tuning = self.log_ent_coef[0] * (entropy.item() - self.target_entropy)
        return tuning - value - math.exp(self.log_ent_coef.item()) * entropy, outputs.chunk(2, 1)[0].tanh()


def _draw(outputs: Tensor) -> tuple[Tensor, Tensor]:
    """Actions from the squashed Gaussian that the actor's outputs describe, and the logarithm of their density."""
    mean, log_std = outputs.chunk(2, 1)
    log_std, noise = log_std.clamp(LOG_STD_MIN, LOG_STD_MAX), torch.randn_like(mean)
    actions = torch.addcmul(mean, log_std.exp(), noise).tanh()
    gaussian = -0.5 * (noise.square() + math.log(2 * math.pi)) - log_std
    return actions, (gaussian - torch.log(1 + 1e-6 - actions.square())).sum(1, keepdim=True)
