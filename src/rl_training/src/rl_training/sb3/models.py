"""From settings to a model."""

import math
from importlib.util import find_spec
from typing import Any

import torch
from stable_baselines3.common.utils import LinearSchedule
from stable_baselines3.common.vec_env import VecEnv

from rl_training.learners import LearnerSettings, OffPolicySettings, PPOSettings, SACSettings, TD3Settings
from rl_training.policy import Network
from rl_training.sb3.demonstrations import Demonstrations, Teacher
from rl_training.sb3.networks import ACTIVATIONS, export_network, import_network
from rl_training.sb3.ppo import PPO
from rl_training.sb3.sac import SAC
from rl_training.sb3.scaling import Scaled
from rl_training.sb3.td3 import TD3
from rl_training.sb3.vec_env import SB3VecEnv

DEMONSTRATION_CAPACITY = 200_000
CRITICS_ALONE = 0.1
"""Share of the steps for which a given actor is left as it is. Untrained critics would lead it astray."""
MANY_ENVS = 64
"""A step of so many takes long enough to be worth doing the updates meanwhile."""

Model = TD3 | PPO | SAC


def make_model(
    settings: LearnerSettings, env: VecEnv, teacher: Teacher | None = None, init: Network | None = None
) -> Model:
    """With `init`, the actor starts from that network's weights."""
    torch.set_num_threads(1)  # Small networks lose more to synchronisation than a second thread gains.
    if settings.normalize_observations or settings.reward_scale != 1:
        env = Scaled(env, settings.normalize_observations, settings.reward_scale)
    rate = settings.learning_rate
    activation = {"activation_fn": ACTIVATIONS[settings.activation]} if settings.activation else {}
    common: dict[str, Any] = {
        "learning_rate": LinearSchedule(rate, rate * (1 - settings.learning_rate_decay), end_fraction=1),
        "policy_kwargs": {"net_arch": list(settings.net_arch), **activation},
        "device": "cpu",
        **settings.model_dump(include={"gamma", "batch_size", "seed"}),
    }
    model = (_off_policy if isinstance(settings, OffPolicySettings) else _ppo)(settings, env, **common)
    model.bound_penalty, model.huber_delta = settings.bound_penalty, settings.huber_delta
    if init:
        import_network(model, init)
        held = math.ceil(CRITICS_ALONE * settings.steps)
        if isinstance(model, PPO):
            model.held_until = held
        else:
            model.start_from_actor(export_network(model), model.learning_starts + held)
    if settings.imitation:
        assert teacher is not None
        model.demonstrations = Demonstrations(env, teacher, settings.imitation, DEMONSTRATION_CAPACITY)
    return model


def _off_policy(settings: LearnerSettings, env: VecEnv, **common: Any) -> TD3 | SAC:
    assert isinstance(settings, TD3Settings | SACSettings)
    # Rounds fall between steps of all environments. Where that stretches one, it gets as many more updates.
    cycles = -(-settings.train_freq // env.num_envs)
    common |= {
        "train_freq": cycles,
        "gradient_steps": round(settings.gradient_steps * cycles * env.num_envs / settings.train_freq),
        "n_steps": settings.return_steps,
        **settings.model_dump(include={"buffer_size", "learning_starts", "tau"}),
    }
    model: TD3 | SAC
    if isinstance(settings, TD3Settings):
        own = settings.model_dump(include={"policy_delay", "target_policy_noise", "target_noise_clip"})
        model = _engine(settings.engine)("MlpPolicy", env, **own, **common)
        model.exploration = settings.action_noise
    else:
        target = "auto" if settings.target_entropy is None else settings.target_entropy
        model = SAC("MlpPolicy", env, ent_coef=f"auto_{settings.ent_coef_init}", target_entropy=target, **common)
        model.policy_delay = settings.policy_delay
    if isinstance(env, SB3VecEnv) and env.num_envs >= MANY_ENVS and cycles == 1:
        model.defer = env.during_next_step
    return model


def _engine(name: str) -> type[TD3]:
    if name == "torch":
        return TD3
    if not find_spec("sbx"):
        raise OSError("the engine sbx is an extra: pip install '.[sbx]' in the checkout")
    from rl_training.sb3.sbx_engine import SbxTD3

    return SbxTD3


def _ppo(settings: LearnerSettings, env: VecEnv, **common: Any) -> PPO:
    assert isinstance(settings, PPOSettings)
    # These checks are slow, and would report a diverged training as a tensor that breaks a constraint.
    torch.distributions.Distribution.set_default_validate_args(False)
    common["policy_kwargs"] |= {"log_std_init": settings.log_std_init, "optimizer_kwargs": {"eps": 1e-5}}
    own = settings.model_dump(include={"n_epochs", "gae_lambda", "clip_range", "ent_coef", "vf_coef", "max_grad_norm"})
    model = PPO("MlpPolicy", env, n_steps=-(-settings.n_steps // env.num_envs), **own, **common)
    model.warm_from = round(settings.warm_up * settings.steps)
    return model
