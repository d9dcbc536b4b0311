"""A training's settings: the preset's for the algorithm, then the task's, then the user's."""

import math
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any, Self

from pydantic import Field

from rl_base.settings import Range, Settings
from rl_training.learners import LEARNERS, Algo, LearnerSettings
from ur10_reach_env.arms.perturbations import PHYSICAL, Perturbations
from ur10_reach_env.envs.settings import EnvSettings, refuse_unknown, with_mounting_height
from ur10_reach_env.mdp.interface import terms_of
from ur10_reach_env.mdp.observations import target_motion
from ur10_reach_env.mdp.task import Task, merged
from ur10_reach_env.tasks.registry import find_task, is_ours


class TrainingEpisodes(Settings):
    """How the episodes that a policy learns from differ from those that it is judged on."""

    train_threshold: float | None = Field(None, gt=0, le=1)
    """The threshold in training, in m."""
    train_angle_threshold: float | None = None
    """The angle_threshold in training, in rad."""
    train_max_steps: int | None = Field(None, ge=1, le=100_000)
    """The time-out in training."""
    train_hold: bool | None = None
    """Whether training episodes run to their last step."""
    train_chain: float | None = Field(None, ge=0, le=1)
    """Share of the training episodes that start where the last one ended."""
    train_start_turn: float | None = Field(None, ge=0, le=6)
    """The other training episodes start with the base turned by up to this much, in rad."""
    train_start_anywhere: float | None = Field(None, ge=0, le=1)
    """Share of those that start in any free pose instead."""
    train_retry: float | None = Field(None, ge=0, le=1)
    """Share of the training episodes that repeat one that failed."""
    train_target_speed: Range | None = None
    """Of the training's moving targets, in m/s."""
    train_moving_share: float | None = None
    """Share of the training's targets that move."""
    train_sphere_scatter: float | None = None
    """The sphere_scatter in training, in m."""
    train_sphere_noise: float | None = None
    """The sphere_noise in training, in m."""
    train_sphere_delay: float | None = None
    """The sphere_delay in training, in s."""
    train_action_cycle_rate: float | None = Field(None, ge=1, le=500)
    """Actions a second in training. An action is a speed, so what is learnt at one rate holds at any higher one."""


class Procedure(Settings):
    algo: Algo = "td3"
    """The learning algorithm."""
    init: str | None = None
    """A policy whose weights the training starts from: a run folder, a policy file or a shipped name."""
    final_episodes: int = Field(2000, ge=1, le=1_000_000)
    """Episodes in the evaluation at the end."""


# Tables 3.5 and 3.6, with the evaluations of section 3.3.3. The rest is the learners' defaults.
_PUBLISHED = {"gamma": 0.995, "evaluations": 50, "eval_episodes": 10}
PUBLISHED: dict[str, dict[str, Any]] = {
    "td3": _PUBLISHED | {"batch_size": 128},
    "sac": _PUBLISHED | {"batch_size": 128},
    "ppo": _PUBLISHED | {"batch_size": 64, "learning_rate_decay": 1},
}
_DEFAULT = {"net_arch": (128, 128), "learning_rate_decay": 1, "evaluations": 10}
_OFF_POLICY = _DEFAULT | {
    "learning_rate": 2e-3,
    "buffer_size": 300_000,
    "learning_starts": 4096,
    "train_freq": 256,
    "gradient_steps": 4,
    "tau": 0.02,
}
DEFAULT: dict[str, dict[str, Any]] = {
    "td3": _OFF_POLICY | {"action_noise": 0.35, "target_policy_noise": 0.1, "bound_penalty": 0.003},
    "sac": _OFF_POLICY | {"ent_coef_init": 0.02},
    "ppo": _DEFAULT
    | {
        "activation": "silu",
        "learning_rate": 1.5e-3,
        "batch_size": 1024,
        "n_steps": 12_288,
        "n_epochs": 3,
        "gae_lambda": 0.92,
        "log_std_init": -0.7,
        "bound_penalty": 0.003,
    },
}
# Times at full speed, in s. A slower arm gets longer ones.
TRAINING_EPISODE_S, STALLING_EPISODE_S = 4, 3
"""Among obstacles, an episode that takes longer than the second is stuck, and teaches little more."""
HORIZONS_PER_EPISODE, RETURNS_PER_HORIZON = 7.5, 10
CAREFUL_HORIZON_S = 1.1
"""A shorter one suits only a task's own reward, in an empty room with still targets."""
FINE_THRESHOLD_M = 0.001
MOVING_SHARE, STEPS_FOR_MOVING_TARGETS = 0.35, 3_500_000
HARDENING = {"delay": (0, 0.05), "target_noise": 0.001, "mass_scale": (0.8, 1.2), "gain_scale": (0.8, 1.2)}
"""What the default preset trains under, with a payload of up to `PAYLOAD_KG_PER_NM` of the shoulder's torque."""
PAYLOAD_KG_PER_NM = 5 / 330
PARTS: tuple[type[Settings], ...] = (Procedure, TrainingEpisodes, Perturbations, *LEARNERS.values())
"""A training has these settings beside an environment's."""


