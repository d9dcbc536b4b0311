"""The Gymnasium environment and its native vector form.

Keyword arguments are the flat form of `EnvSettings`. `width` and `height` are those of a rendered picture, in pixels.
"""

import inspect
from dataclasses import replace
from typing import Any

import gymnasium
import numpy as np
from gymnasium.envs.registration import EnvSpec
from gymnasium.vector import AutoresetMode, VectorEnv
from gymnasium.vector.utils import batch_space
from numpy.typing import ArrayLike, NDArray

from ur10_reach_env.envs.episodes import Episodes, checked_action
from ur10_reach_env.envs.rendering import HEIGHT, RENDER_MODES, WIDTH, View
from ur10_reach_env.envs.settings import EnvSettings
from ur10_reach_env.robots.joints import Array
from ur10_reach_env.tasks.situation import Flags

Observation = NDArray[np.float32]
Info = dict[str, Any]


def _parse(values: dict[str, Any], limit: int | None) -> EnvSettings:
    """Gymnasium's `max_episode_steps` is our `max_steps`, and wins where both are given."""
    return EnvSettings.parse(values if limit in (None, -1) else values | {"max_steps": limit})


def _limit_given_to_make() -> int | None:
    """`gymnasium.make` keeps it for a wrapper, which can shorten an episode but neither lengthen nor judge it.

    It tells the environment nothing, so this reads the call's public parameter, or else the spec that is being made.
    """
    frame = inspect.currentframe()
    while frame and frame.f_code is not gymnasium.make.__code__:
        frame = frame.f_back
    if frame is None:
        return None
    spec = next(value for value in frame.f_locals.values() if isinstance(value, EnvSpec))
    return frame.f_locals["max_episode_steps"] or spec.max_episode_steps


class _ShowsItsLimit:
    """Makes `spec.max_episode_steps` the limit that is in force."""

    settings: EnvSettings
    _spec: EnvSpec | None = None

    @property
    def spec(self) -> EnvSpec | None:
        return self._spec

    @spec.setter
    def spec(self, spec: EnvSpec | None) -> None:
        self._spec = spec and replace(spec, max_episode_steps=self.settings.task.max_steps)


class UR10Env(_ShowsItsLimit, gymnasium.Env):
    """A batch of one."""

    metadata = {"render_modes": RENDER_MODES}  # noqa: RUF012

    def __init__(
        self, render_mode: str | None = None, width: int = WIDTH, height: int = HEIGHT, **settings: Any
    ) -> None:
        self.settings = _parse(settings, _limit_given_to_make())
        self.metadata = {**self.metadata, "render_fps": self.settings.task.action_cycle_rate}
        self.render_mode = render_mode
        self._view = View(render_mode, self.settings, width, height)
        self.episodes = Episodes(self.settings, 1)
        self.observation_space = self.episodes.observation_space
        self.action_space = self.episodes.action_space

    def reset(self, *, seed: int | None = None, options: Info | None = None) -> tuple[Observation, Info]:
        super().reset(seed=seed)
        self.episodes.draw_from(self.np_random)
        self.episodes.reset(np.arange(1), options)
        return self._result()

    def step(self, action: ArrayLike) -> tuple[Observation, float, bool, bool, Info]:
        reward, terminated, truncated = self.episodes.step(
            checked_action(action, self.episodes.action_space.shape)[None]
        )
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


class UR10VectorEnv(_ShowsItsLimit, VectorEnv):
    """All arms in one step. It takes each of Gymnasium's autoreset modes, and its `reset_mask` option."""

    metadata = {"render_modes": RENDER_MODES, "autoreset_mode": AutoresetMode.NEXT_STEP}  # noqa: RUF012

    def __init__(
        self,
        num_envs: int = 1,
        render_mode: str | None = None,
        autoreset_mode: AutoresetMode | str = AutoresetMode.NEXT_STEP,
        max_episode_steps: int | None = None,
        width: int = WIDTH,
        height: int = HEIGHT,
        **settings: Any,
    ) -> None:
        self.settings = _parse(settings, max_episode_steps)
        self._autoreset = AutoresetMode(autoreset_mode)
        rate = self.settings.task.action_cycle_rate
        self.metadata = {**self.metadata, "render_fps": rate, "autoreset_mode": self._autoreset}
        self.num_envs, self.render_mode = num_envs, render_mode
        self._view = View(render_mode, self.settings, width, height)
        self.episodes = Episodes(self.settings, num_envs)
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
        reward, terminated, truncated = self.episodes.step(
            checked_action(actions, (self.num_envs, self.episodes.task.joints))
        )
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
