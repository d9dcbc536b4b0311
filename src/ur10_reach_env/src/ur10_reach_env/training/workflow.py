"""The main job from end to end, as the command line and train.launch both run it."""

import json
import logging
import math
import textwrap
import time
from contextlib import closing
from functools import cache
from pathlib import Path
from typing import Any

from gazebo_lockstep import find_installation
from rl_training.evaluation import Table
from rl_training.progress import Listener, Progress, progress_bar
from rl_training.run import Run
from ur10_reach_env.envs.policy import load_policy
from ur10_reach_env.envs.settings import ArmSettings, EnvSettings
from ur10_reach_env.judging.evaluation import evaluate
from ur10_reach_env.judging.tables import print_summary
from ur10_reach_env.tasks.registry import find_task, name_of
from ur10_reach_env.training.fine_tuning import inherited, starting_policy
from ur10_reach_env.training.learning import resumed, train_with
from ur10_reach_env.training.recipes import Procedure, Recipe

SOLVED = 0.9
CHECK_EPISODES = 200
CHECK_SHARE = 0.1  # Of the final episodes.
CHECK_SIMULATED_S = 640


def train_and_judge(
    settings: dict[str, Any], out: Path | None, resume: bool = False, listener: Listener = lambda _: None
) -> None:
    folder = out or _default_folder(settings["task"], resume)
    stored = cache(lambda: _told(resumed(Run(folder), {"task": settings["task"]})))
    with progress_bar() as show:

        def tell(progress: Progress) -> None:
            stored()
            show(progress)
            listener(progress)

        try:
            run = train_with(settings, Run(folder), resume, tell)
        except KeyboardInterrupt as interrupt:
            interrupt.add_note(f"To go on: ur10-rl train {settings['task']} --resume --out {folder}")
            raise
    arm = stored().env.arm
    judge(run, arm, settings["task"], check_in_gazebo=arm.sim == "mujoco" and not find_installation().problem)


def _told(recipe: Recipe) -> Recipe:
    """Nothing differs in training unseen."""
    if differences := recipe.differences():
        listed = ", ".join(
            f"{key} {json.dumps(own)} ({json.dumps(judged)})" for key, (own, judged) in differences.items()
        )
        print(textwrap.fill(f"In training, and in brackets when it is judged: {listed}.", 120))
    return recipe


def judge(run: Run, arm: ArmSettings, task: str | None = None, check_in_gazebo: bool = False) -> None:
    """Evaluates the run's policy on that arm, prints the result beside those it has already, and writes the report."""
    from ur10_reach_env.judging.report import write_report

    episodes = Procedure.among(run.read_settings().items()).final_episodes
    policy = load_policy(run.policy, task)
    summaries = run.read_evaluation()
    run.read_progress()  # The report needs it, so damage is told before the evaluation.

    def evaluate_on(arm: ArmSettings, episodes: int) -> Table:
        settings = EnvSettings.parse(policy.env_settings(**arm.model_dump(exclude_defaults=True)))
        label, (summary, table) = _label(settings), evaluate(policy, settings, episodes)
        summaries[label] = summary | {"sim": label}
        run.write_evaluation(summaries)
        return table

    table = evaluate_on(arm, episodes)
    try:
        if check_in_gazebo:
            evaluate_on(
                ArmSettings.parse({"sim": "gazebo"}), _episodes_to_check(table, policy.settings.action_cycle_rate)
            )
    except (ValueError, OSError) as error:
        logging.getLogger(__name__).warning("The check in Gazebo failed: %s", error)
    finally:  # Also after Ctrl-C.
        print_summary(*summaries.values())
        write_report(run, policy, list(summaries.values()), table)
        print(f"Policy: {run.policy}\nReport: {run.report}")
    if (rate := table["is_success"].mean()) < SOLVED:
        print(
            f"This policy has not solved its task: it succeeds in {rate:.0%} of the episodes, and collides in "
            f"{table['collision'].mean():.0%}. The report shows where. Try more --steps, or look at the reward."
        )


def env_of(settings: dict[str, Any], out: Path | None, resume: bool) -> EnvSettings:
    """What `train_and_judge` is going to train for."""
    folder = out or _default_folder(settings["task"], resume)
    return (
        resumed(Run(folder), settings)
        if resume
        else Recipe.resolve(settings, inherited(starting_policy(settings), settings))
    ).env


def _episodes_to_check(table: Table, rate: float) -> int:
    """Few enough to take seconds, also for a policy whose episodes all time out."""
    affordable = CHECK_SIMULATED_S * rate / table["steps"].mean()
    return math.ceil(min(CHECK_EPISODES, len(table["steps"]) * CHECK_SHARE, affordable))


def _label(settings: EnvSettings) -> str:
    """The kind of arm, which is gazebo also where robot servers run it."""
    if settings.arm.sim == "remote":
        from ur10_reach_env.arms.remote import RemoteArm

        addresses = settings.arm.addresses
        with closing(RemoteArm(addresses, settings.scene, len(addresses), 1 / settings.task.action_cycle_rate)) as arm:
            if arm.sims == {"gazebo"}:
                return "gazebo"
    return settings.arm.sim


def _default_folder(given: str, resume: bool) -> Path:
    task = name_of(find_task(given)).lower()
    if not resume:
        return Path("runs", f"{task}-{time.strftime('%Y%m%d-%H%M%S')}")
    if earlier := sorted(Path("runs").glob(f"{task}-[0-9]*/config.yaml")):
        return earlier[-1].parent
    raise FileNotFoundError(f"runs/ holds no run of {task} to resume; name its folder with --out")
