"""A native Gymnasium vector environment in the form that Stable-Baselines3 takes."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import cached_property
from typing import Any

import numpy as np
from gymnasium import spaces
from gymnasium.vector import AutoresetMode, VectorEnv, VectorWrapper
from stable_baselines3.common.monitor import Monitor
from stable_baselines3.common.vec_env import VecEnv
from stable_baselines3.common.vec_env.base_vec_env import VecEnvIndices, VecEnvStepReturn

from rl_training.sb3 import threads


class SB3VecEnv(VecEnv):
    """An environment's `info` is empty until its episode ends. It then has `episode` too, as under a Monitor.

    The environments are parts of one object. So they share a seed, their attributes and their methods.
    """

    def __init__(self, env: VectorEnv) -> None:
        if env.metadata["autoreset_mode"] != AutoresetMode.DISABLED:
            raise ValueError("make the vector environment with autoreset_mode='Disabled'; this class does the resets")
        if isinstance(env.single_observation_space, spaces.Dict | spaces.Tuple):
            raise ValueError(
                "this class takes observations that are one array; Stable-Baselines3's make_vec_env takes any"
            )
        self.env = env
        self._work: Callable[[], object] | None = None
        self._returns, self._lengths = np.zeros(env.num_envs), np.zeros(env.num_envs, dtype=int)
        super().__init__(env.num_envs, env.single_observation_space, env.single_action_space)

    def set_options(self, options: list[dict] | dict | None = None) -> None:
        if not isinstance(options, dict | None) and len(options) != self.num_envs:
            raise ValueError(f"give one dict of options, or a list of {self.num_envs}, not of {len(options)}")
        super().set_options(options)

    def reset(self) -> np.ndarray:
        shared = all(options is self._options[0] for options in self._options)
        observation, info = self.env.reset(seed=self._seeds[0], options=self._options[0] or None if shared else None)
        self.reset_infos = [_part(info, index) for index in range(self.num_envs)]
        for index, options in enumerate(self._options):
            if options and not shared:
                observation = self._reset_some(np.arange(self.num_envs) == index, options)
        self._returns[:] = self._lengths[:] = 0
        self._reset_seeds()
        self._reset_options()
        return observation

    def _reset_some(self, mask: np.ndarray, options: dict[str, Any]) -> np.ndarray:
        observation, info = self.env.reset(options=options | {"reset_mask": mask})
        for index in np.flatnonzero(mask):
            self.reset_infos[index] = _part(info, index)
        return observation

    def step_async(self, actions: np.ndarray) -> None:
        self._actions = actions

    def during_next_step(self, work: Callable[[], object]) -> None:
        """It is done on a second thread, if there may be one, and must leave the environment alone."""
        self._work = work

    @cached_property
    def _worker(self) -> ThreadPoolExecutor:
        return ThreadPoolExecutor(1)

    def step_wait(self) -> VecEnvStepReturn:
        work, self._work = self._work, None
        if work and threads.THREADS > 1:
            done = self._worker.submit(work)
            try:
                return self._step()
            finally:
                done.result()
        if work:
            work()
        return self._step()

    def _step(self) -> VecEnvStepReturn:
        observation, reward, terminated, truncated, info = self.env.step(self._actions)
        ended = terminated | truncated
        self._returns += reward
        self._lengths += 1
        infos: list[dict[str, Any]] = [{} for _ in range(self.num_envs)]
        if ended.any():
            for index in np.flatnonzero(ended):
                infos[index] = _part(info, index)
                infos[index]["terminal_observation"] = observation[index].copy()
                infos[index]["TimeLimit.truncated"] = not terminated[index]
                infos[index]["episode"] = {"r": self._returns[index], "l": self._lengths[index]}
            self._returns[ended] = self._lengths[ended] = 0
            observation = self._reset_some(ended, {})
        return observation, reward.astype(np.float32), ended, infos

    def close(self) -> None:
        self.env.close()

    def get_images(self) -> Any:
        return self.env.render() or [None] * self.num_envs

    def get_attr(self, attr_name: str, indices: VecEnvIndices = None) -> list[Any]:
        owner = self if attr_name in ("observation_space", "action_space") else self.env  # Its own are of the batch.
        return [getattr(owner, attr_name) for _ in self._get_indices(indices)]

    def set_attr(self, attr_name: str, value: Any, indices: VecEnvIndices = None) -> None:
        self._refuse_some("set_attr", indices)
        if not hasattr(self.env, attr_name):
            raise AttributeError(f"the environment has no attribute '{attr_name}': give its settings to make_vec")
        setattr(self.env, attr_name, value)

    def env_method(self, method_name: str, *args: Any, indices: VecEnvIndices = None, **kwargs: Any) -> list[Any]:
        if method_name in ("reset", "step"):
            raise ValueError(
                f"call {method_name}() itself, not through env_method; set_options gives reset its options"
            )
        if method_name == "render":
            images = self.get_images()
            return [images[index] for index in self._get_indices(indices)]
        self._refuse_some("env_method", indices)
        return [getattr(self.env, method_name)(*args, **kwargs)] * self.num_envs

    def env_is_wrapped(self, wrapper_class: type, indices: VecEnvIndices = None) -> list[bool]:
        """It counts as a Monitor, so that `evaluate_policy` takes its returns and not those of a `VecNormalize`."""
        env, wrapped = self.env, wrapper_class is Monitor
        while isinstance(env, VectorWrapper):
            env, wrapped = env.env, wrapped or isinstance(env, wrapper_class)
        return [wrapped for _ in self._get_indices(indices)]

    def _refuse_some(self, call: str, indices: VecEnvIndices) -> None:
        if sorted(self._get_indices(indices)) != list(range(self.num_envs)):
            raise ValueError(f"{call} acts on all {self.num_envs} environments, which are one object: give no indices")


def _part(info: dict[str, Any], index: int | np.integer) -> dict[str, Any]:
    """One environment's. Under `_KEY`, Gymnasium says which environments have a `KEY`."""
    return {
        key: _part(value, index) if isinstance(value, dict) else value[index]
        for key, value in info.items()
        if not key.startswith("_") and (f"_{key}" not in info or info[f"_{key}"][index])
    }
