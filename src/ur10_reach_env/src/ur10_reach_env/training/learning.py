"""Training a UR10 policy into a run folder."""

from contextlib import closing
from functools import partial
from pathlib import Path
from typing import Any

from rl_training.policy import Network
from rl_training.progress import Listener
from rl_training.run import Row, Run
from ur10_reach_env.envs.faces import UR10VectorEnv
from ur10_reach_env.envs.settings import EnvSettings
from ur10_reach_env.judging.evaluation import outcomes, play
from ur10_reach_env.presets.default import DefaultPreset
from ur10_reach_env.teacher import demonstrate
from ur10_reach_env.training.recipes import Recipe

PERIODIC_SEED = 2**30
"""Of the evaluations on the way, apart from the small seeds of later ones."""
CHANGEABLE_ON_RESUME = {"steps", "checkpoint_seconds", "final_episodes", "address", "gui", "engine"}


def train(out: str | Path, resume: bool = False, listener: Listener = lambda _: None, **settings: Any) -> Run:
    """Takes the settings of `ur10-rl train`. `reward` may also be a function from a `Step` to each arm's reward."""
    run = Run(Path(out))
    recipe = _resumed(run, settings) if resume else Recipe.resolve(settings)
    from rl_training.sb3.models import make_model
    from rl_training.sb3.training import Training
    from rl_training.sb3.vec_env import SB3VecEnv

    learner = recipe.learner
    env = UR10VectorEnv(learner.num_envs, autoreset_mode="Disabled", **dict(recipe.training_env()))
    with closing(env), run.claimed(resume):
        preset = env.episodes.preset
        teacher = (lambda: demonstrate(env.episodes.now, preset)) if isinstance(preset, DefaultPreset) else None
        model = make_model(learner, SB3VecEnv(env), teacher)
        about = recipe.task.model_dump(mode="json")
        training = Training(run, model, learner, partial(_evaluate, recipe), about, listener)
        run.write_settings(recipe.as_json())
        run.evaluation.unlink(missing_ok=True)  # It is about the policy before this training.
        training.run()
    return run


def _resumed(run: Run, given: dict[str, Any]) -> Recipe:
    stored = run.read_settings()
    recipe = Recipe.resolve(stored | given)
    now = recipe.as_json()
    for key in given.keys() & stored.keys() - CHANGEABLE_ON_RESUME:
        if now[key] != stored[key]:
            raise ValueError(f"{run.folder} was started with {key} {stored[key]}, and cannot go on with {now[key]}")
    return recipe


def _evaluate(recipe: Recipe, network: Network) -> Row:
    """Always on MuJoCo, so that the arm in training is left alone."""
    table = play(network, EnvSettings.among(recipe.task), recipe.learner.eval_episodes, PERIODIC_SEED)
    return {f"{name}_rate": float(mask.mean()) for name, mask in outcomes(table).items()} | {
        "mean_return": float(table["return"].mean()),
        "std_return": float(table["return"].std()),
        "mean_length": float(table["steps"].mean()),
        "std_length": float(table["steps"].std()),
        "mean_final_distance": float(table["distance"].mean()),
    }