@dataclass(frozen=True)
class Recipe:
    procedure: Procedure
    env: EnvSettings
    """As the policy is judged: unperturbed."""
    episodes: TrainingEpisodes
    perturbations: Perturbations
    learner: LearnerSettings

    @classmethod
    def resolve(cls, settings: Mapping[str, Any]) -> Self:
        given = {"task": "reach"} | with_mounting_height(settings)
        kind = find_task(given["task"])
        of_training = [key for part in PARTS for key in part.model_fields]
        refuse_unknown(merged(kind, "training", "training_among_obstacles"), of_training, kind)
        refuse_unknown(given, [*EnvSettings.keys(kind), *of_training], kind)
        env = EnvSettings.parse({key: value for key, value in given.items() if key not in of_training})
        own = _of_the_task(env) if env.task.preset == "default" else {}
        if own and "algo" not in kind.training | given:  # Its settings may be meant for another than it inherits.
            _refuse_foreign(
                kind.training, Procedure.among(own.items()).algo, f": name the algo in {kind.__name__}.training"
            )
        if env.task.preset == "default" and _target_speed(env):  # TD3 does not learn to follow closely.
            env, own = _seeing_motion(env), own | _unless_the_users(kind, {"algo": "ppo"})
        procedure = Procedure.among((own | given).items())
        learner = LEARNERS[procedure.algo]
        _refuse_foreign(given.keys() & of_training, procedure.algo)
        defaults = _defaults(env, procedure.algo, given) if env.task.preset == "default" else PUBLISHED[procedure.algo]
        values = (defaults | given).items()
        recipe = cls(procedure, env, TrainingEpisodes.among(values), Perturbations.among(values), learner.among(values))
        if recipe.learner.imitation and env.task.action == "goals":
            raise ValueError("imitation needs the default preset")
        if recipe.learner.normalize_observations and procedure.init:
            raise ValueError("init does not go with normalize_observations, as that policy has learnt from raw ones")
        return recipe

    def as_json(self) -> dict[str, Any]:
        parts = (
            self.procedure,
            self.env.task,
            self.env.arm,
            self.env.cell,
            self.episodes,
            self.perturbations,
            self.learner,
        )
        return {key: value for part in parts for key, value in part.model_dump(mode="json").items()}

    def training_env(self) -> EnvSettings:
        changes = {key.removeprefix("train_"): value for key, value in self.episodes if value is not None}
        return self.env.replace(**changes, **dict(self.perturbations))


def _refuse_foreign(keys: Iterable[str], algo: str, advice: str = "") -> None:
    for key in keys:
        if not any(key in part.model_fields for part in (Procedure, TrainingEpisodes, Perturbations, LEARNERS[algo])):
            raise ValueError(f"{key} is no setting of {algo}{advice}")


def _of_the_task(env: EnvSettings) -> dict[str, Any]:
    if env.scene.obstacles:
        return merged(env.kind, "training", "training_among_obstacles")
    return merged(env.kind, "training")


def _unless_the_users(kind: type[Task], changes: Mapping[str, Any]) -> dict[str, Any]:
    """Without those that would go over the `training` of a user's class."""
    users = [vars(base).get("training", {}) for base in kind.__mro__ if not (base is Task or is_ours(base))]
    return {key: value for key, value in changes.items() if not any(key in stated for stated in users)}


def _target_speed(env: EnvSettings) -> float:
    return getattr(env.task, "target_speed", (0,))[-1]


def _seeing_motion(env: EnvSettings) -> EnvSettings:
    if env.task.observation is not None:
        return env
    return env.replace(observation=[term.name for term in dict.fromkeys((*terms_of(env.make_task()), target_motion))])


def _defaults(env: EnvSettings, algo: str, given: Mapping[str, Any]) -> dict[str, Any]:
    """Of the default preset. Its horizons and its budget are times, so their steps follow the rate."""
    task, arm, usual_rate = env.task, env.arm, env.kind.fill_in({"task": env.name})["action_cycle_rate"]
    rate = min(task.action_cycle_rate, usual_rate) if arm.sim in ("mujoco", "gazebo") else task.action_cycle_rate
    rate = TrainingEpisodes.among(given.items()).train_action_cycle_rate or rate
    cycles_per_s, horizon = rate / task.speed_scale, env.kind.horizon_s
    if env.scene.obstacles or task.reward or _target_speed(env):
        horizon = max(horizon, CAREFUL_HORIZON_S)
    own = _of_the_task(env)
    stalls = env.scene.obstacles and not own.get("train_hold")
    episode_s = min(STALLING_EPISODE_S if stalls else TRAINING_EPISODE_S, HORIZONS_PER_EPISODE * horizon)
    values = DEFAULT[algo] | {
        "num_envs": arm.parallel_arms * (2 if (algo, arm.sim) == ("ppo", "mujoco") else 1),
        "gamma": round(math.exp(-1 / (horizon * cycles_per_s)), 5),
        "return_steps": min(max(round(horizon * cycles_per_s / RETURNS_PER_HORIZON), 2), 100),
        "train_action_cycle_rate": rate,
        "train_max_steps": max(round(min(episode_s * cycles_per_s, task.max_steps * rate / task.action_cycle_rate)), 1),
        "train_threshold": min(FINE_THRESHOLD_M, task.threshold),
        "train_hold": False,
        "train_chain": 0.5,
        "steps": 2_000_000,
    }
    values |= own
    values["steps"] = round(values["steps"] * max(rate / usual_rate, 1))
    if fastest := _target_speed(env):  # It learns slower and still ones too.
        moving = {"train_target_speed": (fastest / 10, min(fastest * 1.2, 2)), "train_moving_share": MOVING_SHARE}
        values |= _unless_the_users(env.kind, moving | {"steps": max(values["steps"], STEPS_FOR_MOVING_TARGETS)})
    values |= {f"train_{key}": None for key in env.kind.trained_as_given if key in given}
    if arm.sim == "ros_control" or (arm.sim == "remote" and arm.allow_exploration):  # The arm may be real.
        return values | {"train_start_turn": 0, "train_start_anywhere": 0, "train_retry": 0}
    hardening = HARDENING | {"payload": (0, round(PAYLOAD_KG_PER_NM * env.scene.robot.effort[1], 1))}
    return {name: level for name, level in hardening.items() if arm.sim != "remote" or name not in PHYSICAL} | values
