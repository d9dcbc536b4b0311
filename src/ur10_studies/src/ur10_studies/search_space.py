"""A search-space file."""

from pathlib import Path
from typing import Any

from rl_training.trials.folder import Json
from rl_training.trials.space import Interval, Space
from ur10_reach_env.arms.perturbations import Perturbations
from ur10_reach_env.training.recipes import Recipe, TrainingEpisodes
from ur10_studies.definition import read_versioned

PUBLISHED = Path(__file__).with_name("spaces")
MAX_CHOICES = 100
FIXED = {"seed", "steps", "evaluations", "eval_episodes", "checkpoint_seconds"}
"""All trials share these, and the task with its reward: otherwise their returns could not be compared."""


def read_space(path: Path | None, settings: Json) -> Space:
    """Without a path, Pereira's for the algorithm. Every choice and bound is tried on `settings`."""
    path = path or PUBLISHED / f"{Recipe.resolve(settings).procedure.algo}.yaml"
    if not (entries := read_versioned(path)):
        raise ValueError(f"{path} names no setting to search")
    space = {}
    for name, values in entries.items():
        try:
            space[name] = _dimension(name, values, settings)
        except ValueError as error:
            raise ValueError(f"{path}: {name}: {str(error).removeprefix(f'{name}: ')}") from None
    return space


def _dimension(name: str, values: Any, settings: Json) -> list[Any] | Interval:
    def typed(value: Any) -> Any:
        return Recipe.resolve(settings | {name: value}).as_json()[name]

    dimension: list[Any] | Interval
    if isinstance(values, dict):
        dimension = Interval.parse(values)
        typed(dimension.low), typed(dimension.high)
    elif isinstance(values, list) and 1 <= len(values) <= MAX_CHOICES:
        dimension = [typed(value) for value in values]
    else:
        raise ValueError(f"give 1 to {MAX_CHOICES} choices, as [1, 2], or an interval, as {{low: 1, high: 2}}")
    searchable = dict(Recipe.resolve(settings).learner) | TrainingEpisodes.model_fields | Perturbations.model_fields
    if name in FIXED or name not in searchable:
        raise ValueError("must be the same in all trials; give it as an option")
    return dimension
