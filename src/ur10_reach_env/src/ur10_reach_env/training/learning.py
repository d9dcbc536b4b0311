"""Training a policy into a run folder."""

from collections.abc import Callable, Mapping
from contextlib import closing
from functools import partial
from pathlib import Path
from typing import Any

from rl_training.policy import Network
from rl_training.progress import Listener, Progress
from rl_training.run import Row, Run
from ur10_reach_env.envs.environments import UR10VectorEnv
from ur10_reach_env.envs.migration import migrated_run
from ur10_reach_env.envs.policy import describe
from ur10_reach_env.envs.settings import with_mounting_height
from ur10_reach_env.judging.baselines import teacher
from ur10_reach_env.judging.evaluation import outcomes, play, reward_terms
from ur10_reach_env.mdp.settings import overlaid
from ur10_reach_env.tasks.registry import find_task
from ur10_reach_env.training.fine_tuning import inherited, starting_policy, widened
from ur10_reach_env.training.recipes import Recipe, TrainingEpisodes, flattened

PERIODIC_SEED = 2**30
"""Of the evaluations on the way, apart from the small seeds of later ones."""
UNTRAINED_EPISODES = 20
"""Enough to show where a learning curve starts. Such episodes run long, and hold up the training."""
CHANGEABLE_ON_RESUME = {"steps", "checkpoint_seconds", "final_episodes", "address", "gui", "engine"}
LATENESS_SCORE = 0.1
"""A later policy is the more exact one, so an earlier one is kept only if it is better by more than chance."""


def train(out: str | Path, resume: bool = False, listener: Listener = lambda _: None, **settings: Any) -> Run:
    """Takes the settings of `ur10-rl train`. `task` may also be a `Task` class, and `reward` a function of a `Step`."""
    return train_with(settings, Run(Path(out)), resume, listener)


def train_with(settings: Mapping[str, Any], run: Run, resume: bool, listener: Listener) -> Run:
    start = None if resume else starting_policy(settings)
    recipe = resumed(run, settings) if resume else Recipe.resolve(settings, inherited(start, settings))
    learner = recipe.learner
    env = UR10VectorEnv(learner.num_envs, autoreset_mode="Disabled", **recipe.training_env().flat())
    with closing(env), run.claimed(resume):
        from rl_training.sb3.models import make_model
        from rl_training.sb3.training import Training
        from rl_training.sb3.vec_env import SB3VecEnv

        init = widened(start, env.episodes.interface) if start else None
        model = make_model(learner, SB3VecEnv(env), teacher(env.episodes) if learner.imitation else None, init)
        config = recipe.as_json()
        how = {key: config[key] for key in ("algo", "steps", "seed", "imitation", "init", "reward")}
        about = describe(recipe.env, env.episodes.interface, how)
        evaluate = partial(_evaluate, recipe, lambda: model.num_timesteps / learner.steps)

        def tell(progress: Progress) -> None:
            env.episodes.curriculum.spread = learner.warmth(progress.steps)
            listener(progress)

        training = Training(run, model, learner, evaluate, about, tell)
        env.episodes.curriculum.spread = learner.warmth(model.num_timesteps)
        run.write_settings(config | {key: about[key] for key in ("observation", "parameters")})
        run.evaluation.unlink(missing_ok=True)  # It is about the policy before this training.
        training.run()
    return run


def resumed(run: Run, settings: Mapping[str, Any]) -> Recipe:
    stored, given = run.read_settings(), flattened(with_mounting_height(settings))
    kind = find_task(task := given.get("task", stored["task"]))
    # What its config does not name held in training as in the evaluation.
    stored = dict.fromkeys(TrainingEpisodes.model_fields) | migrated_run(stored, kind)
    before, recipe = Recipe.resolve(stored | {"task": task}), Recipe.resolve(overlaid(stored, given))
    then, now = before.as_json(), recipe.as_json()
    then["task"], now["task"] = _short(stored["task"]), _short(now["task"])
    then["mounting_height"], now["mounting_height"] = (each.env.scene.mounting_height for each in (before, recipe))
    for key in given.keys() - CHANGEABLE_ON_RESUME:
        if now.get(key) != then.get(key):
            raise ValueError(
                f"{run.folder} was started with {key} {then.get(key)}, and cannot go on with {now.get(key)}"
            )
    return recipe


def _short(task: str) -> str:
    """A task's file may have moved."""
    return Path(task).name


def _evaluate(recipe: Recipe, progress: Callable[[], float], network: Network) -> Row:
    """Always on MuJoCo, so that the arm in training is left alone. An episode ends at its first success."""
    hold = recipe.env.task.preset == "default" and recipe.training_env().task.hold
    settings = recipe.env.on_mujoco().replace(hold=hold)
    episodes, untrained = recipe.learner.eval_episodes, not (progress() or recipe.procedure.init)
    table = play(network, settings, min(episodes, UNTRAINED_EPISODES) if untrained else episodes, PERIODIC_SEED)
    row = {f"{name}_rate": float(mask.mean()) for name, mask in outcomes(table).items()} | {
        "mean_return": float(table["return"].mean()),
        "std_return": float(table["return"].std()),
        "mean_length": float(table["steps"].mean()),
        "std_length": float(table["steps"].std()),
        "mean_final_distance": float(table["distance"].mean()),
        **{f"reward_{name}": mean for name, mean in reward_terms(table, settings).items()},
    }
    if settings.task.preset == "published":  # Pereira's policy is the last one.
        return row
    return row | {"score": row["success_rate"] + LATENESS_SCORE * progress()}
