"""Tabular Q-learning on the Gridworld: Pereira's algorithm 3."""

import numpy as np
from gymnasium.wrappers import TimeLimit
from pydantic import Field

from rl_base.settings import Settings
from rl_classics.gridworld import MOVES, SIZE, Gridworld, Policy


class QSettings(Settings):
    """His table 3.2."""

    learning_rate: float = Field(0.6, gt=0, le=1)
    gamma: float = Field(0.99, ge=0, le=1)
    epsilon_min: float = Field(0.1, ge=0, le=1)
    episodes: int = Field(10_000, ge=1)
    max_steps: int = Field(1000, ge=1)
    start: tuple[int, int, int, int] | None = None
    """The state in which every episode starts, instead of a random one."""

    def epsilon(self, episode: int) -> float:
        return max(1 - episode / self.episodes, self.epsilon_min)


def train(settings: QSettings, seed: int) -> tuple[Policy, list[float]]:
    """The greedy policy, and the steps of each episode."""
    env = TimeLimit(Gridworld(settings.start), settings.max_steps)
    env.reset(seed=seed)
    rng = env.np_random
    table = np.zeros((SIZE,) * 4 + (len(MOVES),))
    lengths = [0.0] * settings.episodes
    for episode in range(settings.episodes):
        state, _ = env.reset()
        values, epsilon, won, truncated = table[*state], settings.epsilon(episode), False, False
        while not (won or truncated):
            action = int(rng.random() * len(MOVES)) if rng.random() < epsilon else values.argmax()
            state, reward, won, truncated, _ = env.step(action)
            next_values = table[*state.tolist()]  # Those of a won state stay 0, as no step leaves it.
            target = float(reward) + settings.gamma * max(next_values.tolist())
            values[action] += settings.learning_rate * (target - values[action])
            values = next_values
            lengths[episode] += 1
    return lambda states: table[*states.T].argmax(1), lengths
