"""An evaluation's summary as tables."""

import math
from collections.abc import Sequence
from typing import Any

from rl_base.tables import TextTable, share
from rl_training.statistics import Estimate
from ur10_reach_env.judging.evaluation import OUTCOMES

Summary = dict[str, Any]


MOTION = {
    "settled_error": ("settled error (mm)", 1000, 2),
    "settled_angle": ("settled angle (°)", 180 / math.pi, 2),
    "time_to_arrive": ("time to 1 cm (s)", 1, 2),
    "time_over_straight": ("  over a straight move's", 1, 2),
    "joint_path": ("joint path (rad)", 1, 2),
    "path_over_straight": ("  over a straight move's ", 1, 2),
    "jerk": ("jerk (rad/s³)", 1, 0),
    "reversals": ("reversals", 1, 0),
    "resting_speed": ("speed at rest (mrad/s)", 1000, 2),
}
"""Label, factor and digits. Rows go by their label, so a trailing space keeps the two alike ones apart."""
DIFFERENCES = {
    "success_rate": ("success (points)", 100, 2),
    "collision_rate": ("collision (points)", 100, 2),
    "time_to_success": ("time to success (s)", 1, 2),
    **{key: MOTION[key] for key in ("settled_error", "time_to_arrive", "joint_path")},
}


def overview(summaries: Sequence[Summary]) -> TextTable:
    """A column for each policy, or for each evaluation of one."""
    first = summaries[0]
    rule = first.get("rule") or f"{'ending' if first['hold'] else 'coming'} within {first['threshold']:g} m"
    title = f"{first['task']} ({first['preset']}) on the {first.get('robot', 'ur10')}: success is {rule}; 95% intervals"
    columns = [
        {
            "episodes": f"{summary['episodes']:,}",
            **{
                name: share(summary[f"{name}_rate"], summary[f"{name}_ci"])
                for name in OUTCOMES
                if f"{name}_rate" in summary
            },
            "steps to success": "-" if summary["mean_steps"] is None else f"{summary['mean_steps']:.1f}",
            **_of_touching(summary),
            **{name: f"{mean:.4g}" for name, mean in summary.get("metrics", {}).items()},
        }
        for summary in summaries
    ]
    return _side_by_side(title, summaries, columns)


def _of_touching(summary: Summary) -> dict[str, str]:
    cells = {f"failures at {stage}": f"{count:,}" for stage, count in summary.get("failures_by_stage", {}).items()}
    if force := summary.get("peak_force"):
        cells["peak force (N): median, 95%, max"] = ", ".join(f"{force[key]:.1f}" for key in ("median", "p95", "max"))
    if "max_force" in summary:
        cells[f"over {summary['max_force']:g} N"] = share(summary["over_force_rate"], summary["over_force_ci"])
    return cells


def motion(summaries: Sequence[Summary]) -> TextTable:
    columns = [
        {"episodes": f"{summary['motion']['episodes']:,}"} if summary.get("motion") else {} for summary in summaries
    ]
    for column, summary in zip(columns, summaries, strict=True):
        for key, (label, factor, digits) in MOTION.items():
            if spread := (summary.get("motion") or {}).get(key):
                column[label] = f"{spread['median'] * factor:.{digits}f} ({spread['p95'] * factor:.{digits}f})"
    return _side_by_side("Motion, in episodes that run to their end: median (95th percentile)", summaries, columns)


def differences(rows: Sequence[Summary]) -> TextTable:
    """A column for each policy but the first."""
    columns = [
        {
            label: f"{Estimate(*(factor * x for x in (found['difference'], *found['ci']))):+z.{digits}f}"
            for key, (label, factor, digits) in DIFFERENCES.items()
            if (found := row.get(key))
        }
        for row in rows
    ]
    title = f"Each minus {rows[0]['against']}, with paired 95% intervals. Means are over the targets that both reach"
    return _side_by_side(title, rows, columns)


def _side_by_side(title: str, summaries: Sequence[Summary], columns: Sequence[dict[str, str]]) -> TextTable:
    names = dict.fromkeys(name for column in columns for name in column)
    rows = [[name, *(column.get(name, "-") for column in columns)] for name in names]
    return TextTable(title, ["", *(summary.get("policy") or summary["sim"] for summary in summaries)], rows)


def by_outcome(summary: Summary) -> TextTable:
    digits = {"return": 1, "final_distance": 3, "steps": 1, "elapsed_time": 2}
    rows = [
        [
            "no success" if outcome == "failure" else outcome,
            f"{figures['episodes']:,}",
            *(f"{figures[f'mean_{name}']:.{n}f} ±{figures[f'std_{name}']:.{n}f}" for name, n in digits.items()),
        ]
        for outcome, figures in summary["by_outcome"].items()
        if figures["episodes"]
    ]
    header = ["outcome", "count", "return", "distance (m)", "steps", "time (s)"]
    return TextTable(f"By outcome on {summary['sim']}: mean ± standard deviation", header, rows)


def reward_terms(summaries: Sequence[Summary]) -> TextTable:
    columns = [{name: f"{mean:z.3f}" for name, mean in each.get("reward_terms", {}).items()} for each in summaries]
    return _side_by_side("The mean return, by the terms of the reward", summaries, columns)


def print_summary(*summaries: Summary) -> None:
    overview(summaries).print()
    if any(summary.get("motion") for summary in summaries):
        motion(summaries).print()
    by_outcome(summaries[0]).print()
    if len(summaries[0].get("reward_terms", ())) > 1:
        reward_terms(summaries).print()
    print(f"The policy: {summaries[0].get('trained', 'its training is not on record')}.")


def print_comparison(result: Summary) -> None:
    summaries = result["policies"]
    overview(summaries).print()
    if any(summary["motion"] for summary in summaries):
        motion(summaries).print()
    differences(result["differences"]).print()
    for summary in summaries:
        print(f"{summary['policy']}: {summary['trained']}.")
