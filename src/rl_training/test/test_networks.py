"""Anyone's Stable-Baselines3 model as a policy file."""

from dataclasses import replace
from functools import partial

import gymnasium
import numpy as np
import pytest
from gymnasium.wrappers import RescaleAction
from stable_baselines3 import DQN, PPO, SAC, TD3
from stable_baselines3.common.vec_env import DummyVecEnv, VecNormalize
from torch import nn

from rl_training.policy import read_policy, write_policy
from rl_training.sb3.networks import ACTIVATIONS, export_network, import_network, network_of, scaling_of

OBSERVATIONS = np.random.default_rng(1).normal(0, 5, (200, 3)).astype("f")


def pendulum():
    return RescaleAction(gymnasium.make("Pendulum-v1"), np.float32(-1), np.float32(1))


def model_of(algo, env=None, use_sde=False, **policy):
    options = ({} if algo is PPO else {"buffer_size": 10}) | ({"use_sde": True} if use_sde else {})
    model = algo("MlpPolicy", env or pendulum(), policy_kwargs={"net_arch": [8, 8]} | policy, seed=0, **options)
    for weights in model.policy.parameters():
        nn.init.normal_(weights, std=0.6)
    return model


def behind(normalisation, model):
    return replace(network_of(model), scaling=scaling_of(normalisation, 3))


@pytest.mark.parametrize(
    ("algo", "options"),
    [
        *((algo, {"activation_fn": kind}) for algo in (TD3, PPO, SAC) for kind in ACTIVATIONS.values()),
        (SAC, {"use_sde": True}),
        (PPO, {"use_sde": True, "squash_output": True}),
        (PPO, {"net_arch": {"pi": [4], "vf": [8, 8]}}),
        (TD3, {"net_arch": []}),
    ],
)
def test_the_file_acts_as_the_model_behind_its_normalisation(tmp_path, algo, options):
    env = VecNormalize(DummyVecEnv([pendulum]), clip_obs=2)
    env.obs_rms.update(OBSERVATIONS * [1, 0.1, 0.5] + 1)
    model = model_of(algo, env, **options)
    write_policy(tmp_path / "policy.npz", behind(env, model), {})
    expected, _ = model.predict(env.normalize_obs(OBSERVATIONS), deterministic=True)
    actions = read_policy(tmp_path / "policy.npz")[0](OBSERVATIONS)
    np.testing.assert_allclose(actions, expected, atol=2e-5)
    assert actions.dtype == np.float32


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: model_of(PPO, activation_fn=nn.PReLU), "cannot hold a PReLU"),
        (lambda: model_of(SAC, activation_fn=partial(nn.LeakyReLU, 0.3)), "default options"),
        (lambda: model_of(TD3, gymnasium.make("Pendulum-v1")), "between -1 and 1"),
        (lambda: model_of(DQN, gymnasium.make("CartPole-v1")), "Discrete"),
    ],
)
def test_what_a_file_cannot_hold_is_refused(make, message):
    with pytest.raises(ValueError, match=message):
        network_of(make())


@pytest.mark.parametrize("algo", [TD3, PPO, SAC])
def test_any_algorithm_starts_from_a_policy_and_its_scaling(algo):
    normalisation = VecNormalize(DummyVecEnv([pendulum]), clip_obs=np.inf)
    normalisation.obs_rms.update(OBSERVATIONS + 1)
    network, model = behind(normalisation, model_of(SAC)), model_of(algo, activation_fn=nn.ReLU)
    import_network(model, network)
    actions = export_network(model)(OBSERVATIONS)
    expected = network(OBSERVATIONS)
    if algo is PPO:  # It clips where the others squash.
        actions, expected = np.tanh(actions), expected.clip(-np.tanh(1), np.tanh(1))
    np.testing.assert_allclose(actions, expected, atol=2e-5)
