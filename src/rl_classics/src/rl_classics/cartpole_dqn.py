"""Bauer's three agents, as variants of one DQN.

A network this small costs next to nothing beside the Python around it, so many agents learn side by side, as the rows
of one batched model. They share no weights, no experience and no random numbers.
"""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from copy import deepcopy
from itertools import count, pairwise
from typing import NamedTuple

import numpy as np
import torch
from pydantic import Field
from torch import nn

from rl_base.settings import Settings, unknown
from rl_classics.cartpole import VARIANTS, CartPoles, Perturbations
from rl_training.evaluation import run_episodes
from rl_training.sb3.adam import Adam
from rl_training.sb3.stack import Stack

WIDTHS = (4, 32, 32, 2)
VALIDATION_EPISODES, VALIDATION_SEED = 10, 2**30


class Agent(NamedTuple):
    variant: str
    """One of `VARIANTS`."""
    seed: int


class DQNSettings(Settings):
    """Bauer's section 2.1. He does not give the last three."""

    gamma: float = Field(0.99, ge=0, le=1)
    buffer_size: int = Field(1000, ge=1)
    batch_size: int = Field(32, ge=1)
    epsilon_start: float = Field(0.9, ge=0, le=1)
    epsilon_min: float = Field(0.01, ge=0, le=1)
    epsilon_decay: float = Field(0.9, ge=0, le=1)
    """Factor for each episode."""
    learning_rate: float = Field(2e-3, gt=0)
    target_period: int = Field(1, ge=1)
    """Episodes between copies to the target network."""


def make_networks(rngs: Sequence[np.random.Generator]) -> Stack:
    """One for each generator, initialised as in Keras, which Bauer used."""
    networks = []
    for rng in rngs:
        layers = [nn.Linear(*sizes) for sizes in pairwise(WIDTHS)]
        for layer in layers:
            nn.init.xavier_uniform_(layer.weight, generator=torch.Generator().manual_seed(int(rng.integers(2**63))))
            nn.init.zeros_(layer.bias)
        networks.append(nn.Sequential(*layers))
    return Stack(networks)


@torch.no_grad()
def copy_networks(source: Stack, source_rows: np.ndarray, copy: Stack, rows: np.ndarray) -> None:
    read, write = torch.from_numpy(source_rows), torch.from_numpy(rows)
    for old, new in zip(copy.parameters, source.parameters, strict=True):
        old.index_copy_(0, write, new.index_select(0, read))


@torch.no_grad()
def greedy(networks: Stack, observations: np.ndarray) -> np.ndarray:
    """From (networks, batch, 4) to the best actions, (networks, batch)."""
    return networks(torch.from_numpy(observations)).numpy().argmax(2)


class Learners:
    """The variants differ only in the evaluator, the network that values the next state.

    A plain agent is its own evaluator. With a target network, that is an older copy. A double agent has a twin: each
    of the two learns on batches of its own and selects its own next action, which the other one evaluates.
    """

    def __init__(self, agents: Sequence[Agent], settings: DQNSettings) -> None:
        for agent in agents:
            if agent.variant not in VARIANTS:
                raise unknown("variant", agent.variant, VARIANTS)
        self._settings = settings
        variants = np.array([agent.variant for agent in agents])
        doubles = np.flatnonzero(variants == "double")
        self.owner = np.r_[: len(agents), doubles]  # The agent of each network. The twins come last.
        self._evaluated_by = np.r_[: len(agents), doubles]
        self._evaluated_by[doubles] = np.arange(len(agents), len(self.owner))
        self._frozen = variants[self.owner] == "target"
        self._double = torch.from_numpy(variants[self.owner] == "double")[:, None, None]
        self.rngs = [np.random.default_rng([agents[own].seed, 1 + (row != own)]) for row, own in enumerate(self.owner)]
        self.networks, self._evaluators = make_networks(self.rngs), make_networks(self.rngs)
        self.optimizer = Adam(self.networks.parameters, settings.learning_rate)
        self.update_evaluators(np.ones(len(agents), dtype=bool))

    def update_evaluators(self, target_due: np.ndarray) -> None:
        rows = np.flatnonzero(~self._frozen | target_due[self.owner])
        copy_networks(self.networks, self._evaluated_by[rows], self._evaluators, rows)

    def learn(self, replay: np.ndarray) -> None:
        """One update of each network. `replay` is (agents, transitions, 11), in the order in which it is split here."""
        picks = np.array([rng.random(self._settings.batch_size) for rng in self.rngs]) * replay.shape[1]
        batch = torch.from_numpy(replay[self.owner[:, None], picks.astype(int)])
        state, action, reward, next_state, terminated = batch.split([4, 1, 1, 4, 1], dim=2)
        with torch.no_grad():
            next_values = self._evaluators(next_state)
            next_action = torch.where(self._double, self.networks(next_state), next_values).argmax(2, keepdim=True)
            target = reward + self._settings.gamma * (1 - terminated) * next_values.gather(2, next_action)
        value = self.networks(state).gather(2, action.long())
        self.optimizer.minimize(nn.functional.mse_loss(value, target, reduction="sum") / self._settings.batch_size)


