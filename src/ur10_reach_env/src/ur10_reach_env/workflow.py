"""The main job from end to end, as the command line and train.launch both run it."""

import json
import time
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from rl_training.files import atomic_write
from rl_training.progress import Listener, Progress, progress_bar
from rl_training.run import Run
from ur10_reach_env.evaluation import play, summarize
from ur10_reach_env.policy import load_policy
from ur10_reach_env.recipes import Procedure
from ur10_reach_env.settings import ArmSettings, EnvSettings
from ur10_reach_env.tables import print_summary
from ur10_reach_env.training import train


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
    judge(run, [ArmSettings.among(run.read_settings().items())])


def judge(run: Run, arms: Sequence[ArmSettings]) -> None:
    """Evaluates the run's policy on each arm, prints the results beside those it has already, and writes the report."""
    from ur10_reach_env.report import write_report

    episodes = Procedure.among(run.read_settings().items()).final_episodes
    policy = load_policy(run.policy)
    summaries = json.loads(run.evaluation.read_bytes()) if run.evaluation.exists() else {}
    tables = []
    for arm in arms:
        settings = EnvSettings.parse(policy.env_settings(**dict(arm)))
        tables.append(play(policy, settings, episodes))
        summaries[arm.sim] = summarize(tables[-1], settings)
        with atomic_write(run.evaluation) as file:
            file.write(json.dumps(summaries, indent=1).encode())
    print_summary(*summaries.values())
    write_report(run, policy, list(summaries.values()), tables[0])
    print(f"Policy: {run.policy}\nReport: {run.report}")


def _default_folder(task: str, resume: bool) -> Path:
    if not resume:
        return Path("runs", f"{task}-{time.strftime('%Y%m%d-%H%M%S')}")
    if earlier := sorted(Path("runs").glob(f"{task}-[0-9]*")):
        return earlier[-1]
    raise FileNotFoundError(f"runs/ holds no run of {task} to resume; name its folder with --out")
