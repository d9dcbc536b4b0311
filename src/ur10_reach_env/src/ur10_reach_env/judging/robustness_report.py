"""What `measure_robustness` found, as tables and as a page with plots."""

import math
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from rl_base.tables import TextTable, share
from rl_training.report import Block, Picture, panels, write_page
from ur10_reach_env.judging.robustness import KEPT_SHARE, Json

COLOURS = {"mujoco": "#2b6cb0", "gazebo": "#e08a1e"}
COLUMNS = 3


def tables(result: Json) -> list[TextTable]:
    limits = [_limits(sim, found["perturbations"], _base_case(result)) for sim, found in _climbed(result).items()]
    return [_overview(result), *limits]


def notes(result: Json) -> Iterator[str]:
    """What the tables' cases are, and why a level was refused."""
    if result["nominal"]:
        yield f"Nominal is the task as it is set, with {_listed(result['nominal'])}. A level replaces one setting."
    yield f"Combined is all of these at once: {_listed(result['combined'])}."
    for name, found in result["sims"]["mujoco"]["perturbations"].items():
        if refused := found.get("refused"):
            yield f"{name}: {found['setting']} {refused['level']:g} is refused: {refused['reason']}."


def write_report(path: Path, result: Json) -> None:
    overview, *limits = tables(result)
    caption = "Success with its 95% interval. A cross is the level that breaks the policy."
    summary: list[Block] = [
        Picture.of_figure(caption, curves(_climbed(result)))
        if limits
        else f"The policy never succeeds, even in the {_base_case(result)} case.",
        overview,
        *notes(result),
        f"The policy: {result['trained']}.",
    ]
    sections: dict[str, Sequence[Block]] = {"Result": summary}
    if limits:
        sections["One at a time"] = limits
    write_page(path, f"Robustness of {result['policy']}", sections)


def curves(sims: Json) -> Figure:
    """A panel for each ladder. Its first point is the task as it is set."""
    names = list(next(iter(sims.values()))["perturbations"])
    figure, axes = panels(min(len(names), COLUMNS), rows=math.ceil(len(names) / COLUMNS), height=2.5)
    for panel, name in zip(axes, names, strict=False):
        for sim, found in sims.items():
            _draw(panel, sim, found["unperturbed"], found["perturbations"][name])
        longest = max((found["perturbations"][name] for found in sims.values()), key=lambda each: len(each["levels"]))
        ticks = [_bounds(longest["nominal"], "\nto "), *(f"{rung['level']:g}" for rung in longest["levels"])]
        panel.set_xticks(range(len(ticks)), ticks, size=8)
        panel.set(title=name, xlabel=longest["unit"], xlim=(-0.3, len(ticks) - 0.7), ylim=(-4, 106))
    for panel in axes[len(names) :]:
        panel.remove()
    figure.supylabel("success (%)", size="medium")
    figure.legend(*axes[0].get_legend_handles_labels(), loc="outside upper center", ncols=2, frameon=False)
    return figure


def _base_case(result: Json) -> str:
    return "nominal" if result["nominal"] else "unperturbed"


def _listed(settings: Json) -> str:
    return ", ".join(f"{name} {_bounds(level)}" for name, level in settings.items())


def _bounds(level: float | Sequence[float], between: str = " to ") -> str:
    return between.join(f"{each:.3g}" for each in np.unique(level))


def _climbed(result: Json) -> dict[str, Json]:
    return {sim: found for sim, found in result["sims"].items() if found["perturbations"]}


def _overview(result: Json) -> TextTable:
    sims = result["sims"].values()
    rows = [["episodes", *(f"{found['unperturbed']['episodes']:,}" for found in sims)]]
    for case, label in (("unperturbed", _base_case(result)), ("combined", "combined")):
        rows.append([label, *(share(found[case]["success_rate"], found[case]["success_ci"]) for found in sims)])
    return TextTable(f"{result['task']}: success is {result['rule']}; 95% intervals", ["", *result["sims"]], rows)


def _limits(sim: str, ladders: Json, base_case: str) -> TextTable:
    rows = []
    for name, found in ladders.items():
        cells = [f"{rung['level']:g} ({rung['success_rate']:.1%})" for rung in found["levels"]]
        unbroken = f"{found['refused']['level']:g} is refused" if "refused" in found else "no sensible level"
        breaks = unbroken if found["breaks_at"] is None else cells.pop()
        rows.append([name, found["unit"], cells[-1] if cells else "-", breaks])
    title = f"On {sim}. A level breaks the policy when under {KEPT_SHARE:.0%} of the {base_case} success is left"
    return TextTable(title, ["perturbation", "unit", "holds at", "breaks at"], rows)


def _draw(panel: Axes, sim: str, unperturbed: Json, found: Json) -> None:
    rungs = [unperturbed, *found["levels"]]
    rate, low, high = 100 * np.array([(rung["success_rate"], *rung["success_ci"]) for rung in rungs]).T
    panel.plot(rate, ".-" if sim == "mujoco" else ".--", color=COLOURS[sim], label=sim)
    panel.fill_between(range(len(rungs)), low, high, color=COLOURS[sim], alpha=0.15, linewidth=0)
    if found["breaks_at"] is not None:
        panel.plot(len(rungs) - 1, rate[-1], "x", color=COLOURS[sim], markersize=9, markeredgewidth=2)
