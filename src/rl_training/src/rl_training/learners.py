"""The settings of a training and of its algorithm, under Stable-Baselines3's names where it has them."""

from itertools import pairwise
from typing import Annotated, Literal, Self

from pydantic import Field, field_validator, model_validator

from rl_base.settings import Settings

Algo = Literal["td3", "ppo", "sac"]
MAX_WEIGHTS = 60_000_000
"""Between the hidden layers. With the first and the last, they fit in a policy file."""


class LearnerSettings(Settings):
    seed: int = Field(0, ge=0, lt=2**31)
    """Of the networks, the exploration and the training episodes."""
    steps: int = Field(1_000_000, ge=1, le=10**10)
    """Environment steps to train for, summed over all environments."""
    num_envs: int = Field(1, ge=1, le=16_384)
    """Environments that run side by side."""
    evaluations: int = Field(20, ge=1, le=10_000)
    """How often the policy is evaluated and saved in the course of the training."""
    eval_episodes: int = Field(200, ge=1, le=100_000)
    """Episodes in each of these evaluations. That of the untrained policy may have fewer."""
    checkpoint_seconds: float = Field(30, ge=0)
    """Time between checkpoints."""
    learning_rate: float = Field(3e-4, gt=0, le=1)
    """Adam's step size at the start."""
    learning_rate_decay: float = Field(0, ge=0, le=1)
    """Share of the learning rate that is gone at the end, linearly."""
    gamma: float = Field(0.99, ge=0, le=1)
    """The discount."""
    batch_size: int = Field(256, ge=2, le=1_000_000)
    """Samples in one update."""
    net_arch: tuple[Annotated[int, Field(ge=1, le=4096)], ...] = Field((256, 256), min_length=1, max_length=8)
    """Widths of the hidden layers."""
    activation: Literal["relu", "leaky_relu", "elu", "gelu", "silu", "mish", "softplus", "sigmoid", "tanh"] | None = (
        None
    )
    """Between the layers. By default Stable-Baselines3's: tanh for PPO, and relu for the others."""
    normalize_observations: bool = False
    """Learn from observations of mean 0 and deviation 1. The policy and the saved model still take raw ones."""
    reward_scale: float = Field(1, gt=0)
    """What the learner multiplies each reward by. Reported returns are not scaled."""
    huber_delta: float | None = Field(None, gt=0)
    """A critic's error, in scaled reward, beyond which its loss grows linearly. By default it is squared throughout."""
    bound_penalty: float = Field(0, ge=0)
    """TD3, PPO: weight of the penalty on an actor that drifts far past the actions' bounds, and would stop learning."""
    imitation: float = Field(0, ge=0)
    """Weight of the pull toward a teacher's actions. At 0 no teacher runs."""
    warm_up: float = Field(0, ge=0, le=1)
    """Share of the steps over which the episodes' starts spread out, and PPO's rollouts and batches are smaller."""

    def warmth(self, steps: int) -> float:
        """How far the warm-up has come after so many steps, from 0 to 1. It begins slowly."""
        return min(steps / (self.warm_up * self.steps), 1) ** 2 if self.warm_up else 1

    @field_validator("net_arch")
    @classmethod
    def _fits_a_policy_file(cls, widths: tuple[int, ...]) -> tuple[int, ...]:
        if (weights := sum(a * b for a, b in pairwise(widths))) > MAX_WEIGHTS:
            raise ValueError(f"has {weights:,} weights, and a policy file holds {MAX_WEIGHTS:,} at most")
        return widths

    @model_validator(mode="after")
    def _imitates_raw_observations(self) -> Self:
        if self.normalize_observations and self.imitation:
            raise ValueError("imitation does not go with normalize_observations")
        return self


class OffPolicySettings(LearnerSettings):
    buffer_size: int = Field(1_000_000, ge=1, le=20_000_000)
    """TD3, SAC: steps in the replay buffer."""
    learning_starts: int = Field(10_000, ge=0)
    """TD3, SAC: random steps before the first update."""
    train_freq: int = Field(100, ge=1)
    """TD3, SAC: steps between rounds of updates, summed over all environments."""
    gradient_steps: int = Field(100, ge=1, le=10_000)
    """TD3, SAC: updates in a round."""
    tau: float = Field(0.005, gt=0, le=1)
    """TD3, SAC: how far the target networks follow in an actor update."""
    policy_delay: int = Field(2, ge=1)
    """TD3, SAC: critic updates for each actor update."""
    return_steps: int = Field(1, ge=1, le=100)
    """TD3, SAC: rewards summed before the critic's estimate takes over."""


class SACSettings(OffPolicySettings):
    ent_coef_init: float = Field(1, gt=0, le=100)
    """SAC: weight of the entropy at the start. It is tuned from there."""
    target_entropy: float | None = None
    """SAC: the entropy that the tuning aims at; by default minus the number of actions."""


class TD3Settings(OffPolicySettings):
    action_noise: float = Field(0.2, ge=0)
    """TD3: standard deviation of the exploration."""
    target_policy_noise: float = Field(0.2, ge=0)
    """TD3: standard deviation of the target action's smoothing."""
    target_noise_clip: float = Field(0.5, ge=0)
    """TD3: bound of that smoothing."""
    engine: Literal["torch", "sbx"] = "torch"
    """TD3: what computes the updates. sbx is an extra, and quicker where a round has many."""

    @model_validator(mode="after")
    def _engine_can(self) -> Self:
        if self.engine == "sbx" and self.imitation:
            raise ValueError("the engine sbx cannot imitate the teacher; set imitation to 0")
        if self.engine == "sbx" and self.activation not in (None, "relu"):
            raise ValueError("the engine sbx needs the activation relu")
        if self.engine == "sbx" and self.huber_delta:
            raise ValueError("the engine sbx has no huber_delta")
        return self


class PPOSettings(LearnerSettings):
    n_steps: int = Field(2048, ge=2, le=1_000_000)
    """PPO: steps in a rollout, summed over all environments."""
    n_epochs: int = Field(10, ge=1)
    """PPO: passes over a rollout."""
    gae_lambda: float = Field(0.95, ge=0, le=1)
    """PPO: the advantage estimate's trade of bias for variance."""
    clip_range: float = Field(0.2, gt=0)
    """PPO: bound on the change of an action's probability."""
    ent_coef: float = Field(0, ge=0)
    """PPO: weight of the entropy."""
    vf_coef: float = Field(0.5, ge=0)
    """PPO: weight of the value loss."""
    max_grad_norm: float = Field(0.5, gt=0)
    """PPO: bound on the gradient."""
    log_std_init: float = Field(0, ge=-10, le=2)
    """PPO: logarithm of the exploration's standard deviation at the start."""


LEARNERS: dict[str, type[LearnerSettings]] = {"td3": TD3Settings, "ppo": PPOSettings, "sac": SACSettings}
