"""The Gymnasium environment and its native vector form.

Keyword arguments are the flat form of `EnvSettings`. `width` and `height` are those of a rendered picture, in pixels.
"""

import warnings
from dataclasses import fields
from typing import Any, Self

import gymnasium
import numpy as np
from gymnasium.envs.registration import EnvSpec
from gymnasium.vector import AutoresetMode, VectorEnv
from gymnasium.vector.utils import batch_space
from numpy.typing import ArrayLike

from ur10_reach_env.envs.episodes import Episodes, checked_action
from ur10_reach_env.envs.rendering import HEIGHT, RENDER_MODES, WIDTH, View
from ur10_reach_env.envs.settings import EnvSettings
from ur10_reach_env.mdp.interface import Observation
from ur10_reach_env.mdp.situation import Flags
from ur10_reach_env.robots.joints import Array

Info = dict[str, Any]


class _Spec(EnvSpec):
    """A `TimeLimit` writes its limit into a copy of this, although it cannot make an episode longer."""

    @classmethod
    def of(cls, spec: EnvSpec, limit: int) -> Self:
        given: dict[str, Any] = {field.name: getattr(spec, field.name) for field in fields(spec) if field.init}
        given["max_episode_steps"] = limit
        return cls(**given)

    def __setattr__(self, name: str, value: Any) -> None:
        if name == "max_episode_steps" and value and value > (limit := vars(self).get(name) or value):
            warnings.warn(f"episodes end after {limit} steps, not {value}: give max_steps={value}", stacklevel=2)
            value = limit
        super().__setattr__(name, value)


class _Environment:
    """Its `settings` are those in force, and so is its `spec.max_episode_steps`."""

    episodes: Episodes
    _spec: EnvSpec | None = None

    @property
    def settings(self) -> EnvSettings:
        return self.episodes.settings

    @property
    def spec(self) -> EnvSpec | None:
        return self._spec

    @spec.setter
    def spec(self, spec: EnvSpec | None) -> None:
        self._spec = spec and _Spec.of(spec, self.settings.task.max_steps)


def _of_the_one(info: Info) -> Info:
    return {
        key: _of_the_one(value) if isinstance(value, dict) else value[0] if value.ndim > 1 else value.item()
        for key, value in info.items()
    }


def _with_masks(info: Info, valid: Flags) -> Info:
    """Under `_KEY`, Gymnasium says which environments have a `KEY`."""
    nested = {key: _with_masks(value, valid) for key, value in info.items() if isinstance(value, dict)}
    return info | nested | {f"_{key}": valid for key in info}


class UR10Env(_Environment, gymnasium.Env):
    """A batch of one."""

    metadata = {"render_modes": RENDER_MODES}  # noqa: RUF012

    def __init__(
        self, render_mode: str | None = None, width: int = WIDTH, height: int = HEIGHT, **settings: Any
    ) -> None:
        if "frameskip" in settings:  # TorchRL offers it to every environment, and goes on without it after these words.
            raise TypeError("got an unexpected keyword argument 'frameskip': for longer steps, lower action_cycle_rate")
        if "autoreset_mode" in settings:
            raise ValueError(
                "autoreset_mode is no setting of a single environment: where make_vec makes copies of one, give it "
                "vector_kwargs={'autoreset_mode': ...}"
            )
        parsed = EnvSettings.parse(settings)
        self.metadata = {**self.metadata, "render_fps": parsed.task.action_cycle_rate}
        self.render_mode = render_mode
        self._view = View(render_mode, parsed, width, height)
        self.episodes = Episodes(parsed, 1)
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
        info["is_success"] = self.episodes.at_goal.item()  # A TimeLimit may end the episode here, and does not say so.
        return observation, reward.item(), terminated.item(), truncated.item(), info

    def _result(self) -> tuple[Observation, Info]:
        self._view.update(self.episodes)
        return self.episodes.observe()[0], _of_the_one(self.episodes.info())

    def render(self) -> Any:
        return self._view.frame(self.episodes, 0) if self.render_mode == "rgb_array" else None

    def close(self) -> None:
        self._view.close()
        self.episodes.arm.close()


class UR10VectorEnv(_Environment, VectorEnv):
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
        limit = {} if max_episode_steps in (None, -1) else {"max_steps": max_episode_steps}
        parsed = EnvSettings.parse(settings | limit)
        self.autoreset_mode = AutoresetMode(autoreset_mode)
        rate = parsed.task.action_cycle_rate
        self.metadata = {**self.metadata, "render_fps": rate, "autoreset_mode": self.autoreset_mode}
        self.num_envs, self.render_mode = num_envs, render_mode
        self._view = View(render_mode, parsed, width, height)
        self.episodes = Episodes(parsed, num_envs)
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
            checked_action(actions, (self.num_envs, self.episodes.task.plant.actions))
        )
        final = {}
        if self.autoreset_mode == AutoresetMode.NEXT_STEP:
            if self._ended.any():
                self.episodes.reset(np.flatnonzero(self._ended))
                reward[self._ended] = terminated[self._ended] = truncated[self._ended] = 0
            self._ended = terminated | truncated
        elif self.autoreset_mode == AutoresetMode.SAME_STEP and (ended := terminated | truncated).any():
            observation, info = self._result(ended)
            final = {"final_obs": observation, "_final_obs": ended, "final_info": info, "_final_info": ended}
            self.episodes.reset(np.flatnonzero(ended))
        observation, info = self._result()
        return observation, reward, terminated, truncated, info | final

    def _result(self, mask: Flags | None = None) -> tuple[Observation, Info]:
        self._view.update(self.episodes)
        valid = np.ones(self.num_envs, dtype=bool) if mask is None else mask
        return self.episodes.observe(), _with_masks(self.episodes.info(), valid)

    def render(self) -> Any:
        if self.render_mode == "rgb_array":
            return tuple(self._view.frame(self.episodes, arm) for arm in range(self.num_envs))
        return None

    def close_extras(self, **kwargs: Any) -> None:
        if hasattr(self, "episodes"):  # Before 1.3, Gymnasium also closes one whose settings were refused.
            self._view.close()
            self.episodes.arm.close()
