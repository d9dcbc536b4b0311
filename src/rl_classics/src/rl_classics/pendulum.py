"""DDPG on the pendulum's swing-up: Pereira's algorithm 5."""

import gymnasium
import numpy as np
import torch
from gymnasium.vector import AutoresetMode
from pydantic import Field
from stable_baselines3.common.monitor import Monitor
from stable_baselines3.common.utils import update_learning_rate

from rl_base.settings import Settings
from rl_training.evaluation import run_episodes
from rl_training.policy import Network
from rl_training.sb3.networks import export_network
from rl_training.sb3.td3 import TD3

ENV, MAX_STEPS, MAX_TORQUE = "Pendulum-v1", 200, 2.0


class DDPGSettings(Settings):
    """His table 3.4."""

    actor_learning_rate: float = Field(1e-4, gt=0)
    critic_learning_rate: float = Field(1e-3, gt=0)
    gamma: float = Field(0.99, ge=0, le=1)
    tau: float = Field(0.001, gt=0, le=1)
    batch_size: int = Field(64, ge=1)
    buffer_size: int = Field(10_000, ge=1)
    episodes: int = Field(200, ge=1)
    noise: float = Field(1.0, ge=0)
    """Standard deviation of the exploration, in N m."""


class DDPG(TD3):
    """TD3 with one critic, no delay and no smoothing. Actor and critic each have their own learning rate."""

    def __init__(self, env: gymnasium.Env, settings: DDPGSettings, seed: int) -> None:
        super().__init__(
            "MlpPolicy",
            env,
            learning_starts=0,
            policy_delay=1,
            target_policy_noise=0,
            policy_kwargs={"net_arch": {"pi": [50], "qf": [50, 53]}, "n_critics": 1},
            seed=seed,
            device="cpu",
            **settings.model_dump(include={"gamma", "tau", "batch_size", "buffer_size"}),
        )
        self.exploration = settings.noise / MAX_TORQUE
        actor, critic = self.optimizers
        update_learning_rate(actor, settings.actor_learning_rate)
        update_learning_rate(critic, settings.critic_learning_rate)

    def _update_learning_rate(self, optimizers: object) -> None:
        """The stock schedule would give both the same rate."""


def train(settings: DDPGSettings, seed: int) -> tuple[Network, list[float]]:
    """The actor, and the return of each training episode."""
    torch.set_num_threads(1)
    env: Monitor = Monitor(gymnasium.make(ENV))
    model = DDPG(env, settings, seed).learn(settings.episodes * MAX_STEPS)
    return export_network(model), env.get_episode_rewards()


def mean_return(actor: Network, episodes: int, seed: int) -> float:
    env = gymnasium.make_vec(ENV, episodes, "sync", {"autoreset_mode": AutoresetMode.DISABLED})
    return float(np.mean(run_episodes(env, lambda seen: MAX_TORQUE * actor(seen), episodes, seed)["return"]))
