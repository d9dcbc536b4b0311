"""Between a Stable-Baselines3 model and the network in a policy file."""

import numpy as np
import torch
from gymnasium.spaces import Box
from gymnasium.wrappers import NormalizeObservation, vector
from stable_baselines3.common.base_class import BaseAlgorithm
from stable_baselines3.common.policies import ActorCriticPolicy
from stable_baselines3.common.torch_layers import FlattenExtractor
from stable_baselines3.common.vec_env import VecNormalize
from stable_baselines3.sac.policies import SACPolicy
from stable_baselines3.td3.policies import TD3Policy
from torch import nn

from rl_training.policy import Network, Scaling

ACTIVATIONS: dict[str, type[nn.Module]] = {
    "relu": nn.ReLU,
    "leaky_relu": nn.LeakyReLU,
    "elu": nn.ELU,
    "gelu": nn.GELU,
    "silu": nn.SiLU,
    "mish": nn.Mish,
    "softplus": nn.Softplus,
    "sigmoid": nn.Sigmoid,
    "tanh": nn.Tanh,
}
PROBES = 256
TOLERANCE = 1e-3

Normalisation = VecNormalize | NormalizeObservation | vector.NormalizeObservation


def export_network(model: BaseAlgorithm) -> Network:
    """A copy of the actor, without its exploration."""
    linear, activation, squash = _actor(model)
    layers = [(m.weight.numpy(force=True).T.copy(), m.bias.numpy(force=True).copy()) for m in linear]
    return Network(layers, activation, squash)


def network_of(model: BaseAlgorithm) -> Network:
    """The network that acts as anyone's TD3, PPO or SAC model does, without a normalisation before it."""
    observations, actions = model.observation_space, model.action_space
    if not (isinstance(observations, Box) and len(observations.shape) == 1):
        raise ValueError(f"a policy file observes one row of numbers, not a {type(observations).__name__} space")
    if not (isinstance(actions, Box) and (actions.low == -1).all() and (actions.high == 1).all()):
        raise ValueError(f"a policy file's actions lie between -1 and 1, and this model's are {actions}")
    network = export_network(model)
    if not all(np.isfinite(part).all() for layer in network.layers for part in layer):
        raise ValueError("this model's weights hold NaN or infinity: its training has diverged")
    # Layers have options, and policies have subclasses. Trying it shows what reading it cannot.
    probes = np.random.default_rng(0).normal(size=(PROBES, *observations.shape)).astype(np.float32)
    expected, _ = model.predict(probes, deterministic=True)
    if not np.allclose(network(probes), expected, rtol=0, atol=TOLERANCE):
        raise ValueError("this model does not act as its layers would with torch's default options")
    return network


def import_network(model: BaseAlgorithm, network: Network) -> None:
    """Gives the actor the network's weights. The model keeps its own way to bound the actions."""
    own = export_network(model)
    if (network.inputs, network.outputs) != (own.inputs, own.outputs):
        raise ValueError(
            f"the policy to start from turns {network.inputs} numbers into {network.outputs} actions, and this task "
            f"{own.inputs} into {own.outputs}"
        )
    for name in ("net_arch", "activation"):
        if (given := getattr(network, name)) != getattr(own, name):
            raise ValueError(f"the policy to start from has the {name} {given}, and this training {getattr(own, name)}")
    for module, layer in zip(_actor(model)[0], network.unscaled().layers, strict=True):
        module.weight.data.copy_(torch.tensor(layer[0]).T)
        module.bias.data.copy_(torch.tensor(layer[1]))


def _actor(model: BaseAlgorithm) -> tuple[list[nn.Linear], str, str]:
    """Its layers, the function between them, and the function after them."""
    policy = model.policy
    if isinstance(policy, TD3Policy):
        extractor, modules, squash = policy.actor.features_extractor, list(policy.actor.mu)[:-1], "tanh"
    elif isinstance(policy, SACPolicy):
        actor = policy.actor
        last, *bounded = actor.mu if isinstance(actor.mu, nn.Sequential) else [actor.mu]  # gSDE bounds the mean.
        extractor, modules = actor.features_extractor, [*actor.latent_pi, last]
        squash = "tanh_within_2" if bounded else "tanh"
    elif isinstance(policy, ActorCriticPolicy):
        extractor, modules = policy.pi_features_extractor, [*policy.mlp_extractor.policy_net, policy.action_net]
        squash = "tanh" if policy.squash_output else "clip"
    else:
        raise ValueError(f"a policy file holds the MlpPolicy of TD3, PPO or SAC, not a {type(policy).__name__}")
    if not isinstance(extractor, FlattenExtractor):
        raise ValueError(f"a policy file cannot hold the features extractor {type(extractor).__name__}")
    names = {kind: name for name, kind in ACTIVATIONS.items()}
    for module in modules:
        if type(module) not in (nn.Linear, *names):
            raise ValueError(f"a policy file cannot hold a {type(module).__name__}, only {', '.join(ACTIVATIONS)}")
    activation = next((names[type(module)] for module in modules if type(module) in names), "relu")
    return [module for module in modules if isinstance(module, nn.Linear)], activation, squash


def scaling_of(normalisation: Normalisation | None, inputs: int) -> Scaling | None:
    """What it does to the observations of a network with so many inputs."""
    if normalisation is None:
        return None
    statistics = normalisation.obs_rms
    if isinstance(statistics, dict) or statistics.mean.shape != (inputs,):
        raise ValueError(f"the normalisation is for other observations than this model's {inputs} numbers")
    limit = np.full(inputs, min(getattr(normalisation, "clip_obs", np.inf), float(np.finfo(np.float32).max)))
    parts = statistics.mean, 1 / np.sqrt(statistics.var + normalisation.epsilon), limit
    return Scaling(*(part.astype(np.float32) for part in parts))
