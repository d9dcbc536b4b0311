"""One agent with one seed: its training, and a row of figures for each of its tests."""

import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any

import numpy as np

from rl_training.run import Run
from rl_training.trials.folder import Json
from rl_training.trials.runner import POLICY
from ur10_reach_env.catching.grid import reach_grid
from ur10_reach_env.envs.environments import UR10VectorEnv
from ur10_reach_env.envs.policy import Policy, load_policy
from ur10_reach_env.envs.settings import EnvSettings
from ur10_reach_env.judging.evaluation import OUTCOMES, play, summarize
from ur10_reach_env.judging.lead_in import LeadIn
from ur10_reach_env.mdp.task import UNSEEN_SEED
from ur10_reach_env.training import train
from ur10_studies.definition import RANDOM, Progress, settings_under
from ur10_studies.metrics import EPISODE_MEANS, GROUPS, STATE

CURVES = ("steps", "mean_return", "mean_length", *(f"{name}_rate" for name in OUTCOMES))

Act = Callable[[Any], Any]
NO_CHECKPOINTS: dict[str, Any] = {"checkpoint_seconds": 1e9}


@contextmanager
def scratch_run() -> Iterator[Run]:
    """A run folder on the trial's own node."""
    with tempfile.TemporaryDirectory() as folder:
        yield Run(Path(folder))


def run_trial(parameters: Json, keep_policy: bool = False) -> list[Json]:
    settings = dict(parameters)
    tests, measure, episodes, seed = (settings.pop(key) for key in ("tests", "measure", "episodes", "seed"))
    rows = []
    with scratch_run() as run:
        learning = {} if settings.get("algo") == RANDOM else _train(run, settings | {"seed": seed})
        for number, test in enumerate(tests):
            env = settings_under(settings, test)
            act = _policy_after(run, env, Progress.among(test.items()).progress) if learning else _random(seed, env)
            if isinstance(act, Policy):  # It refuses a cell that it is not for, and keeps its observation.
                env = EnvSettings.parse(act.env_settings(**env.flat()))
            row = {"seed": seed, "test": number, **_episodes(act, env, episodes, seed)}
            if measure == "correlation":
                row |= _correlations(act, env, episodes, seed)
            elif measure == "grid":
                assert isinstance(act, Policy)
                row |= _grid(act, env)
            rows.append(row | learning)
        if keep_policy and learning:
            rows[0][POLICY] = run.policy.read_bytes()
    return rows


def _train(run: Run, settings: Json) -> Json:
    import rl_training.sb3.training  # noqa: F401  Loading torch is no part of the training's time.

    began = time.process_time()
    history = train(run.folder, **NO_CHECKPOINTS | settings).read_progress()
    curves = {f"curve_{name}": [row[name] for row in history] for name in CURVES if name in history[0]}
    return {"training_hours": (time.process_time() - began) / 3600, **curves}


def _policy_after(run: Run, env: EnvSettings, progress: float) -> Policy:
    saved = [int(row["steps"]) for row in run.read_progress()]
    return load_policy(run.snapshot(min(saved, key=lambda steps: abs(steps - progress * saved[-1]))), env.kind)


def _random(seed: int, env: EnvSettings) -> Act:
    rng = np.random.default_rng(seed)
    return lambda observation: rng.uniform(-1, 1, (len(observation), env.actions))


def _episodes(act: Act, env: EnvSettings, episodes: int, seed: int) -> Json:
    summary = summarize(play(act, env, episodes, seed), env)
    groups = summary["by_outcome"]
    failures = groups["failure"]["episodes"]
    return {
        "episodes": episodes,
        **{f"{name}_rate": summary[f"{name}_rate"] for name in OUTCOMES if f"{name}_rate" in summary},
        **dict(zip(("success_low", "success_high"), summary["success_ci"], strict=True)),
        "failure_collision_rate": groups["collision"]["episodes"] / failures if failures else None,
        **{
            f"{group}_{name}{suffix}": groups[group][f"{statistic}_{name}"]
            for group in GROUPS
            for name in EPISODE_MEANS
            for statistic, suffix in (("mean", ""), ("std", "_std"))
        },
    }


def _grid(policy: Policy, env: EnvSettings) -> Json:
    grid = reach_grid(policy, **env.flat())
    count = len(grid.targets)
    seconds = np.ma.masked_invalid(grid.seconds).tolist()
    return {"grid_reached": grid.reached / count, "grid_in_time": grid.in_time / count, "grid_seconds": seconds}


def _correlations(act: Act, settings: EnvSettings, episodes: int, seed: int) -> Json:
    """Pearson's coefficient between each step's reward and the state that it led to, within each episode."""
    records = _record(act, settings, episodes, seed)
    row: Json = {}
    for name, steps in (("correlation", slice(None)), ("inner_correlation", slice(-1))):
        each = np.ma.masked_invalid([pearson(record[steps]) for record in records])
        row |= {f"{name}_{part}": mean for part, mean in zip(STATE, each.mean(axis=0).tolist(), strict=True)}
        row[f"{name}_r_by_episode"] = each[:, 0].tolist()
    first, *others = (abs(row[f"correlation_{part}"] or 0) for part in STATE)
    return row | {"correlation_lead": first - max(others)}


def _record(act: Act, settings: EnvSettings, count: int, seed: int) -> list[np.ndarray]:
    """For each episode, a row a step: the state, then the reward."""
    with closing(UR10VectorEnv(count, autoreset_mode="Disabled", **settings.flat())) as env:
        led_in = LeadIn(env, env.episodes)
        observation, _ = led_in.reset(seed=UNSEEN_SEED + seed)
        steps, counted, to_end = [], [], np.full(count, 2 if led_in.count else 1)
        while (to_end > 0).any():
            observation, reward, terminated, truncated, _ = env.step(act(observation))
            steps.append(np.column_stack([observation, reward]))
            counted.append(to_end == 1)
            if (ended := terminated | truncated).any():
                to_end -= ended
                observation, _ = env.reset(options={"reset_mask": ended})  # Or an arm would push on into the ground.
    return [arm[rows] for arm, rows in zip(np.stack(steps, axis=1), np.stack(counted, axis=1), strict=True)]


def pearson(record: np.ndarray) -> np.ndarray:
    """Of each column but the last with the last. NaN where one is constant."""
    if len(record) < 2:
        return np.full(record.shape[1] - 1, np.nan)
    with np.errstate(divide="ignore", invalid="ignore"):
        return np.corrcoef(record, rowvar=False)[-1, :-1]
