"""Several policies and baselines on the same targets, and by how much they differ."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from rl_training.evaluation import Table
from rl_training.statistics import paired_means, paired_shares
from ur10_reach_env.envs.policy import PORTABLE, Policy
from ur10_reach_env.envs.settings import EnvSettings, with_mounting_height
from ur10_reach_env.judging.baselines import Baseline
from ur10_reach_env.judging.evaluation import BASELINES, FORMAT, actor, evaluate
from ur10_reach_env.mdp.settings import overlaid

MAX_CONTENDERS = 12
OWN = PORTABLE | {"reward", "collision_cost", "joint_penalty", "log_coefficient", "max_steps"}
"""What each policy keeps. The rest of the task, and the cell, are the first policy's."""


class Contender(NamedTuple):
    name: str
    act: Policy | Baseline
    settings: EnvSettings


def contenders(names: Sequence[str | Path], seed: int = 0, **overrides: Any) -> list[Contender]:
    """Each of what `actor` takes, in the task and the cell of the first that is a policy."""
    if len(names) > MAX_CONTENDERS:
        raise ValueError(f"{MAX_CONTENDERS} policies can be compared at most, not {len(names)}")
    name = next((name for name in names if name not in BASELINES), names[0])
    first = Contender(str(name), *actor(name, seed, **overrides))
    given = with_mounting_height(overrides)
    return [first if each == name else _beside(first, each, seed, given) for each in names]


def _beside(first: Contender, name: str | Path, seed: int, given: dict[str, Any]) -> Contender:
    task, cell = first.settings.task, first.settings.cell
    shared = {key: value for key, value in (*task, *cell) if name in BASELINES or key not in OWN}
    shared |= {"hold": task.held}
    try:
        act, settings = actor(name, seed, **overlaid(shared, given))
    except ValueError as error:
        raise ValueError(f"{name} cannot run in the task and cell of {first.name}: {error}") from None
    if settings.task.aim != task.aim and first.settings.scene.tool_offset.any():
        raise ValueError(f"{first.name} and {name} cannot be compared: one aims the tool's tip, and one the flange")
    if "max_steps" not in given:  # Each has as many seconds.
        steps = task.max_steps * settings.task.action_cycle_rate / task.action_cycle_rate
        settings = settings.replace(max_steps=max(round(steps), 1))
    return Contender(str(name), act, settings)


def compare(entries: Sequence[Contender], episodes: int, seed: int = 0) -> tuple[dict[str, Any], list[Table]]:
    """JSON values: each one's summary, and each later one's differences from the first. Also a table for each."""
    summaries, tables = zip(*(evaluate(each.act, each.settings, episodes, seed) for each in entries), strict=True)
    measures = [dict(_measures(table, each.settings)) for table, each in zip(tables, entries, strict=True)]
    return {
        "format": FORMAT,
        "policies": [{"policy": each.name} | summary for each, summary in zip(entries, summaries, strict=True)],
        "differences": [
            {"policy": each.name, "against": entries[0].name}
            | {name: _difference(values, measures[0][name]) for name, values in own.items()}
            for each, own in zip(entries[1:], measures[1:], strict=True)
        ],
    }, list(tables)


def _measures(table: Table, settings: EnvSettings) -> Iterator[tuple[str, np.ndarray]]:
    """A flag or a number for each episode. A number counts only where the episode is a success."""
    yield "success_rate", table["is_success"]
    yield "collision_rate", table["collision"]
    numbers = table | {"settled_error": table["distance"]}
    names = ["settled_error", "time_to_arrive", "joint_path"]
    if not settings.task.held:
        numbers, names = {"time_to_success": table["steps"] / settings.task.action_cycle_rate}, ["time_to_success"]
    yield from ((name, np.where(table["is_success"], numbers[name], np.nan)) for name in names)


def _difference(own: np.ndarray, first: np.ndarray) -> dict[str, Any] | None:
    both = np.isfinite(own) & np.isfinite(first)
    if own.dtype != bool and both.sum() < 2:
        return None
    value, *interval = (paired_shares if own.dtype == bool else paired_means)(own[both], first[both])
    return {"difference": value, "ci": interval, "episodes": int(both.sum())}
