"""What each budget does to a training's settings, and what the training then costs."""

from itertools import pairwise
from typing import Any

from rl_training.learners import OffPolicySettings, PPOSettings
from ur10_reach_env.training.recipes import Recipe

STEPS_BETWEEN_EVALUATIONS = 20_000
OFF_POLICY = ("td3", "sac")
QUICK_FACTORS = {
    **{algo: {"steps": 1 / 4, "buffer_size": 1 / 4, "train_freq": 8} for algo in OFF_POLICY},
    "ppo": {"steps": 1 / 2, "batch_size": 4},
}
"""What drives the cost is scaled, so that agents which differ in it stay in proportion."""
QUICK_OFF_POLICY_ON_REACH = {"steps": 1 / 2, "buffer_size": 1 / 2}
"""That task's slow arm and wide workspace take these learners the longest."""
_QUICK = {"num_envs": 64, "net_arch": [64, 64], "evaluations": 10, "eval_episodes": 20}
# With so few updates an actor learns only if its critic is quick, sees far, and is well ahead of it.
_QUICK_OFF_POLICY = _QUICK | {"learning_rate": 5e-3, "learning_rate_decay": 1, "gamma": 0.98}
_QUICK_OFF_POLICY |= {"tau": 0.1, "return_steps": 10, "policy_delay": 10}
QUICK = {
    "td3": _QUICK_OFF_POLICY | {"action_noise": 0.5},
    "sac": _QUICK_OFF_POLICY,
    "ppo": _QUICK | {"learning_rate": 3e-3, "gamma": 0.98, "n_epochs": 4, "log_std_init": -1},
}
"""These give way to what a study sets."""
_SMOKE = {"steps": 512, "num_envs": 16, "net_arch": [16], "batch_size": 64, "evaluations": 2, "eval_episodes": 2}
SMOKE = {
    **dict.fromkeys(
        OFF_POLICY, _SMOKE | {"buffer_size": 512, "learning_starts": 128, "train_freq": 128, "gradient_steps": 2}
    ),
    "ppo": _SMOKE | {"n_steps": 128, "n_epochs": 1},
}
SMOKE_EPISODES = 4

# Rough processor seconds, from the shipped studies on one x86-64 core.
SECONDS_PER_CYCLE = 6e-4
SECONDS_PER_ARM_STEP = {"mujoco": 2e-5, "gazebo": 1.5e-3}
SECONDS_PER_UPDATE = {"td3": 0.45e-3, "sac": 0.7e-3, "ppo": 1.5e-3}
SECONDS_PER_WEIGHT_AND_SAMPLE = 3e-10


def within(budget: str, settings: dict[str, Any]) -> dict[str, Any]:
    """The settings of a training under that budget. Only the published preset is slow enough to be cut by quick."""
    recipe = Recipe.resolve(settings)
    algo, learner = recipe.procedure.algo, recipe.learner
    if budget == "smoke":
        return settings | SMOKE[algo]
    if recipe.env.task.preset != "published":
        return settings
    if budget == "full":
        return {"evaluations": min(max(learner.steps // STEPS_BETWEEN_EVALUATIONS, 1), 1000)} | settings
    slow = algo in OFF_POLICY and recipe.env.name == "reach"
    factors = QUICK_FACTORS[algo] | (QUICK_OFF_POLICY_ON_REACH if slow else {})
    scaled = {key: max(round(getattr(learner, key) * factor), 1) for key, factor in factors.items()}
    return QUICK[algo] | settings | scaled


def known_values(budget: str, settings: dict[str, Any]) -> dict[str, Any]:
    """Every setting, at the value that a study could give it without changing anything under that budget."""
    recipe = Recipe.resolve(settings)
    if budget == "quick" and recipe.env.task.preset == "published":
        recipe = Recipe.resolve(QUICK[recipe.procedure.algo] | settings)
    return recipe.as_json()


def training_seconds(settings: dict[str, Any]) -> float:
    recipe = Recipe.resolve(settings)
    learner = recipe.learner
    if isinstance(learner, OffPolicySettings):
        updates_per_step = learner.gradient_steps / learner.train_freq
    else:
        assert isinstance(learner, PPOSettings)
        updates_per_step = learner.n_epochs / learner.batch_size
    weights = sum(a * b for a, b in pairwise((18, *learner.net_arch, 1)))
    update = SECONDS_PER_UPDATE[recipe.procedure.algo] + SECONDS_PER_WEIGHT_AND_SAMPLE * weights * learner.batch_size
    step = SECONDS_PER_CYCLE / learner.num_envs + SECONDS_PER_ARM_STEP[recipe.env.arm.sim] + updates_per_step * update
    evaluation = evaluation_seconds(learner.eval_episodes, recipe.env.task.max_steps, "mujoco")
    return learner.steps * step + (learner.evaluations + 1) * evaluation


def evaluation_seconds(episodes: int, max_steps: int, sim: str) -> float:
    return max_steps * (SECONDS_PER_CYCLE + episodes * SECONDS_PER_ARM_STEP[sim])
