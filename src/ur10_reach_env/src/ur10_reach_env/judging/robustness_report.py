"""What `measure_robustness` found, as tables and as a page with plots."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
from matplotlib.axes import Axes

from rl_base.tables import TextTable, share
from rl_training.report import Block, Picture, panels, write_page
from ur10_reach_env.judging.robustness import COMBINED, KEPT_SHARE, LADDERS, Json

COLOURS = {"mujoco": "#2b6cb0", "gazebo": "#e08a1e"}
BREAKING = f"A level breaks the policy when under {KEPT_SHARE:.0%} of the unperturbed success is left"


def tables(result: Json) -> list[TextTable]:
    return [_overview(result), *(_limits(sim, ladders) for sim, ladders in _climbed(result).items())]


def write_report(path: Path, result: Json) -> None:
    combined = ", ".join(f"{name} {' to '.join(map(str, np.ravel(level)))}" for name, level in COMBINED.items())
    overview, *limits = tables(result)
    summary: list[Block] = [
        _curves(result) if limits else "The policy never succeeds, even unperturbed.",
        overview,
        f"Combined is all of these at once: {combined}.",
        f"The policy: {result['trained']}.",
    ]
    sections: dict[str, Sequence[Block]] = {"Result": summary}
    if limits:
        sections["One at a time"] = limits
    write_page(path, f"Robustness of {result['policy']}", sections)


def _climbed(result: Json) -> dict[str, Json]:
    return {sim: found["perturbations"] for sim, found in result["sims"].items() if found["perturbations"]}


def _overview(result: Json) -> TextTable:
    sims = result["sims"].values()
    rows = [["episodes", *(f"{found['unperturbed']['episodes']:,}" for found in sims)]]
    for case in ("unperturbed", "combined"):
        rows.append([case, *(share(found[case]["success_rate"], found[case]["success_ci"]) for found in sims)])
    return TextTable(f"{result['task']}: success is {result['rule']}; 95% intervals", ["", *result["sims"]], rows)


def _limits(sim: str, ladders: Json) -> TextTable:
    rows = []
    for name, found in ladders.items():
        cells = [f"{rung['level']:g} ({rung['success_rate']:.1%})" for rung in found["levels"]]
        breaks = "no sensible level" if found["breaks_at"] is None else cells.pop()
        rows.append([name, LADDERS[name].unit, cells[-1] if cells else "-", breaks])
    return TextTable(f"On {sim}. {BREAKING}", ["perturbation", "unit", "holds at", "breaks at"], rows)


def _curves(result: Json) -> Picture:
    figure, axes = panels(3, rows=3, height=2.5)
    for panel, (name, ladder) in zip(axes, LADDERS.items(), strict=True):
        for sim, ladders in _climbed(result).items():
            _draw(panel, sim, result["sims"][sim]["unperturbed"], ladders[name])
        panel.set_xticks(range(len(ladder.levels) + 1), ["none", *(f"{level:g}" for level in ladder.levels)], size=8)
        panel.set(title=name, xlabel=ladder.unit, xlim=(-0.3, len(ladder.levels) + 0.3), ylim=(-4, 106))
    figure.supylabel("success (%)", size="medium")
    figure.legend(*axes[0].get_legend_handles_labels(), loc="outside upper center", ncols=2, frameon=False)
    return Picture.of_figure("Success with its 95% interval. A cross is the level that breaks the policy.", figure)


def _draw(panel: Axes, sim: str, unperturbed: Json, found: Json) -> None:
    rungs = [unperturbed, *found["levels"]]
    rate, low, high = 100 * np.array([(rung["success_rate"], *rung["success_ci"]) for rung in rungs]).T
    panel.plot(rate, ".-" if sim == "mujoco" else ".--", color=COLOURS[sim], label=sim)
    panel.fill_between(range(len(rungs)), low, high, color=COLOURS[sim], alpha=0.15, linewidth=0)
    if found["breaks_at"] is not None:
        panel.plot(len(rungs) - 1, rate[-1], "x", color=COLOURS[sim], markersize=9, markeredgewidth=2)
