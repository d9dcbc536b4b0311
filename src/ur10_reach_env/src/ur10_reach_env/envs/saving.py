"""A user's own Stable-Baselines3 model as a policy file."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import gymnasium
from gymnasium import vector, wrappers

from rl_training.policy import write_policy
from ur10_reach_env.envs.policy import describe
from ur10_reach_env.envs.settings import EnvSettings
from ur10_reach_env.tasks.checks import checked_task
from ur10_reach_env.tasks.registry import find_task


def save_policy(model: Any, env: Any, path: str | Path) -> None:
    """Writes a Stable-Baselines3 TD3, PPO or SAC model with an `MlpPolicy` as a policy file.

    `env` is the environment that it was trained on: single or vector, wrapped or not. It gives the file its task and
    cell, and the statistics of a `VecNormalize` or a `NormalizeObservation`. The file holds the deterministic policy.
    """
    from stable_baselines3.common.base_class import BaseAlgorithm

    from rl_training.sb3.networks import network_of

    if not isinstance(model, BaseAlgorithm):
        raise ValueError(f"model must be a Stable-Baselines3 TD3, PPO or SAC, not a {type(model).__name__}")
    layers = list(_layers(env))
    settings = _settings(layers[-1])
    network = network_of(model, _normalisation(layers))
    task, interface = checked_task(settings.kind, settings.task, settings.scene)
    if (network.inputs, network.outputs) != (len(interface.low), task.joints):
        raise ValueError(
            f"the model turns {network.inputs} numbers into {network.outputs} actions, and the task {settings.name} "
            f"needs {len(interface.low)} into {task.joints}"
        )
    training = {"algo": type(model).__name__.lower(), "steps": model.num_timesteps, "own_model": True}
    write_policy(Path(path), network, describe(settings, interface, training))


def _layers(env: Any) -> Iterator[Any]:
    """From the outermost wrapper inward. Of several copies of an environment, the first stands for all."""
    yield env
    own = getattr(env, "__dict__", {})  # A wrapper's attributes may be those of what it wraps.
    if (inner := own["envs"][0] if "envs" in own else own.get("venv", own.get("env"))) is not None:
        yield from _layers(inner)


def _settings(innermost: Any) -> EnvSettings:
    """As for a training: `mode="evaluation"` and its throws are no part of a policy."""
    settings = getattr(innermost, "settings", None)
    if hasattr(innermost, "remotes"):  # A SubprocVecEnv.
        if any(any(innermost.env_is_wrapped(kind)) for kind in (gymnasium.ObservationWrapper, gymnasium.ActionWrapper)):
            raise ValueError("a policy file cannot hold a wrapper of observations or actions in a SubprocVecEnv")
        settings = innermost.has_attr("settings") and innermost.get_attr("settings", 0)[0]
    if not isinstance(settings, EnvSettings):
        raise ValueError(f"env must be one of ur10_reach_env's environments, not a {type(innermost).__name__}")
    known = EnvSettings.keys(find_task(settings.task.task))
    return EnvSettings.parse({key: value for key, value in settings.flat().items() if key in known})


def _normalisation(layers: list[Any]) -> Any:
    from stable_baselines3.common.vec_env import VecNormalize

    normalising = VecNormalize, wrappers.NormalizeObservation, wrappers.vector.NormalizeObservation
    changing = gymnasium.ObservationWrapper, gymnasium.ActionWrapper
    changing += vector.VectorObservationWrapper, vector.VectorActionWrapper  # type: ignore[assignment]
    for layer in layers:
        if isinstance(layer, changing) and not isinstance(layer, (*normalising, wrappers.FlattenObservation)):
            raise ValueError(f"a policy file cannot hold what {type(layer).__name__} does to observations or actions")
    found = [layer for layer in layers if isinstance(layer, normalising) and getattr(layer, "norm_obs", True)]
    if len(found) > 1:
        raise ValueError("a policy file holds one normalisation of the observation, and env has several")
    return found[0] if found else None
