"""The defaults that the help shows where they come from a task or a policy."""

from ur10_reach_env.scene.cell import Cell
from ur10_reach_env.tasks.registry import TASKS
from ur10_rl.parser import worded


def of_a_policy() -> dict[str, str]:
    names = [*Cell.model_fields, *(name for task in TASKS.values() for name in task.Settings.model_fields)]
    return dict.fromkeys(names, "the policy's")


def of_a_training() -> dict[str, str]:
    """Under the default preset. A setting of an algorithm that no task has by default shows its value for reach."""
    from rl_training.learners import LEARNERS
    from ur10_reach_env.training.recipes import Recipe

    def resolved(**settings: str) -> dict[str, str]:
        recipe = Recipe.resolve(settings)
        values = recipe.as_json() | {"mounting_height": recipe.env.scene.mounting_height}
        return {name: worded(value) for name, value in values.items()}

    tasks_with: dict[str, dict[str, list[str]]] = {}
    for task in TASKS:
        for name, value in resolved(task=task).items():
            tasks_with.setdefault(name, {}).setdefault(value, []).append(task)
    by_algorithm = {name: value for algo in LEARNERS for name, value in resolved(algo=algo).items()}
    return by_algorithm | {name: _by_task(values) for name, values in tasks_with.items()}


def _by_task(tasks_with: dict[str, list[str]]) -> str:
    if len(tasks_with) == 1:
        return next(iter(tasks_with))
    return "; ".join(f"{value} for {', '.join(tasks)}" for value, tasks in tasks_with.items() if value)
