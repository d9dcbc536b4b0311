"""A training's settings: the preset's for the task and algorithm, then the user's."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Self

from pydantic import Field

from rl_base.settings import Settings, unknown
from rl_training.learners import LEARNERS, Algo, LearnerSettings
from ur10_reach_env.envs.settings import PHYSICAL, ArmSettings, EnvSettings, Perturbations, TaskSettings
from ur10_reach_env.rewards import is_own


class TrainingEpisodes(Perturbations):
    """How the episodes that a policy learns from differ from those that it is judged on."""

    train_threshold: float | None = Field(None, gt=0, le=1)
    """The threshold in training, in m."""
    train_max_steps: int | None = Field(None, ge=1, le=100_000)
    """The time-out in training."""
    train_chain: float = Field(0, ge=0, le=1)
    """Share of the training episodes that start where the last one ended."""
    train_start_turn: float = Field(0, ge=0, le=6)
    """The other training episodes start with the base turned by up to this much, in rad."""


class Procedure(Settings):
    algo: Algo = "td3"
    """The learning algorithm."""
    final_episodes: int = Field(2000, ge=1, le=1_000_000)
    """Episodes in the evaluation at the end."""


# Tables 3.5 and 3.6, with the evaluations of section 3.3.3. The rest is the learners' defaults.
_PUBLISHED = {"gamma": 0.995, "evaluations": 50, "eval_episodes": 10}
_DEFAULT = {
    "net_arch": (128, 128),
    "learning_rate_decay": 1,
    "gamma": 0.95,
    "train_threshold": 0.001,
    "train_max_steps": 120,
    "train_chain": 0.5,
}
HARDENING = {
    "delay": (0, 0.05),
    "target_noise": 0.001,
    "mass_scale": (0.8, 1.2),
    "gain_scale": (0.8, 1.2),
    "payload": (0, 5),
}
"""What the default preset trains under."""
STEPS = {"reach": 300_000, "reach-eval": 150_000, "catch": 150_000}
PRESETS: dict[tuple[str, str], dict[str, Any]] = {
    ("published", "td3"): _PUBLISHED | {"batch_size": 128},
    ("published", "ppo"): _PUBLISHED | {"batch_size": 64, "learning_rate_decay": 1},
    ("default", "td3"): _DEFAULT
    | {
        "learning_rate": 3e-3,
        "buffer_size": 300_000,
        "learning_starts": 2048,
        "train_freq": 256,
        "gradient_steps": 4,
        "tau": 0.02,
        "policy_delay": 1,
        "return_steps": 3,
        "imitation": 5,
    },
    ("default", "ppo"): _DEFAULT
    | {
        "learning_rate": 2e-3,
        "batch_size": 512,
        "n_steps": 8192,
        "n_epochs": 4,
        "gae_lambda": 0.9,
        "log_std_init": -1,
        "imitation": 5,
    },
}
PRESETS["published", "sac"] = PRESETS["published", "td3"]
PRESETS["default", "sac"] = PRESETS["default", "td3"] | {"ent_coef_init": 0.02}
WITHOUT_TEACHER = {"learning_rate": 1e-3, "policy_delay": 2}
"""An actor that follows only its critic runs into its bounds for good unless the critic keeps ahead."""
STEPS_FACTOR_WITHOUT_TEACHER = 4
PARTS = (Procedure, TaskSettings, ArmSettings, TrainingEpisodes)
MODELS: tuple[type[Settings], ...] = (*PARTS, *LEARNERS.values())


@dataclass(frozen=True)
class Recipe:
    procedure: Procedure
    task: TaskSettings
    arm: ArmSettings
    episodes: TrainingEpisodes
    learner: LearnerSettings

    @classmethod
    def resolve(cls, given: Mapping[str, Any]) -> Self:
        items = given.items()
        procedure, task, arm = Procedure.among(items), TaskSettings.among(items), ArmSettings.among(items)
        learner = LEARNERS[procedure.algo]
        for key in given:
            if not any(key in model.model_fields for model in MODELS):
                raise unknown("setting", key, [name for model in MODELS for name in model.model_fields])
            if not any(key in model.model_fields for model in (*PARTS, learner)):
                raise ValueError(f"{key} is no setting of {procedure.algo}")
        defaults = PRESETS[task.preset, procedure.algo]
        if task.preset == "default":
            defaults = defaults | {"steps": STEPS[task.task], "num_envs": arm.parallel_arms} | _hardening(task, arm)
        if is_own(task.reward):  # The teacher knows nothing of that reward, and would drown it out.
            defaults = defaults | {"imitation": 0}
        if task.preset == "default" and not learner.among((defaults | dict(given)).items()).imitation:
            defaults = defaults | WITHOUT_TEACHER | {"steps": STEPS[task.task] * STEPS_FACTOR_WITHOUT_TEACHER}
        values = (defaults | dict(given)).items()
        recipe = cls(procedure, task, arm, TrainingEpisodes.among(values), learner.among(values))
        if recipe.learner.imitation and task.preset != "default":
            raise ValueError("imitation needs the default preset")
        return recipe

    def as_json(self) -> dict[str, Any]:
        return {key: value for part in vars(self).values() for key, value in part.model_dump(mode="json").items()}

    def training_env(self) -> EnvSettings:
        changes = {key.removeprefix("train_"): value for key, value in self.episodes if value is not None}
        return EnvSettings.parse(dict(self.task) | dict(self.arm) | changes)


def _hardening(task: TaskSettings, arm: ArmSettings) -> dict[str, Any]:
    """The part that this arm can do. With allow_exploration, a server's arm may turn out to be real."""
    if arm.sim == "ros_control" or (arm.sim == "remote" and arm.allow_exploration):
        return {}
    levels = {name: level for name, level in HARDENING.items() if arm.sim != "remote" or name not in PHYSICAL}
    # Going from target to target, the base gets all over its range.
    return levels | {"train_start_turn": 5 if task.task == "reach" else 0}
