"""An evaluation's summary as tables."""

from collections.abc import Sequence
from typing import Any

from rl_base.tables import TextTable, share
from ur10_reach_env.judging.evaluation import OUTCOMES

Summary = dict[str, Any]


def overview(summaries: Sequence[Summary]) -> TextTable:
    """A column for each evaluation of one policy."""
    first = summaries[0]
    rule = "ending" if first["hold"] else "coming"
    title = f"{first['task']} ({first['preset']}): success is {rule} within {first['threshold']:g} m; 95% intervals"
    columns = [
        {
            "episodes": f"{summary['episodes']:,}",
            **{name: share(summary[f"{name}_rate"], summary[f"{name}_ci"]) for name in OUTCOMES},
            "steps to success": "-" if summary["mean_steps"] is None else f"{summary['mean_steps']:.1f}",
            "median distance": f"{summary['median_final_distance'] * 1000:.2f} mm",
        }
        for summary in summaries
    ]
    rows = [[name, *(column[name] for column in columns)] for name in columns[0]]
    return TextTable(title, ["", *(summary["sim"] for summary in summaries)], rows)


def by_outcome(summary: Summary) -> TextTable:
    digits = {"return": 1, "final_distance": 3, "steps": 1, "elapsed_time": 2}
    rows = [
        [
            outcome,
            f"{figures['episodes']:,}",
            *(f"{figures[f'mean_{name}']:.{n}f} ±{figures[f'std_{name}']:.{n}f}" for name, n in digits.items()),
        ]
        for outcome, figures in summary["by_outcome"].items()
        if figures["episodes"]
    ]
    header = ["outcome", "count", "return", "distance (m)", "steps", "time (s)"]
    return TextTable(f"By outcome on {summary['sim']}: mean ± standard deviation", header, rows)


def print_summary(*summaries: Summary) -> None:
    overview(summaries).print()
    by_outcome(summaries[0]).print()
