"""A trained policy together with the task that it was trained for."""

import logging
from pathlib import Path
from typing import Any

import gymnasium
import numpy as np
from gymnasium.vector import VectorEnv
from numpy.typing import ArrayLike, NDArray

from rl_training.policy import Network, read_policy
from rl_training.run import Run
from ur10_reach_env.envs.settings import TaskSettings
from ur10_reach_env.presets import make_preset
from ur10_reach_env.rewards import is_own
from ur10_reach_env.robots.ur10 import MOVING
from ur10_reach_env.tasks import TASKS

SHIPPED = Path(__file__).parents[1] / "policies"


class Policy:
    """A callable from an observation, or a batch of them, to the action."""

    def __init__(self, act: Network, settings: TaskSettings) -> None:
        self._act = act
        self.settings = settings

    def __call__(self, observation: ArrayLike) -> NDArray[np.float32]:
        return self._act(observation)

    def env_settings(self, **overrides: Any) -> dict[str, Any]:
        """The settings that it was trained on with `overrides`, unless these change what it sees or is for."""
        for key in ("task", "preset", "target_frame"):
            if key in overrides and overrides[key] != (own := getattr(self.settings, key)):
                raise ValueError(f"this policy was trained for the {key} '{own}', not '{overrides[key]}'")
        rate = self.settings.action_cycle_rate
        if (other := overrides.get("action_cycle_rate", rate)) != rate:
            logging.getLogger(__name__).warning("running at %s Hz a policy that was trained at %s Hz", other, rate)
        return dict(self.settings) | overrides | {"allow_exploration": True}  # A trained policy does not explore.

    def make_env(self, **overrides: Any) -> gymnasium.Env:
        return gymnasium.make(TASKS[self.settings.task].env_id, **self.env_settings(**overrides))

    def make_vec(self, num_envs: int, **overrides: Any) -> VectorEnv:
        return gymnasium.make_vec(TASKS[self.settings.task].env_id, num_envs, **self.env_settings(**overrides))


def load_policy(name_or_path: str | Path) -> Policy:
    """A shipped policy by its name, a run folder's policy, or a policy file."""
    shipped = {path.stem: path for path in SHIPPED.glob("*.npz")}
    path = shipped.get(name_or_path, Path(name_or_path)) if isinstance(name_or_path, str) else name_or_path
    if not path.exists():
        raise FileNotFoundError(
            f"'{path}' is no policy file, run folder or shipped policy ({', '.join(sorted(shipped))})"
        )
    network, about = read_policy(Run(path).policy if path.is_dir() else path)
    if not isinstance(about.get("task"), str) or about["task"] not in TASKS:
        raise ValueError(f"{path} is a policy for {about.get('task', 'another environment')}, not for a UR10 task")
    # Loading a file must not import code that it names.
    settings = TaskSettings.parse({key: value for key, value in about.items() if key != "reward" or not is_own(value)})
    if (network.inputs, network.outputs) != (len(make_preset(settings).low), MOVING):
        raise ValueError(f"{path} is damaged: its network does not fit the {settings.preset} preset")
    return Policy(network, settings)
