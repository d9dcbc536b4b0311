"""The main job from end to end, as the command line and train.launch both run it."""

import logging
import math
import time
from collections.abc import Sequence
from contextlib import closing
from pathlib import Path
from typing import Any

from gazebo_lockstep import find_installation
from rl_training.evaluation import Table
from rl_training.progress import Listener, Progress, progress_bar
from rl_training.run import Run, read_config
from ur10_reach_env.envs.policy import load_policy
from ur10_reach_env.envs.settings import ArmSettings, EnvSettings, TaskSettings
from ur10_reach_env.judging.evaluation import play, summarize
from ur10_reach_env.judging.tables import print_summary
from ur10_reach_env.scene.cell import Cell
from ur10_reach_env.scene.scene import Scene
from ur10_reach_env.training import train
from ur10_reach_env.training.recipes import Procedure

CHECK_EPISODES = 200
CHECK_SHARE = 0.1  # Of the final episodes.
CHECK_SIMULATED_S = 640


def with_config(config: Path | None, given: dict[str, Any]) -> dict[str, Any]:
    """The file's settings, overridden by those given. A file for another task is refused."""
    from_file = read_config(config) if config else {}
    settings = {"task": "reach"} | from_file | given
    if from_file.get("task", settings["task"]) != settings["task"]:
        raise ValueError(f"{config} is for the task '{from_file['task']}', not '{settings['task']}'")
    return settings


def train_and_judge(
    settings: dict[str, Any], out: Path | None, resume: bool = False, listener: Listener = lambda _: None
) -> None:
    folder = out or _default_folder(settings["task"], resume)
    with progress_bar() as show:

        def tell(progress: Progress) -> None:
            show(progress)
            listener(progress)

        try:
            run = train(folder, resume, tell, **settings)
        except KeyboardInterrupt as interrupt:
            interrupt.add_note(f"To go on: ur10-rl train {settings['task']} --resume --out {folder}")
            raise
    arm = ArmSettings.among(run.read_settings().items())
    judge(run, [arm], check_in_gazebo=arm.sim == "mujoco" and not find_installation().problem)


def judge(run: Run, arms: Sequence[ArmSettings], check_in_gazebo: bool = False) -> None:
    """Evaluates the run's policy on each arm, prints the results beside those it has already, and writes the report."""
    from ur10_reach_env.judging.report import write_report

    episodes = Procedure.among(run.read_settings().items()).final_episodes
    policy = load_policy(run.policy)
    summaries = run.read_evaluation()
    run.read_progress()  # The report needs it, so damage is told before the evaluation.

    def evaluate(arm: ArmSettings, episodes: int) -> Table:
        settings = EnvSettings.parse(policy.env_settings(**dict(arm)))
        label, table = _label(settings), play(policy, settings, episodes)
        summaries[label] = summarize(table, settings) | {"sim": label}
        run.write_evaluation(summaries)
        return table

    tables = [evaluate(arm, episodes) for arm in arms]
    try:
        if check_in_gazebo:
            gazebo = ArmSettings.parse({"sim": "gazebo"})
            evaluate(gazebo, _episodes_to_check(tables[0], policy.settings.action_cycle_rate))
    except (ValueError, OSError) as error:
        logging.getLogger(__name__).warning("The check in Gazebo failed: %s", error)
    finally:  # Also after Ctrl-C.
        print_summary(*summaries.values())
        write_report(run, policy, list(summaries.values()), tables[0])
        print(f"Policy: {run.policy}\nReport: {run.report}")


def task_of(settings: dict[str, Any], out: Path | None, resume: bool) -> TaskSettings:
    """What `train_and_judge` is going to train for."""
    stored = Run(out or _default_folder(settings["task"], resume)).read_settings() if resume else {}
    return TaskSettings.among((stored | settings).items())


def _episodes_to_check(table: Table, rate: float) -> int:
    """Few enough to take seconds, also for a policy whose episodes all time out."""
    affordable = CHECK_SIMULATED_S * rate / table["steps"].mean()
    return math.ceil(min(CHECK_EPISODES, len(table["steps"]) * CHECK_SHARE, affordable))


def _label(settings: EnvSettings) -> str:
    """The kind of arm, which is gazebo also where robot servers run it."""
    if settings.sim == "remote":
        from ur10_reach_env.arms.remote import RemoteArm

        addresses = settings.addresses
        with closing(
            RemoteArm(
                addresses, Scene.of(Cell(mounting_height=settings.base_height)), len(addresses), settings.limits.period
            )
        ) as arm:
            if arm.sims == {"gazebo"}:
                return "gazebo"
    return settings.sim


def _default_folder(task: str, resume: bool) -> Path:
    if not resume:
        return Path("runs", f"{task}-{time.strftime('%Y%m%d-%H%M%S')}")
    if earlier := sorted(Path("runs").glob(f"{task}-[0-9]*/config.yaml")):
        return earlier[-1].parent
    raise FileNotFoundError(f"runs/ holds no run of {task} to resume; name its folder with --out")
