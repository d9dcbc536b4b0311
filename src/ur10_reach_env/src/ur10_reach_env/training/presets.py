"""The settings of a training that neither its task nor its user gives."""

import math
from collections.abc import Mapping
from typing import Any

from ur10_reach_env.arms.perturbations import PHYSICAL
from ur10_reach_env.envs.settings import EnvSettings
from ur10_reach_env.mdp.settings import overlaid
from ur10_reach_env.mdp.terms import is_ours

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
STEPS, STEPS_FOR_MOVING_TARGETS, MOVING_SHARE = 2_000_000, 3_500_000, 0.35
STEPS_WHEN_TILTED, RETRY_WHEN_TILTED = 5_500_000, 0.55
HARDENING = {"delay": (0, 0.05), "target_noise": 0.001, "mass_scale": (0.8, 1.2), "gain_scale": (0.8, 1.2)}
"""What the default preset trains under, with a payload of up to `PAYLOAD_KG_PER_NM` of the shoulder's torque."""
PAYLOAD_KG_PER_NM = 5 / 330
ON_A_REAL_ARM = {"in_training": {"start_turn": 0, "start_anywhere": 0, "retry": 0}}


def target_speed(env: EnvSettings) -> float:
    return getattr(env.task, "target_speed", (0,))[-1]


def for_moving_targets(env: EnvSettings, usual: Mapping[str, Any]) -> dict[str, Any]:
    """TD3 does not learn to follow closely. The policy learns slower and still targets too."""
    if not (fastest := target_speed(env)):
        return {}
    overlay = {"target_speed": (fastest / 10, min(fastest * 1.2, 2)), "moving_share": MOVING_SHARE}
    return {"algo": "ppo", "steps": max(usual.get("steps", 0), STEPS_FOR_MOVING_TARGETS), "in_training": overlay}


def for_a_tilted_base(env: EnvSettings, usual: Mapping[str, Any]) -> dict[str, Any]:
    """A tool that points down is then often near the wrist's singularity, where the hard targets are."""
    if env.scene.mounting.upright or not usual["in_training"].get("retry"):
        return {}
    return {"steps": max(usual["steps"], STEPS_WHEN_TILTED), "in_training": {"retry": RETRY_WHEN_TILTED}}


def filled(env: EnvSettings, own: Mapping[str, Any], given: Mapping[str, Any]) -> dict[str, Any]:
    """The `given` settings over the task's `own` and the default preset's.

    That preset's horizons and its budget are times, so their steps follow the rate.
    """
    task, arm, stated = env.task, env.arm, overlaid(own, given)
    algo, overlay = stated["algo"], stated["in_training"]
    usual_rate = env.kind.fill_in({"task": env.name})["action_cycle_rate"]
    rate = min(task.action_cycle_rate, usual_rate) if arm.sim in ("mujoco", "gazebo") else task.action_cycle_rate
    rate = task.replace(action_cycle_rate=overlay.get("action_cycle_rate") or rate).action_cycle_rate
    cycles_per_s, horizon = rate / task.speed_scale, _horizon(env)
    stalls = env.scene.obstacles and not (task.hold if (hold := overlay.get("hold", False)) is None else hold)
    short = cycles_per_s * min(STALLING_EPISODE_S if stalls else TRAINING_EPISODE_S, HORIZONS_PER_EPISODE * horizon)
    whole = max(round(task.max_steps * rate / task.action_cycle_rate), 1)
    preset = DEFAULT[algo] | {
        "num_envs": arm.parallel_arms * (2 if (algo, arm.sim) == ("ppo", "mujoco") else 1),
        "gamma": round(math.exp(-1 / (horizon * cycles_per_s)), 5),
        "return_steps": min(max(round(horizon * cycles_per_s / RETURNS_PER_HORIZON), 2), 100),
        "in_training": {
            "action_cycle_rate": rate,
            "max_steps": min(max(round(short), 1), whole),
            "threshold": min(FINE_THRESHOLD_M, task.threshold),
            "hold": False,
            "chain": None if env.scene.objects else 0.5,  # They are placed for an arm at its start.
        },
    }
    budget = {"steps": round(own.get("steps", STEPS) * max(rate / usual_rate, 1))}
    may_be_real = arm.sim == "ros_control" or (arm.sim == "remote" and arm.allow_exploration)
    values = overlaid(
        preset, {} if may_be_real else _hardening(env), own, budget, ON_A_REAL_ARM if may_be_real else {}, given
    )
    if values["in_training"]["max_steps"] is None and whole != task.max_steps:
        values["in_training"]["max_steps"] = whole
    return values


def _horizon(env: EnvSettings) -> float:
    is_the_presets = is_ours(next(base for base in env.kind.__mro__ if "horizon_s" in vars(base)))
    careful = is_the_presets and (env.scene.obstacles or env.task.reward or target_speed(env))
    return max(env.kind.horizon_s, CAREFUL_HORIZON_S) if careful else env.kind.horizon_s


def _hardening(env: EnvSettings) -> dict[str, Any]:
    levels = HARDENING | {"payload": (0, round(PAYLOAD_KG_PER_NM * env.scene.robot.effort[1], 1))}
    return {name: level for name, level in levels.items() if env.arm.sim != "remote" or name not in PHYSICAL}
