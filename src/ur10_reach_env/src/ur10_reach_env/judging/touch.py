"""What an evaluation tells of a task that touches. A task of one's own gets the figures that its metrics allow."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from rl_training.evaluation import Table
from rl_training.statistics import clopper_pearson, spread
from ur10_reach_env.envs.settings import EnvSettings

DRAWN = {"object_mass": "mass (kg)", "object_friction": "friction", "object_size": "size (m)"}
"""The metrics that tell what an episode drew, with their labels."""


def stages_of(table: Table, settings: EnvSettings) -> Sequence[str]:
    """Those that the metric `stage` indexes."""
    return getattr(settings.kind, "stages", ()) if "stage" in table else ()


def touch_figures(table: Table, settings: EnvSettings) -> dict[str, Any]:
    """JSON values."""
    figures: dict[str, Any] = {}
    if stages := stages_of(table, settings):
        reached = table["stage"][~table["is_success"]]
        figures["failures_by_stage"] = {name: int(np.sum(reached == index)) for index, name in enumerate(stages)}
    if "peak_force" in table:
        figures["peak_force"] = spread(table["peak_force"])
        if limit := getattr(settings.task, "max_force", None):
            over = table["peak_force"] > limit
            figures |= {"max_force": limit, "over_force_rate": float(over.mean())}
            figures["over_force_ci"] = clopper_pearson(int(over.sum()), len(over))
    return figures


def without_mean(table: Table, settings: EnvSettings) -> set[str]:
    """The metrics whose mean says nothing of the policy, or nothing that `touch_figures` does not."""
    names = {"stage"} if stages_of(table, settings) else set()
    if settings.scene.touches:
        names |= {*DRAWN, "over_force"} if hasattr(settings.task, "max_force") else {*DRAWN}
    return names
