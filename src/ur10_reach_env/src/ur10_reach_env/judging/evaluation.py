"""Judging a policy by the metrics of Pereira's section 3.3.5."""

from collections.abc import Callable
from contextlib import closing
from pathlib import Path
from typing import Any

import numpy as np

from rl_training.evaluation import Table, run_episodes
from rl_training.statistics import clopper_pearson
from ur10_reach_env.envs.checks import ARMS, metric_names
from ur10_reach_env.envs.environments import UR10VectorEnv
from ur10_reach_env.envs.policy import Policy, load_policy
from ur10_reach_env.envs.settings import EnvSettings
from ur10_reach_env.judging.baselines import Baseline, Ik, Jacobian, Random, Script
from ur10_reach_env.judging.lead_in import LeadIn
from ur10_reach_env.judging.motion import MotionMeter, motion_quality
from ur10_reach_env.judging.touch import touch_figures, without_mean
from ur10_reach_env.mdp.task import reward_of, rule_of

FORMAT = 1
OUTCOMES = ("success", "collision", "failed", "timeout")
"""Only a task that can fail has the third."""
BASELINES: dict[str, Callable[[int], Baseline]] = {
    "random": Random,
    "ik": lambda _: Ik(),
    "jacobian": lambda _: Jacobian(),
    "script": lambda _: Script(),
}
"""Each is made from a seed."""
SETTLED_EPISODES = {"mujoco": 100, "gazebo": 4, "remote": 0, "ros_control": 0}
"""Where episodes stop at the threshold, this many run again to their end. An arm that may be real is spared that."""

Act = Callable[[Any], Any]


def evaluate_policy(policy: str | Path, episodes: int = 1000, seed: int = 0, **overrides: Any) -> dict[str, Any]:
    """What `ur10-rl evaluate POLICY --json` prints, with these settings in place of the policy's own."""
    act, settings = actor(policy, seed, **overrides)
    return evaluate(act, settings, episodes, seed)[0]


def actor(policy: str | Path, seed: int = 0, **overrides: Any) -> tuple[Policy | Baseline, EnvSettings]:
    """For what `load_policy` takes, and for the name of a baseline."""
    if policy in BASELINES:
        baseline = BASELINES[str(policy)](seed)
        settings = EnvSettings.parse(overrides | baseline.settings)
        baseline.check(settings)
        return baseline, settings
    loaded = load_policy(policy, overrides.get("task"), overrides.get("robot"))
    return loaded, EnvSettings.parse(loaded.env_settings(**overrides))


def evaluate(
    act: Policy | Baseline, settings: EnvSettings, episodes: int, seed: int = 0
) -> tuple[dict[str, Any], Table]:
    """The summary with the quality of the motion, and a row for each episode."""
    table = held = play(act, settings, episodes, seed, metered=settings.task.held)
    if not settings.task.held and (count := min(episodes, SETTLED_EPISODES[settings.arm.sim])):
        held = play(act, settings.replace(hold=True, gui=False), count, seed, metered=True)
    motion = motion_quality(held, settings.make_task()) if "joint_path" in held else None
    how = act.description if isinstance(act, Baseline) else how_trained(act)
    return summarize(table, settings) | {"motion": motion, "trained": how}, table


def how_trained(policy: Policy) -> str:
    facts = {"reward": None, "imitation": 0, "init": None} | dict(policy.training)
    if "algo" not in facts:
        return "its file does not say; format version 1 imitated a teacher by default"
    if facts.get("own_model"):
        return f"your own {str(facts['algo']).upper()} model, after {facts.get('steps', 0):,} steps"
    source = f"{facts['reward']} as its reward" if facts["reward"] else "the task's reward"
    source = f"{source} and by imitation" if facts["imitation"] else f"{source}, without imitation"
    start = f", starting from {facts['init']}" if facts["init"] else ""
    start += f", for the task {policy.origin}" if policy.origin else ""
    return f"{str(facts['algo']).upper()}, up to {facts.get('steps', 0):,} steps, from {source}{start}"


def play(act: Act, settings: EnvSettings, episodes: int, seed: int = 0, metered: bool = False) -> Table:
    """A row for each distinct episode. A seed gives the same ones on any kind and number of arms."""
    if seed < 0:
        raise ValueError(f"seed must not be negative, but is {seed}")
    arms = min(max(episodes, 1), settings.arm.parallel_arms)
    with closing(UR10VectorEnv(arms, autoreset_mode="Disabled", **settings.flat())) as env:
        if isinstance(act, Baseline):
            act.episodes = env.episodes
        task, led_in = env.episodes.task, LeadIn(MotionMeter(env) if metered else env, env.episodes)
        return run_episodes(
            led_in, act, task.distinct(episodes), task.unseen_seed + seed, led_in.count, env.episodes.reward_keys
        )


def outcomes(table: Table) -> dict[str, np.ndarray]:
    masks = {"success": table["is_success"], "collision": table["collision"]}
    masks |= {"failed": table["failed"]} if "failed" in table else {}
    return masks | {"timeout": ~np.any(list(masks.values()), axis=0)}


def reward_terms(table: Table, settings: EnvSettings) -> dict[str, float]:
    """What each adds to the mean return."""
    return {name: float(table[f"reward_{name}"].mean()) for name in reward_of(settings.make_task()).names}


def summarize(table: Table, settings: EnvSettings) -> dict[str, Any]:
    """JSON values. A mean over no episodes is None."""
    masks, episodes = outcomes(table), len(table["steps"])
    measures = {
        "return": table["return"],
        "steps": table["steps"],
        "final_distance": table["distance"],
        "elapsed_time": table["steps"] / settings.task.action_cycle_rate,
    }
    groups = {"all": np.ones(episodes, dtype=bool), **masks, "failure": ~masks["success"]}
    by_outcome = {name: _describe(measures, mask) for name, mask in groups.items()}
    summary: dict[str, Any] = {"format": FORMAT, "episodes": episodes}
    summary |= {"task": settings.name, "robot": settings.cell.robot, "sim": settings.arm.sim}
    summary |= settings.task.model_dump(mode="json", include={"preset", "threshold", "angle_threshold"})
    summary |= {"hold": settings.task.held, "rule": rule_of(settings.make_task())}
    for name, mask in masks.items():
        summary |= {f"{name}_rate": float(mask.mean()), f"{name}_ci": clopper_pearson(int(mask.sum()), episodes)}
    summary |= touch_figures(table, settings)
    averaged = [name for name in metric_names(settings.make_task(ARMS)) if name not in without_mean(table, settings)]
    means = {name: float(table[name].mean()) for name in averaged}
    return summary | {
        "mean_return": by_outcome["all"]["mean_return"],
        "mean_steps": by_outcome["success"]["mean_steps"],
        "mean_final_distance": by_outcome["all"]["mean_final_distance"],
        "median_final_distance": float(np.median(table["distance"])),
        "by_outcome": by_outcome,
        "reward_terms": reward_terms(table, settings),
        "metrics": {name: mean for name, mean in means.items() if np.isfinite(mean)},
    }


def _describe(measures: Table, mask: np.ndarray) -> dict[str, float | None]:
    figures = {
        f"{statistic.__name__}_{name}": float(statistic(values[mask])) if mask.any() else None
        for name, values in measures.items()
        for statistic in (np.mean, np.std)
    }
    return {"episodes": int(mask.sum()), **figures}
