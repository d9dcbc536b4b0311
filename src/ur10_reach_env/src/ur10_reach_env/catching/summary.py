"""The result of many throws, as JSON values and as a table."""

from typing import Any

import numpy as np

from rl_base.tables import TextEnum, TextTable, share
from rl_training.evaluation import Table
from rl_training.statistics import clopper_pearson, spread
from ur10_reach_env.mdp.balls.keeping import KEEP_S, Fate
from ur10_reach_env.mdp.balls.scoring import Outcome

FORMAT = 1

Summary = dict[str, Any]

_SPREADS = {
    "closest_approach": ("closest approach", 1000, "mm"),
    "intercept_error": ("tool to intercept at arrival", 1000, "mm"),
    "tool_speed": ("tool speed at the catch", 1000, "mm/s"),
    "needless_travel": ("tool travel for balls beyond reach", 1000, "mm"),
    "impact_speed": ("impact speed", 1, "m/s"),
    "impact_share": ("that over the ball's own", 100, "%"),
    "contact_height": ("height of the catch above the base", 100, "cm"),
}


def summarize(table: Table, **conditions: Any) -> Summary:
    """Of the rows that `score` gives. Every throw counts, also one that no arm could catch."""
    outcome = table["outcome"]
    catchable = ~np.isin(outcome, (Outcome.OUT_OF_REACH, Outcome.NEVER_CROSSES))
    return _rates(outcome, Outcome, conditions) | {
        "closest_approach": spread(table["closest_approach"][catchable]),
        "intercept_error": spread(table["intercept_error"][catchable]),
        "tool_speed": spread(table["tool_speed"][outcome == Outcome.CAUGHT]),
        "needless_travel": spread(table["tool_travel"][~catchable]),
    }


def summarize_cup(table: Table, **conditions: Any) -> Summary:
    """Of the rows that the task cup gives. The impact is that of each ball that touched the cup, kept or not."""
    touched = np.isfinite(table["impact_speed"])
    impact, own = table["impact_speed"][touched], np.linalg.norm(table["contact_velocity"][touched], axis=1)
    return _rates(table["outcome"], Fate, conditions) | {
        "closest_approach": spread(table["closest_approach"]),
        "impact_speed": spread(impact),
        "ball_speed": spread(own),
        "impact_share": spread(impact / own),
        "contact_height": spread(table["contact_position"][:, 2]),
    }


def _rates(outcome: np.ndarray, kinds: type[TextEnum], conditions: Summary) -> Summary:
    """The first of the kinds is the catch."""
    counts = {each.name.lower(): int(np.count_nonzero(outcome == each)) for each in kinds}
    caught, episodes = next(iter(counts.values())), len(outcome)
    return {
        "format": FORMAT,
        "episodes": episodes,
        **conditions,
        "catch_rate": caught / episodes,
        "catch_ci": clopper_pearson(caught, episodes),
        "collision_rate": counts["collision"] / episodes,
        "outcomes": counts,
    }


def overview(summary: Summary) -> TextTable:
    (catch, _), *misses = summary["outcomes"].items()
    rows = [
        ["throws", f"{summary['episodes']:,}"],
        [f"{catch} (95% interval)", share(summary["catch_rate"], summary["catch_ci"])],
        *([name.replace("_", " "), f"{count:,}"] for name, count in misses if count),
    ]
    for key, (label, factor, unit) in _SPREADS.items():
        if measured := summary.get(key):
            median, most = (f"{measured[name] * factor:.1f} {unit}" for name in ("median", "p95"))
            rows.append([label, f"median {median}, 95% {most}"])
    rule = (
        f"a ball of restitution {summary['restitution']:g} is kept if it lies in the cup after {KEEP_S:g} s"
        if "restitution" in summary
        else f"a catch is coming within {summary['catch_radius']:g} m of the ball"
    )
    return TextTable(f"{summary['throws']} throws: {rule}", ["", summary["sim"]], rows)
