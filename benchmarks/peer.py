"""One of our trainings, done by stock Stable-Baselines3 or by SBX. `benchmarks.peers` runs it in the peers' venv.

The peer gets our vector environment with our training episodes, and each of our settings that it has a parameter for.
It spends no time on evaluations or checkpoints, and saves its actor as often as our training does at its start.
"""

from pathlib import Path
from typing import Any

import numpy as np
import stable_baselines3
import tyro
from stable_baselines3.common.callbacks import BaseCallback
from stable_baselines3.common.noise import NormalActionNoise, VectorizedActionNoise
from stable_baselines3.common.utils import LinearSchedule

from rl_training.learners import LearnerSettings, PPOSettings, TD3Settings
from rl_training.policy import Network, write_policy
from rl_training.run import Run
from rl_training.sb3 import SB3VecEnv
from rl_training.sb3.networks import ACTIVATIONS, export_network
from rl_training.sb3.training import EARLY, GROWTH
from ur10_reach_env.envs.environments import UR10VectorEnv
from ur10_reach_env.envs.policy import describe
from ur10_reach_env.training.recipes import Recipe


class Noise(VectorizedActionNoise):
    """The stock class draws for one arm at a time, which would cost the peer a tenth of its time."""

    def __init__(self, deviation: float, shape: tuple[int, int]) -> None:
        super().__init__(NormalActionNoise(np.zeros(shape), np.full(shape, deviation)), 1)

    def __call__(self) -> np.ndarray:
        return self.base_noise()

    def reset(self, indices: Any = None) -> None:
        """It has no state."""


def keywords(ours: LearnerSettings, joints: int, activation: Any) -> dict[str, Any]:
    """Both libraries take these. Neither has our `bound_penalty`."""
    rate = LinearSchedule(ours.learning_rate, ours.learning_rate * (1 - ours.learning_rate_decay), end_fraction=1)
    layers = {"net_arch": list(ours.net_arch), "activation_fn": activation}
    common = {"learning_rate": rate, "gamma": ours.gamma, "batch_size": ours.batch_size, "seed": ours.seed}
    if isinstance(ours, PPOSettings):
        names = {"n_epochs", "gae_lambda", "clip_range", "ent_coef", "vf_coef", "max_grad_norm"}
        layers |= {"log_std_init": ours.log_std_init, "ortho_init": True}
        own = {"n_steps": ours.n_steps // ours.num_envs}
    else:
        assert isinstance(ours, TD3Settings)
        names = {"buffer_size", "learning_starts", "gradient_steps", "tau", "policy_delay"}
        names |= {"target_policy_noise", "target_noise_clip"}
        own = {"train_freq": ours.train_freq // ours.num_envs, "n_steps": ours.return_steps}
        common["action_noise"] = Noise(ours.action_noise, (ours.num_envs, joints))
    return common | ours.model_dump(include=names) | own | {"policy_kwargs": layers}


def make_model(library: str, recipe: Recipe, arms: UR10VectorEnv) -> Any:
    env, joints = SB3VecEnv(arms), arms.episodes.task.plant.actions
    ours, name = recipe.learner, recipe.procedure.algo.upper()
    if library == "sb3":
        activation = ACTIVATIONS[ours.activation or "relu"]
        return getattr(stable_baselines3, name)("MlpPolicy", env, **keywords(ours, joints, activation))
    import flax.linen
    import sbx

    given = keywords(ours, joints, getattr(flax.linen, ours.activation or "relu"))
    if isinstance(ours, TD3Settings):  # SBX moves the target networks in every update, and not only with the actor.
        given["tau"] = 1 - (1 - ours.tau) ** (1 / ours.policy_delay)
    return getattr(sbx, name)("MlpPolicy", env, **given)


def sbx_network(model: Any, ours: LearnerSettings) -> Network:
    dense = [each for name, each in sorted(model.policy.actor_state.params["params"].items()) if name != "log_std"]
    layers = [(np.asarray(each["kernel"]), np.asarray(each["bias"])) for each in dense]
    return Network(layers, ours.activation or "relu", "clip" if isinstance(ours, PPOSettings) else "tanh")


def main(library: str, task: str, /, seed: int, out: Path) -> None:
    recipe, run = Recipe.resolve({"task": task, "seed": seed}), Run(out)
    ours = recipe.learner
    env = UR10VectorEnv(ours.num_envs, autoreset_mode="Disabled", **recipe.training_env().flat())
    model = make_model(library, recipe, env)
    about = describe(recipe.env, env.episodes.interface, {})

    class Saving(BaseCallback):
        saved = 0

        def _on_step(self) -> bool:
            return True

        def _on_rollout_start(self) -> None:
            if model.num_timesteps >= max(EARLY[0] * ours.steps, GROWTH * self.saved):
                network = export_network(model) if library == "sb3" else sbx_network(model, ours)
                write_policy(run.snapshot(model.num_timesteps), network, about)
                self.saved = model.num_timesteps

    model.learn(ours.steps, Saving(), log_interval=None)


if __name__ == "__main__":
    tyro.cli(main)
