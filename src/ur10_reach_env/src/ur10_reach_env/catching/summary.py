"""The result of many throws, as JSON values and as a table."""

from typing import Any

import numpy as np

from rl_base.tables import TextTable, share
from rl_training.evaluation import Table
from rl_training.statistics import clopper_pearson
from ur10_reach_env.robots.joints import Array
from ur10_reach_env.tasks.balls.scoring import Outcome

FORMAT = 1

Summary = dict[str, Any]


def summarize(table: Table, **conditions: Any) -> Summary:
    """Of the rows that `score` gives. Every throw counts, also one that no arm could catch."""
    outcome, episodes = table["outcome"], len(table["outcome"])
    counts = {each.name.lower(): int(np.count_nonzero(outcome == each)) for each in Outcome}
    catchable = ~np.isin(outcome, (Outcome.OUT_OF_REACH, Outcome.NEVER_CROSSES))
    return {
        "format": FORMAT,
        "episodes": episodes,
        **conditions,
        "catch_rate": counts["caught"] / episodes,
        "catch_ci": clopper_pearson(counts["caught"], episodes),
        "collision_rate": counts["collision"] / episodes,
        "outcomes": counts,
        "closest_approach": _spread(table["closest_approach"][catchable]),
        "intercept_error": _spread(table["intercept_error"][catchable]),
        "tool_speed": _spread(table["tool_speed"][outcome == Outcome.CAUGHT]),
        "needless_travel": _spread(table["tool_travel"][~catchable]),
    }


def _spread(values: Array) -> dict[str, float] | None:
    values = values[np.isfinite(values)]
    if not len(values):
        return None
    return dict(zip(("median", "p95", "max"), np.percentile(values, (50, 95, 100)).tolist(), strict=True))


def overview(summary: Summary) -> TextTable:
    rows = [
        ["throws", f"{summary['episodes']:,}"],
        ["caught (95% interval)", share(summary["catch_rate"], summary["catch_ci"])],
    ]
    rows += [
        [each.text, f"{count:,}"] for each in Outcome if each and (count := summary["outcomes"][each.name.lower()])
    ]
    for key, label, unit in (
        ("closest_approach", "closest approach", "mm"),
        ("intercept_error", "tool to intercept at arrival", "mm"),
        ("tool_speed", "tool speed at the catch", "mm/s"),
        ("needless_travel", "tool travel for balls beyond reach", "mm"),
    ):
        if spread := summary[key]:
            rows.append([label, f"median {spread['median'] * 1000:.1f} {unit}, 95% {spread['p95'] * 1000:.1f} {unit}"])
    title = f"{summary['throws']} throws: a catch is coming within {summary['catch_radius']:g} m of the ball"
    return TextTable(title, ["", summary["sim"]], rows)