class Stage(NamedTuple):
    """The agents after the same number of episodes each."""

    returns: np.ndarray
    """Of the training so far: (agents, episodes)."""
    networks: Stack


def train(agents: Sequence[Agent], perturbations: Perturbations, settings: DQNSettings) -> Iterator[Stage]:
    """Goes on for ever, and gives a stage after each episode."""
    torch.set_num_threads(1)
    size, learners = len(agents), Learners(agents, settings)
    blank = make_networks([np.random.default_rng(0)] * size)
    # Episodes differ in length, so an agent's network waits here until the slowest agent has played as many.
    waiting: dict[int, Stack] = defaultdict(lambda: deepcopy(blank))
    env = CartPoles(size, perturbations)
    state, _ = env.reset(seed=[agent.seed for agent in agents])
    replay = np.zeros((size, settings.buffer_size, 11), dtype=np.float32)
    returns: list[list[int]] = [[] for _ in agents]
    episodes = np.zeros(size, dtype=int)
    for step in count():
        epsilon = np.maximum(settings.epsilon_start * settings.epsilon_decay**episodes, settings.epsilon_min)
        draws = np.array([rng.random() for rng in learners.rngs[:size]])
        best = greedy(learners.networks, state[learners.owner, None])[:size, 0]
        action = np.where(draws < epsilon, draws < epsilon / 2, best)
        next_state, reward, terminated, truncated, _ = env.step(action)
        replay[:, step % settings.buffer_size] = np.column_stack([state, action, reward, next_state, terminated])
        state, ended = next_state, terminated | truncated
        if step >= settings.buffer_size:  # The untrained agent first fills the buffer, in episodes that do not count.
            learners.learn(replay)
            episodes += ended
            learners.update_evaluators(ended & (episodes % settings.target_period == 0))
            for row in np.flatnonzero(ended):
                returns[row].append(env.steps[row])
                copy_networks(learners.networks, np.array([row]), waiting[episodes[row]], np.array([row]))
            if (done := episodes.min()) in waiting:
                yield Stage(np.array([own[:done] for own in returns]), waiting.pop(done))
        if ended.any():
            state, _ = env.reset(options={"reset_mask": ended})


def with_best(stages: Iterator[Stage], perturbations: Perturbations) -> Iterator[tuple[Stage, Stack]]:
    """Each stage, with each agent's best network so far. These agents often unlearn what they could do."""
    best, record = None, np.zeros(1)
    for stage in stages:
        scores = mean_returns(stage.networks, perturbations, VALIDATION_EPISODES, VALIDATION_SEED)
        best, rows = deepcopy(best or stage.networks), np.flatnonzero(scores >= record)
        copy_networks(stage.networks, rows, best, rows)
        record = np.maximum(record, scores)
        yield stage, best


def mean_returns(networks: Stack, perturbations: Perturbations, episodes: int, seed: int) -> np.ndarray:
    """Of each network, acting greedily."""
    size = len(networks.weights[0])
    env = CartPoles(size * episodes, perturbations)
    table = run_episodes(env, lambda seen: greedy(networks, seen.reshape(size, -1, 4)).ravel(), env.num_envs, seed)
    return table["return"].reshape(size, episodes).mean(1)
