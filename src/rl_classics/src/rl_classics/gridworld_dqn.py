"""Stable-Baselines3's DQN on a noisy picture of the Gridworld: Pereira's algorithm 4."""

import numpy as np
import stable_baselines3
import torch
from gymnasium import spaces
from gymnasium.wrappers import TimeLimit, TransformObservation
from pydantic import Field
from stable_baselines3.common.callbacks import BaseCallback
from stable_baselines3.common.noise import ActionNoise
from stable_baselines3.common.utils import update_learning_rate
from stable_baselines3.common.vec_env import DummyVecEnv

from rl_classics.gridworld import MOVES, SIZE, Gridworld, Policy
from rl_classics.q_learning import QSettings
from rl_training.sb3.adam import Adam
from rl_training.sb3.stack import Stack

PIXELS = 2 * SIZE**2


class DQNSettings(QSettings):
    """His table 3.3. He does not give the noise."""

    learning_rate: float = Field(1e-4, gt=0, le=1)
    learning_rate_decay: float = Field(0, ge=0, le=1)
    """Share of the learning rate that is gone at the end, linearly."""
    gamma: float = Field(0.8, ge=0, le=1)
    max_steps: int = Field(100, ge=1)
    batch_size: int = Field(32, ge=1)
    buffer_size: int = Field(50_000, ge=1)
    target_period: int = Field(10_000, ge=1)
    """Steps between copies to the target network."""
    noise: float = Field(0.01, ge=0)
    """Each pixel gets a uniform draw between 0 and this."""
    boards: int = Field(1, ge=1)
    """Games that are played side by side. An update follows each step of them all."""


def picture(states: np.ndarray, noise: float, rng: np.random.Generator) -> np.ndarray:
    """From (n, 4) states to (n, 200): a board that marks the agent, then one that marks the goal."""
    pixels = noise * rng.random((len(states), PIXELS), dtype=np.float32)
    pixels[np.arange(len(states))[:, None], states[:, ::2] * SIZE + states[:, 1::2] + (0, SIZE**2)] += 1
    return pixels


class DQN(stable_baselines3.DQN):
    """The stock update, with less Python around it. Its Huber loss is what clips the error's gradient to [-1, 1]."""

    def _setup_model(self) -> None:
        super()._setup_model()
        self._q, self._q_target = Stack([self.q_net.q_net]), Stack([self.q_net_target.q_net])
        self.optimizer = Adam(self._q.parameters, self.lr_schedule(1))
        self.exploration_rate = 1
        self.losses: list[float] = []

    def _sample_action(
        self, learning_starts: int, action_noise: ActionNoise | None = None, n_envs: int = 1
    ) -> tuple[np.ndarray, np.ndarray]:
        best = self._q.first(torch.as_tensor(self._last_obs))[0].argmax(1)
        actions = best.where(torch.rand(n_envs) >= self.exploration_rate, torch.randint(len(MOVES), (n_envs,))).numpy()
        return actions, actions

    def _on_step(self) -> None:
        self._n_calls += 1
        if self._n_calls % max(self.target_update_interval // self.n_envs, 1) == 0:
            for old, new in zip(self._q_target.parameters, self._q.parameters, strict=True):
                old.data.copy_(new.data)

    def train(self, gradient_steps: int, batch_size: int = 100) -> None:
        assert self.replay_buffer is not None
        for _ in range(gradient_steps):
            batch = self.replay_buffer.sample(batch_size)
            next_value = self._q_target.first(batch.next_observations)[0].amax(1, keepdim=True)
            target = batch.rewards + (1 - batch.dones) * self.gamma * next_value
            loss = torch.nn.functional.smooth_l1_loss(self._q(batch.observations)[0].gather(1, batch.actions), target)
            self.optimizer.minimize(loss)
            self.losses.append(loss.item())


class Episodes(BaseCallback):
    """Stable-Baselines3 counts in steps. This follows the schedules and ends the training by episodes."""

    model: DQN

    def __init__(self, settings: DQNSettings) -> None:
        super().__init__()
        self._settings, self._episodes = settings, 0

    def _on_step(self) -> bool:
        settings = self._settings
        self._episodes += int(self.locals["dones"].sum())
        self.model.exploration_rate = settings.epsilon(self._episodes)
        decay = settings.learning_rate_decay * self._episodes / settings.episodes
        update_learning_rate(self.model.optimizer, settings.learning_rate * (1 - decay))
        return self._episodes < settings.episodes


def train(settings: DQNSettings, seed: int) -> tuple[Policy, list[float]]:
    """The greedy policy, and the loss of each update."""
    torch.set_num_threads(1)
    rng = np.random.default_rng([seed, 1])

    def make_env() -> TransformObservation:
        env = TimeLimit(Gridworld(settings.start), settings.max_steps)
        space = spaces.Box(0, 1 + settings.noise, (PIXELS,))
        return TransformObservation(env, lambda state: picture(state[None], settings.noise, rng)[0], space)

    model = DQN(
        "MlpPolicy",
        DummyVecEnv([make_env] * settings.boards),
        train_freq=1,
        learning_starts=0,
        target_update_interval=settings.target_period,
        policy_kwargs={"net_arch": [150, 100]},
        seed=seed,
        device="cpu",
        **settings.model_dump(include={"learning_rate", "gamma", "batch_size", "buffer_size"}),
    )
    model.learn((settings.episodes + settings.boards) * settings.max_steps, Episodes(settings))
    return lambda states: model.predict(picture(states, settings.noise, rng), deterministic=True)[0], model.losses
