"""What TD3 and SAC share: two critics that learn from a replay buffer, with a quicker update than the stock one."""

from abc import abstractmethod
from collections.abc import Callable, Iterator
from functools import partial

import numpy as np
import torch
from stable_baselines3.common.noise import ActionNoise
from stable_baselines3.common.off_policy_algorithm import OffPolicyAlgorithm
from stable_baselines3.common.policies import ContinuousCritic
from stable_baselines3.common.type_aliases import ReplayBufferSamples
from torch import Tensor, nn

from rl_training.policy import Network
from rl_training.sb3.adam import Adam
from rl_training.sb3.demonstrations import Demonstrations
from rl_training.sb3.scaling import value_loss
from rl_training.sb3.stack import Stack
from rl_training.sb3.threads import threads_for

SAMPLES_AT_ONCE = 32_768
PULL_TO_GIVEN = 1.0
"""Weight of the squared distance from a given actor's actions. Without it, the first updates undo what it knew."""


class OffPolicy(OffPolicyAlgorithm):
    """Goes before a stock algorithm among a class's bases. The model still saves as a stock one."""

    critic: ContinuousCritic
    critic_target: ContinuousCritic
    policy_delay = 1
    critic_loss_weight = 1.0
    bound_penalty = 0.0
    huber_delta: float | None = None
    given: Network | None = None
    """What the actor started as, if not at random. It then acts from the first step."""
    held_until = 0
    """The step from which the actor learns."""
    demonstrations: Demonstrations | None = None
    defer: Callable[[Callable[[], object]], None] | None = None
    """Takes each round of updates, to do it while the environment steps."""

    @abstractmethod
    def _explore(self, observations: Tensor) -> Tensor:
        """Actions to learn from."""

    @abstractmethod
    def _next_values(self, observations: Tensor) -> Tensor:
        """What the target networks expect from here on."""

    @abstractmethod
    def _actor_loss(self, observations: Tensor) -> tuple[Tensor, Tensor]:
        """The loss, and the actions without any noise."""

    def _setup_stacks(self, actor: nn.Sequential) -> None:
        self._pi = Stack([actor])
        self._q, self._q_target = Stack(self.critic.q_networks), Stack(self.critic_target.q_networks)  # type: ignore[arg-type]
        self._targets = list(zip(self._q_target.parameters, self._q.parameters, strict=True))
        self.optimizers = [Adam(stack.parameters, self.lr_schedule(1)) for stack in (self._pi, self._q)]

    def _excluded_save_params(self) -> list[str]:
        stacks = [name for name, value in vars(self).items() if isinstance(value, Stack)]
        own = ["_targets", "optimizers", "demonstrations", "given", "defer"]
        return [*super()._excluded_save_params(), *stacks, *own]

    def start_from_actor(self, given: Network, held_until: int) -> None:
        """For after the actor has been given its weights."""
        self.given, self.held_until = given, held_until

    def _sample_action(
        self, learning_starts: int, action_noise: ActionNoise | None = None, n_envs: int = 1
    ) -> tuple[np.ndarray, np.ndarray]:
        actions = self._explore(torch.as_tensor(self._last_obs, dtype=torch.float32))
        if self.num_timesteps < learning_starts and not self.given:
            actions.uniform_(-1, 1)
        scaled = actions.numpy()
        return self.policy.unscale_action(scaled), scaled

    def train(self, gradient_steps: int, batch_size: int = 100) -> None:
        if self.defer:
            self.defer(partial(self._round, gradient_steps, batch_size))
        else:
            self._round(gradient_steps, batch_size)

    def _round(self, gradient_steps: int, batch_size: int) -> None:
        self._update_learning_rate(list(self.optimizers))
        with threads_for(batch_size * max(weights[0].numel() for weights in self._q.weights)):
            for batch in self._batches(gradient_steps, batch_size):
                critic_loss = self._update(*batch)
        self.logger.record("train/n_updates", self._n_updates)
        self.logger.record("train/critic_loss", critic_loss.item())

    def _update(self, observations: Tensor, actions: Tensor, target: Tensor) -> Tensor:
        self._n_updates += 1
        values = self._q(torch.cat([observations, actions], 1))
        error = value_loss(values, target.expand_as(values), self.huber_delta)
        critic_loss = self.critic_loss_weight * len(values) * error
        self.optimizers[1].minimize(critic_loss)

        if self._n_updates % self.policy_delay == 0:
            if self.num_timesteps >= self.held_until:
                self._update_actor(observations)
            with torch.no_grad():
                for old, online in self._targets:
                    old.lerp_(online, self.tau)
        return critic_loss

    def _update_actor(self, observations: Tensor) -> None:
        if self.demonstrations:
            observations, demonstrated = self.demonstrations.sample(len(observations))
        loss, actions = self._actor_loss(observations)
        if self.demonstrations:
            loss = loss + self.demonstrations.loss(actions, demonstrated)
        if self.given:
            given = torch.from_numpy(self.given(observations.numpy()))
            loss = loss + PULL_TO_GIVEN * nn.functional.mse_loss(actions, given)
        self.optimizers[0].minimize(loss)

    def _batches(self, count: int, size: int) -> Iterator[tuple[Tensor, ...]]:
        """Observations, actions and target values. The batches between two moves of the targets are valued at once."""
        assert self.replay_buffer is not None
        at_once = max(SAMPLES_AT_ONCE // size, 1)
        for done in range(0, count, at_once):
            samples, start = self.replay_buffer.sample(min(at_once, count - done) * size, self._vec_normalize_env), 0
            while start < len(samples.actions):
                end = start + (self.policy_delay - self._n_updates % self.policy_delay) * size
                part = ReplayBufferSamples._make(None if field is None else field[start:end] for field in samples)
                columns = part.observations, part.actions, self._target_values(part)
                yield from zip(*(column.split(size) for column in columns), strict=True)
                start = end

    @torch.no_grad()
    def _target_values(self, samples: ReplayBufferSamples) -> Tensor:
        discount = self.gamma if samples.discounts is None else samples.discounts
        return samples.rewards + (1 - samples.dones) * discount * self._next_values(samples.next_observations)
