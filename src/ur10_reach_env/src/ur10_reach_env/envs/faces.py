"""The Gymnasium environment and its native vector form.

Keyword arguments are `EnvSettings`. With `mode="evaluation"` the catch task throws balls, and they are `CatchSettings`.
"""

from typing import Any

import gymnasium
import numpy as np
from gymnasium.vector import AutoresetMode, VectorEnv
from gymnasium.vector.utils import batch_space
from numpy.typing import ArrayLike, NDArray

from rl_base.settings import unknown
from ur10_reach_env.catching.episodes import CatchEpisodes
from ur10_reach_env.catching.settings import BallSettings, CatchSettings
from ur10_reach_env.envs.episodes import Episodes, Flags, checked_action
from ur10_reach_env.envs.rendering import RENDER_MODES, View
from ur10_reach_env.envs.settings import EnvSettings
from ur10_reach_env.robots.ur10 import MOVING, Array

Observation = NDArray[np.float32]
Info = dict[str, Any]
MODES = ("train", "evaluation")


def _parse(mode: str, settings: dict[str, Any]) -> EnvSettings:
    if mode not in MODES:
        raise unknown("mode", mode, MODES)
    if mode == "evaluation":
        return CatchSettings.parse(settings)
    for name in settings.keys() & BallSettings.model_fields.keys():
        raise ValueError(f"{name} needs mode='evaluation' of the task 'catch'")
    return EnvSettings.parse(settings)


def _episodes(settings: EnvSettings, count: int) -> Episodes:
    return CatchEpisodes(settings, count) if isinstance(settings, CatchSettings) else Episodes(settings, count)


class UR10Env(gymnasium.Env):
    """A batch of one."""

    metadata = {"render_modes": RENDER_MODES}  # noqa: RUF012

    def __init__(self, render_mode: str | None = None, mode: str = "train", **settings: Any) -> None:
        self.settings = _parse(mode, settings)
        self.metadata = {**self.metadata, "render_fps": self.settings.action_cycle_rate}
        self.render_mode = render_mode
        self._view = View(render_mode, self.settings)
        self.episodes = _episodes(self.settings, 1)
        self.observation_space = self.episodes.observation_space
        self.action_space = self.episodes.action_space

    def reset(self, *, seed: int | None = None, options: Info | None = None) -> tuple[Observation, Info]:
        super().reset(seed=seed)
        self.episodes.draw_from(self.np_random)
        self.episodes.reset(np.arange(1), options)
        return self._result()

    def step(self, action: ArrayLike) -> tuple[Observation, float, bool, bool, Info]:
        reward, terminated, truncated = self.episodes.step(checked_action(action, (MOVING,))[None])
        observation, info = self._result()
        return observation, reward.item(), terminated.item(), truncated.item(), info

    def _result(self) -> tuple[Observation, Info]:
        self._view.update(self.episodes)
        info = {key: value[0] if value.ndim > 1 else value.item() for key, value in self.episodes.info().items()}
        return self.episodes.observe()[0], info

    def render(self) -> Any:
        return self._view.frame(self.episodes, 0) if self.render_mode == "rgb_array" else None

    def close(self) -> None:
        self._view.close()
        self.episodes.arm.close()


class UR10VectorEnv(VectorEnv):
    """All arms in one step. It takes each of Gymnasium's autoreset modes, and its `reset_mask` option."""

    metadata = {"render_modes": RENDER_MODES, "autoreset_mode": AutoresetMode.NEXT_STEP}  # noqa: RUF012

    def __init__(
        self,
        num_envs: int = 1,
        render_mode: str | None = None,
        autoreset_mode: AutoresetMode | str = AutoresetMode.NEXT_STEP,
        mode: str = "train",
        **settings: Any,
    ) -> None:
        self.settings = _parse(mode, settings)
        self._autoreset = AutoresetMode(autoreset_mode)
        rate = self.settings.action_cycle_rate
        self.metadata = {**self.metadata, "render_fps": rate, "autoreset_mode": self._autoreset}
        self.num_envs, self.render_mode = num_envs, render_mode
        self._view = View(render_mode, self.settings)
        self.episodes = _episodes(self.settings, num_envs)
        self.single_observation_space = self.episodes.observation_space
        self.single_action_space = self.episodes.action_space
        self.observation_space = batch_space(self.single_observation_space, num_envs)
        self.action_space = batch_space(self.single_action_space, num_envs)
        self._ended = np.zeros(num_envs, dtype=bool)

    def reset(self, *, seed: int | None = None, options: Info | None = None) -> tuple[Observation, Info]:
        super().reset(seed=seed)
        options = dict(options or {})
        ids = np.flatnonzero(options.pop("reset_mask", np.ones(self.num_envs)))
        self.episodes.draw_from(self.np_random)
        self.episodes.reset(ids, options)
        self._ended[ids] = False
        return self._result()

    def step(self, actions: ArrayLike) -> tuple[Observation, Array, Flags, Flags, Info]:
        reward, terminated, truncated = self.episodes.step(checked_action(actions, (self.num_envs, MOVING)))
        final = {}
        if self._autoreset == AutoresetMode.NEXT_STEP:
            if self._ended.any():
                self.episodes.reset(np.flatnonzero(self._ended))
                reward[self._ended] = terminated[self._ended] = truncated[self._ended] = 0
            self._ended = terminated | truncated
        elif self._autoreset == AutoresetMode.SAME_STEP and (ended := terminated | truncated).any():
            observation, info = self._result(ended)
            final = {"final_obs": observation, "_final_obs": ended, "final_info": info, "_final_info": ended}
            self.episodes.reset(np.flatnonzero(ended))
        observation, info = self._result()
        return observation, reward, terminated, truncated, info | final

    def _result(self, mask: Flags | None = None) -> tuple[Observation, Info]:
        self._view.update(self.episodes)
        info = self.episodes.info()
        valid = np.ones(self.num_envs, dtype=bool) if mask is None else mask
        return self.episodes.observe(), info | {f"_{key}": valid for key in info}

    def render(self) -> Any:
        if self.render_mode == "rgb_array":
            return tuple(self._view.frame(self.episodes, arm) for arm in range(self.num_envs))
        return None

    def close_extras(self, **kwargs: Any) -> None:
        self._view.close()
        self.episodes.arm.close()
