"""The plots of a task that touches, for one policy or for several."""

from collections.abc import Iterator, Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.patches import Patch

from rl_training.evaluation import Table
from rl_training.report import Block, Picture, panels
from rl_training.statistics import clopper_pearson
from ur10_reach_env.envs.settings import EnvSettings
from ur10_reach_env.judging.touch import DRAWN, stages_of, touch_figures

BINS = 5
EPISODES_PER_BIN = 10
"""At least, unless there are fewer in all."""


def touch_section(settings: EnvSettings, tables: Sequence[Table], names: Sequence[str] = ()) -> dict[str, list[Block]]:
    """It is empty for any other task. `names` are for a legend."""
    if not settings.scene.touches:
        return {}
    figures = [*_stages(settings, tables), _forces(settings, tables), *_success_by_object(tables)]
    for _, figure in figures if names else ():
        handles = [Patch(color=f"C{index}") for index in range(len(names))]
        for text in figure.legend(handles, names, loc="outside upper center", ncols=4, frameon=False).get_texts():
            text.set_parse_math(False)
    return {"Contact": [Picture.of_figure(*each) for each in figures]}


def _stages(settings: EnvSettings, tables: Sequence[Table]) -> Iterator[tuple[str, Figure]]:
    if not (stages := stages_of(tables[0], settings)):
        return
    figure, (panel,) = panels(1, height=2.8)
    width = 0.6 / len(tables)
    for index, table in enumerate(tables):
        counts = list(touch_figures(table, settings)["failures_by_stage"].values())
        rates, errors = _percentages(counts, [len(table["steps"])] * len(counts))
        places = np.arange(len(stages)) + (index - (len(tables) - 1) / 2) * width
        panel.bar(places, rates, width, color=f"C{index}")
        panel.vlines(places, rates - errors[0], rates + errors[1], "black", linewidth=1)
    panel.set_xticks(range(len(stages)), stages, parse_math=False)
    panel.set(ylabel="fail here (% of episodes)", ylim=(0, None))
    yield "The stage that the episodes without success got to, with 95% intervals.", figure


def _forces(settings: EnvSettings, tables: Sequence[Table]) -> tuple[str, Figure]:
    figure, (panel,) = panels(1, height=2.8)
    for table in tables:
        forces = np.sort(table["peak_force"])
        panel.step([0, *forces], np.linspace(100, 0, len(forces) + 1), where="post")
    if limit := getattr(settings.task, "max_force", None):
        panel.set_xlim(0, np.clip(panel.get_xlim()[1], 1.1 * limit, 2 * limit))  # A crash would dwarf the rest.
        panel.axvline(limit, color="grey", linestyle="--")
        panel.annotate("max_force", (limit, 1), (-4, -12), ("data", "axes fraction"), "offset points", ha="right")
    panel.set(xlabel="peak force on the tool (N)", ylabel="episodes above it (%)", xlim=(0, None))
    panel.set_yscale("symlog", linthresh=1, linscale=0.5)
    panel.set_yticks([0, 1, 10, 100], ["0", "1", "10", "100"])
    panel.set_ylim(0, 130)
    return "The share of the episodes whose peak force exceeds each value.", figure


def _success_by_object(tables: Sequence[Table]) -> Iterator[tuple[str, Figure]]:
    if not (varied := [name for name in DRAWN if name in tables[0] and np.ptp(tables[0][name])]):
        return
    figure, axes = panels(len(varied), height=2.8)
    for panel, name in zip(axes, varied, strict=True):
        for table in tables:
            _plot_success(panel, table[name], table["is_success"])
        panel.set_xlabel(f"the object's {DRAWN[name]}")
        panel.locator_params(axis="x", nbins=4)
    for panel in axes[1:]:
        panel.sharey(axes[0])
    axes[0].set_ylabel("success (%)")
    axes[0].autoscale()
    yield "Success in groups of equally many episodes, with 95% intervals.", figure


def _plot_success(panel: Axes, values: np.ndarray, success: np.ndarray) -> None:
    groups = np.array_split(np.argsort(values), np.clip(len(values) // EPISODES_PER_BIN, 1, BINS))
    rates, errors = _percentages([success[each].sum() for each in groups], [len(each) for each in groups])
    panel.errorbar([values[each].mean() for each in groups], rates, errors, fmt=".-", capsize=3)


def _percentages(counts: Sequence[int], totals: Sequence[int]) -> tuple[np.ndarray, np.ndarray]:
    """And how far their intervals extend below and above them, (2, n)."""
    rates = 100 * np.divide(counts, totals)
    return rates, np.abs(100 * np.transpose(list(map(clopper_pearson, counts, totals))) - rates)
