"""What a study measures, by the names that its file and its CSV use."""

from typing import NamedTuple

JOINTS = ("base", "shoulder", "elbow", "wrist1", "wrist2")
STATE = ("r", "polar", "azimuth", *(f"{joint}_{what}" for what in ("position", "velocity") for joint in JOINTS))
"""The published preset's observation."""
GROUPS = ("all", "success", "failure")


class Metric(NamedTuple):
    label: str
    spec: str
    """How it is written."""
    bounds: tuple[float, float] = (0, float("inf"))


def _share(label: str) -> Metric:
    return Metric(label, ".1%", (0, 1))


def _correlation(label: str) -> Metric:
    return Metric(label, ".2f", (-1, 1))


EPISODE_MEANS = {
    "return": Metric("return", ".1f", (-float("inf"), float("inf"))),
    "final_distance": Metric("final distance (m)", ".2f"),
    "steps": Metric("steps", ".1f"),
    "elapsed_time": Metric("time (s)", ".2f"),
}


def _means(group: str) -> dict[str, Metric]:
    return {f"{group}_{name}": metric for name, metric in EPISODE_MEANS.items()}


EPISODE_TABLES = {
    "Outcomes": {
        "success_rate": _share("success"),
        "collision_rate": _share("collision"),
        "failed_rate": _share("failed"),
        "timeout_rate": _share("time-out"),
        "training_success": _share("success over the training"),
        "training_hours": Metric("training (h)", ".3f"),
    },
    "All episodes": _means("all"),
    "Successful episodes": _means("success"),
    "Failed episodes": {"failure_collision_rate": _share("collision"), **_means("failure")},
}
TABLES = {
    "episodes": EPISODE_TABLES,
    "correlation": {
        "Correlation with the reward": {
            "correlation_r": _correlation("r"),
            "correlation_lead": _correlation("its lead over the next strongest"),
            "inner_correlation_r": _correlation("r, without the last step"),
        },
        "Joint positions' correlation, without the last step": {
            f"inner_correlation_{joint}_position": _correlation(joint) for joint in JOINTS
        },
        **EPISODE_TABLES,
    },
    "grid": {
        "The grid": {"grid_reached": _share("reached"), "grid_in_time": _share("reached within 1.2 s")},
        **EPISODE_TABLES,
    },
}
"""For each kind of measurement."""


def metrics(measure: str) -> dict[str, Metric]:
    return {name: metric for table in TABLES[measure].values() for name, metric in table.items()}
