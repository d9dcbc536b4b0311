"""A user's own Stable-Baselines3 model as a policy file."""

import re
from collections.abc import Collection, Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

import gymnasium

from rl_training.policy import write_policy
from ur10_reach_env.envs.checks import checked_task
from ur10_reach_env.envs.policy import FIXED, describe
from ur10_reach_env.envs.settings import EnvSettings
from ur10_reach_env.tasks.registry import find_task

LIBRARIES = ("gymnasium", "stable_baselines3", "rl_training", "ur10_reach_env")
NORMALISING = {"VecNormalize", "NormalizeObservation"}
HARMLESS = {
    *("UR10Env", "UR10VectorEnv", "UR10GoalEnv", "SB3VecEnv", "DummyVecEnv", "SubprocVecEnv", "SyncVectorEnv"),
    *("OrderEnforcing", "PassiveEnvChecker", "VecCheckNan", "TimeLimit", "Autoreset", "FlattenObservation"),
    *("Monitor", "VecMonitor", "RecordEpisodeStatistics", "DictInfoToList"),
    *("RecordVideo", "VecVideoRecorder", "RenderCollection", "HumanRendering"),
    *("ClipReward", "NormalizeReward", "TransformReward"),
}
"""The classes of these libraries that change neither what a policy sees, nor what it does, nor how often."""
LOAD_THEM = "give env those of the training, as with VecNormalize.load(path, env)"


def save_policy(
    model: Any, env: Any, path: str | Path, *, normalized: bool | None = None, harmless: Collection[type] = ()
) -> None:
    """Writes a Stable-Baselines3 TD3, PPO or SAC model with an `MlpPolicy` as a policy file.

    `env` is the environment that it was trained on, single or vector. It gives the file its task and cell, and the
    statistics of a `VecNormalize` or a `NormalizeObservation`. The file holds the deterministic policy.

    A loaded model does not say whether its observations were normalised. Unless `env` has the statistics of its whole
    training, `normalized` must say so. `harmless` names wrappers that leave observations, actions and timing alone.
    """
    from stable_baselines3.common.base_class import BaseAlgorithm

    from rl_training.sb3.networks import network_of, scaling_of

    if not isinstance(model, BaseAlgorithm):
        raise ValueError(f"model must be a Stable-Baselines3 TD3, PPO or SAC, not a {type(model).__name__}")
    settings, normalisation = _settings(env), _normalisation(env, harmless)
    network = network_of(model)
    # Only `learn` gives a model its logger. Without one, its environment may be any that `load` was given.
    if (own := model.get_env()) is not None and (hasattr(model, "logger") or not model.num_timesteps):
        if not getattr(own.unwrapped, "closed", False):
            _check_alike(settings, _settings(own))
        normalisation = _normalisation(own, harmless)
    elif normalized is None:
        _check_statistics(normalisation, model.num_timesteps)
    if normalized not in (None, normalisation is not None):
        raise ValueError(f"normalized is {normalized}, but env has {'no' if normalized else 'a'} normalisation")
    if normalisation and normalisation.obs_rms.count < 1:
        raise ValueError(f"env's statistics have never seen an observation: {LOAD_THEM}")
    network = replace(network, scaling=scaling_of(normalisation, network.inputs))
    task, interface = checked_task(settings.kind, settings.task, settings.scene)
    if (network.inputs, network.outputs) != (len(interface.low), task.plant.actions):
        raise ValueError(
            f"the model turns {network.inputs} numbers into {network.outputs} actions, and the task {settings.name} "
            f"needs {len(interface.low)} into {task.plant.actions}"
        )
    training = {"algo": type(model).__name__.lower(), "steps": model.num_timesteps, "own_model": True}
    write_policy(Path(path), network, describe(settings, interface, training))


def _chains(env: Any) -> Iterator[list[Any]]:
    """For each copy of the environment, its layers from the outermost wrapper inward."""
    own = getattr(env, "__dict__", {})  # A wrapper's attributes may be those of what it wraps.
    inner = own.get("envs") or [own[name] for name in ("venv", "env") if name in own]
    if not inner:
        yield [env]
    for each in inner:
        yield from ([env, *chain] for chain in _chains(each))


def _settings(env: Any) -> EnvSettings:
    """As for a training: `mode="evaluation"` and its throws are no part of a policy. The first copy stands for all."""
    innermost = next(_chains(env))[-1]
    settings = getattr(innermost, "settings", None)
    if hasattr(innermost, "remotes"):  # A SubprocVecEnv.
        settings = innermost.has_attr("settings") and innermost.get_attr("settings", 0)[0]
    if not isinstance(settings, EnvSettings):
        raise ValueError(f"env must be one of ur10_reach_env's environments, not a {type(innermost).__name__}")
    known = EnvSettings.keys(find_task(settings.task.task))
    return EnvSettings.parse({key: value for key, value in settings.flat().items() if key in known})


def _check_alike(given: EnvSettings, trained: EnvSettings) -> None:
    ours, theirs = (settings.flat() | {"task": settings.name} for settings in (given, trained))
    for key in ("task", "observation", "action_cycle_rate", *FIXED):
        if ours[key] != theirs[key]:
            raise ValueError(f"the model was trained with the {key} {theirs[key]}, and env has {ours[key]}")


def _check_statistics(normalisation: Any, steps: int) -> None:
    if normalisation is None:
        raise ValueError(
            "a loaded model does not say whether it was trained on normalised observations, and env has no statistics: "
            f"{LOAD_THEM}, or pass normalized=False if there were none"
        )
    if (count := int(normalisation.obs_rms.count)) < steps:
        raise ValueError(
            f"env's statistics are of {count:,} observations, and the model was trained on {steps:,}: {LOAD_THEM}, or "
            "pass normalized=True if these are the ones"
        )


def _normalisation(env: Any, harmless: Collection[type]) -> Any:
    """The wrapper that normalises the observations, if any. No other may stand between the model and the task."""
    found = []
    for chain in _chains(env):
        found.append([layer for layer in chain if _is(layer, NORMALISING) and getattr(layer, "norm_obs", True)])
        others = [
            type(layer).__name__
            for layer in chain
            if not (_is(layer, HARMLESS | NORMALISING) or type(layer) in harmless or _changes_only_rewards(layer))
        ]
        if hasattr(chain[-1], "remotes") and not chain[-1].closed:  # Those in other processes print as <A<B<...>>>.
            names = re.findall(r"<(\w+)(?=<| instance)", " ".join(chain[-1].env_method("__str__")))
            others += [name for name in names if name not in HARMLESS | {kind.__name__ for kind in harmless}]
        if others:
            raise ValueError(
                f"a policy file cannot hold what {others[0]} does. If it leaves observations, actions and timing "
                f"alone, pass harmless=[{others[0]}]"
            )
    if max(map(len, found)) > 1:
        raise ValueError("a policy file holds one normalisation of the observation, and env has several")
    return found[0][0] if found[0] else None


def _is(layer: Any, names: set[str]) -> bool:
    """A subclass is not, as it may do more."""
    return type(layer).__name__ in names and type(layer).__module__.startswith(LIBRARIES)


def _changes_only_rewards(layer: Any) -> bool:
    return all(getattr(type(layer), name, None) is getattr(gymnasium.RewardWrapper, name) for name in ("step", "reset"))
