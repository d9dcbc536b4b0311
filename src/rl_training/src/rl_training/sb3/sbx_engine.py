"""TD3 whose updates run in SBX, on JAX.

The torch model goes on owning the weights and Adam's moments, and lends them out for each round of updates. So
rollouts, checkpoints and saved models are the same with either engine.
"""

from typing import Any

import jax
import numpy as np
import optax
import sbx
import torch
from torch import Tensor

from rl_training.sb3.adam import Adam
from rl_training.sb3.stack import Stack
from rl_training.sb3.td3 import TD3


class SbxTD3(TD3):
    def _setup_model(self) -> None:
        super()._setup_model()
        assert self.env
        self._sbx = sbx.TD3(
            "MlpPolicy",
            self.env,
            buffer_size=1,
            # SBX moves the target networks in every update, and not only with the actor.
            tau=1 - (1 - self.tau) ** (1 / self.policy_delay),
            gamma=self.gamma,
            policy_delay=self.policy_delay,
            target_policy_noise=self.target_policy_noise,
            target_noise_clip=self.target_noise_clip,
            policy_kwargs={"net_arch": self.policy.net_arch, "optimizer_class": optax.inject_hyperparams(optax.adam)},
            seed=self.seed,
        )
        self._sbx.replay_buffer = self.replay_buffer

    def _excluded_save_params(self) -> list[str]:
        return [*super()._excluded_save_params(), "_sbx"]

    def train(self, gradient_steps: int, batch_size: int = 100) -> None:
        self._update_learning_rate(list(self.optimizers))
        policy, (actor_optimizer, critic_optimizer) = self._sbx.policy, self.optimizers
        actor = _tensors(self._pi, self._pi_target, actor_optimizer)
        critics = _tensors(self._q, self._q_target, critic_optimizer)
        rate = actor_optimizer.param_groups[0]["lr"]
        policy.actor_state = _lend(actor, rate, policy.actor_state)
        policy.qf_state = _lend(critics, rate, policy.qf_state)
        self._sbx.set_logger(self.logger)
        self._sbx._n_updates = self._n_updates
        self._sbx.train(gradient_steps, batch_size)
        self._n_updates += gradient_steps
        _take_back(actor, policy.actor_state)
        _take_back(critics, policy.qf_state)


def _tensors(stack: Stack, target: Stack, optimizer: Adam) -> list[list[Tensor]]:
    """Weights, target weights, both moments and the steps taken, each in the order of Flax's leaves."""
    own, targets = ([p for layer in zip(s.biases, s.weights, strict=True) for p in layer] for s in (stack, target))
    for p in own:  # torch makes these in its own first step.
        if p not in optimizer.state:
            optimizer.state[p] = {
                "step": torch.zeros(()),
                "exp_avg": torch.zeros_like(p),
                "exp_avg_sq": torch.zeros_like(p),
            }
    return [own, targets, *([optimizer.state[p][key] for p in own] for key in ("exp_avg", "exp_avg_sq", "step"))]


def _lend(tensors: list[list[Tensor]], learning_rate: float, state: Any) -> Any:
    like, tree = jax.tree.flatten(state.params)
    *groups, steps = tensors
    weights, targets, mu, nu = (
        jax.tree.unflatten(tree, [p.detach().numpy().reshape(leaf.shape) for p, leaf in zip(group, like, strict=True)])
        for group in groups
    )
    changes = {"mu": mu, "nu": nu, "count": np.int32(steps[0]), "learning_rate": np.float32(learning_rate)}
    return state.replace(params=weights, target_params=targets, opt_state=optax.tree.set(state.opt_state, **changes))


def _take_back(tensors: list[list[Tensor]], state: Any) -> None:
    adam = state.opt_state.inner_state[0]
    *groups, steps = tensors
    for group, values in zip(groups, (state.params, state.target_params, adam.mu, adam.nu), strict=True):
        for p, leaf in zip(group, jax.tree.leaves(values), strict=True):
            p.detach().numpy()[:] = np.asarray(leaf).reshape(p.shape)
    for step in steps:
        step.fill_(int(adam.count))
