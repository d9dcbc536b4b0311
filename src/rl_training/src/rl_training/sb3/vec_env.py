"""A native Gymnasium vector environment in the form that Stable-Baselines3 takes."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import cached_property
from typing import Any

import numpy as np
from gymnasium.vector import AutoresetMode, VectorEnv
from stable_baselines3.common.vec_env import VecEnv
from stable_baselines3.common.vec_env.base_vec_env import VecEnvIndices, VecEnvStepReturn

from rl_training.sb3 import products


class SB3VecEnv(VecEnv):
    """An environment's `info` is empty until its episode ends. It then has `episode` too, as under a Monitor."""

    def __init__(self, env: VectorEnv) -> None:
        if env.metadata["autoreset_mode"] != AutoresetMode.DISABLED:
            raise ValueError("make the vector environment with autoreset_mode='Disabled'; this class does the resets")
        self.env = env
        self._work: Callable[[], object] | None = None
        self._returns, self._lengths = np.zeros(env.num_envs), np.zeros(env.num_envs, dtype=int)
        super().__init__(env.num_envs, env.single_observation_space, env.single_action_space)

    def reset(self) -> np.ndarray:
        observation, _ = self.env.reset(seed=self._seeds[0], options=self._options[0] or None)
        self._returns[:] = self._lengths[:] = 0
        self._reset_seeds()
        self._reset_options()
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
        if work and products.THREADS > 1:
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
                infos[index] = {key: value[index] for key, value in info.items() if not key.startswith("_")}
                infos[index]["terminal_observation"] = observation[index].copy()
                infos[index]["TimeLimit.truncated"] = not terminated[index]
                infos[index]["episode"] = {"r": self._returns[index], "l": self._lengths[index]}
            self._returns[ended] = self._lengths[ended] = 0
            observation, _ = self.env.reset(options={"reset_mask": ended})
        return observation, reward.astype(np.float32), ended, infos

    def close(self) -> None:
        self.env.close()

    def get_images(self) -> Any:
        return self.env.render()

    def get_attr(self, attr_name: str, indices: VecEnvIndices = None) -> list[Any]:
        return [getattr(self.env, attr_name) for _ in self._get_indices(indices)]

    def set_attr(self, attr_name: str, value: Any, indices: VecEnvIndices = None) -> None:
        setattr(self.env, attr_name, value)

    def env_method(self, method_name: str, *args: Any, indices: VecEnvIndices = None, **kwargs: Any) -> list[Any]:
        result = getattr(self.env, method_name)(*args, **kwargs)
        return [result for _ in self._get_indices(indices)]

    def env_is_wrapped(self, wrapper_class: type, indices: VecEnvIndices = None) -> list[bool]:
        return [False for _ in self._get_indices(indices)]
