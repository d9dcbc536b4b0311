"""What each budget does to a training's settings, and what the training then costs."""

from itertools import pairwise
from typing import Any

from rl_training.learners import OffPolicySettings, PPOSettings
from ur10_reach_env.training.recipes import Recipe

STEPS_BETWEEN_EVALUATIONS = 20_000
OFF_POLICY = ("td3", "sac")
QUICK_FACTORS = {
    **{algo: {"train_freq": 2.56, "gradient_steps": 0.06, "batch_size": 2} for algo in OFF_POLICY},
    "ppo": {"steps": 1 / 4, "batch_size": 8},
}
"""What drives the cost is scaled, so that agents which differ in it stay in proportion."""
QUICK_OFF_POLICY_SHARES = {"reach": 1 / 3, "reach-eval": 1 / 8, "catch": 1 / 16}
"""Of the steps and the buffer, by how long the task takes these learners."""
ARMS_ON_CATCH = 512
"""That training is so short that fewer would meet too few targets."""
# A step pays about -1, and a collision -400. Under a squared loss these rare costs drown the slope toward the target.
_QUICK = {"normalize_observations": True, "reward_scale": 0.05, "huber_delta": 1}
_QUICK |= {"learning_rate": 3e-3, "gamma": 0.98, "evaluations": 10, "eval_episodes": 30}
_QUICK_OFF_POLICY = _QUICK | {"net_arch": [64, 64, 64], "learning_rate_decay": 1, "learning_starts": 5000}
_QUICK_OFF_POLICY |= {"num_envs": 128, "tau": 0.05, "return_steps": 5}
QUICK: dict[str, dict[str, Any]] = {
    "td3": _QUICK_OFF_POLICY | {"action_noise": 0.25, "bound_penalty": 0.1},
    "sac": _QUICK_OFF_POLICY | {"ent_coef_init": 0.02},
    "ppo": _QUICK
    | {"num_envs": 64, "net_arch": [128, 128], "activation": "silu", "gae_lambda": 0.9, "n_epochs": 4}
    | {"log_std_init": -1.6, "bound_penalty": 0.01},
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
SECONDS_PER_CYCLE = 4e-4
SECONDS_PER_ARM_STEP = {"mujoco": 1.2e-5, "gazebo": 1.5e-3}
SECONDS_PER_UPDATE = {"td3": 0.8e-3, "sac": 1.1e-3, "ppo": 0.5e-3}
SECONDS_PER_WEIGHT_AND_SAMPLE = 1.7e-10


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
    factors = QUICK_FACTORS[algo]
    if algo in OFF_POLICY:
        share = QUICK_OFF_POLICY_SHARES.get(recipe.env.name, QUICK_OFF_POLICY_SHARES["reach"])
        factors = factors | {"steps": share, "buffer_size": share}
    scaled = {key: max(round(getattr(learner, key) * factor), 1) for key, factor in factors.items()}
    return _quick(recipe) | settings | scaled


def _quick(recipe: Recipe) -> dict[str, Any]:
    """Without what the training's own settings rule out."""
    values = dict(QUICK[recipe.procedure.algo])
    if recipe.procedure.algo in OFF_POLICY and recipe.env.name == "catch":
        values["num_envs"] = ARMS_ON_CATCH
    if recipe.procedure.init or recipe.learner.imitation:
        del values["normalize_observations"]
    if getattr(recipe.learner, "engine", None) == "sbx":
        del values["huber_delta"]
    return values


def known_values(budget: str, settings: dict[str, Any]) -> dict[str, Any]:
    """Every setting, at the value that a study could give it without changing anything under that budget."""
    recipe = Recipe.resolve(settings)
    if budget == "quick" and recipe.env.task.preset == "published":
        recipe = Recipe.resolve(_quick(recipe) | settings)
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
