"""Observations and rewards at a size that suits the networks. What a training saves takes raw observations."""

import numpy as np
import torch
from stable_baselines3.common.base_class import BaseAlgorithm
from stable_baselines3.common.running_mean_std import RunningMeanStd
from stable_baselines3.common.vec_env import VecEnv, VecNormalize
from torch import nn

LEAST_VARIANCE = 1e-4
"""A number that stands still in training must not swamp the others once it moves."""


class Scaled(VecNormalize):
    """Nothing is clipped, so that a first layer can take the normalising over."""

    def __init__(self, env: VecEnv, normalize_observations: bool, reward_scale: float) -> None:
        super().__init__(env, norm_obs=normalize_observations, clip_obs=np.inf, epsilon=LEAST_VARIANCE)
        self.reward_scale = reward_scale

    def normalize_reward(self, reward: np.ndarray) -> np.ndarray:
        return (self.reward_scale * reward).astype(np.float32)


def observed(model: BaseAlgorithm) -> RunningMeanStd | None:
    """The statistics by which the model's observations are normalised, if they are."""
    env = model.get_vec_normalize_env()
    return env.obs_rms if env and env.norm_obs and isinstance(env.obs_rms, RunningMeanStd) else None


@torch.no_grad()
def absorb_normalising(model: BaseAlgorithm) -> None:
    """Changes the first layer of each of its networks, so that it takes raw observations."""
    if not (seen := observed(model)):
        return
    mean, std = (torch.from_numpy(part).float() for part in (seen.mean, np.sqrt(seen.var + LEAST_VARIANCE)))
    for first, *_ in (module for module in model.policy.modules() if isinstance(module, nn.Sequential)):
        assert isinstance(first, nn.Linear)
        weights = first.weight[:, : len(mean)].div_(std)  # A critic's other inputs are the actions.
        first.bias.sub_(weights @ mean)


def value_loss(values: torch.Tensor, targets: torch.Tensor, huber_delta: float | None) -> torch.Tensor:
    """The mean squared error, which beyond `huber_delta` grows only linearly."""
    if huber_delta is None:
        return nn.functional.mse_loss(values, targets)
    return 2 * nn.functional.huber_loss(values, targets, delta=huber_delta)
