"""The pictures in the report of a study file."""

from collections.abc import Iterator, Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import EngFormatter

from rl_training.report import Picture, panels
from rl_training.trials.folder import Json
from ur10_reach_env.catching.grid import LONGEST_FLIGHT_S, grid_targets
from ur10_reach_env.judging.evaluation import OUTCOMES
from ur10_reach_env.judging.report import COLOURS
from ur10_studies.definition import Definition
from ur10_studies.metrics import STATE
from ur10_studies.verdicts import Cases

COLUMNS = 3
LAST_STEP = {"correlation": "with the last step", "inner_correlation": "without the last step"}


def pictures(definition: Definition, cases: Cases) -> Iterator[Picture]:
    if definition.measure == "correlation":
        yield _mean_correlations(cases)
        yield _correlations_by_episode(cases)
    elif definition.measure == "grid":
        yield _grids(cases)
    yield _success(definition, cases)
    agents = {rows[0]["agent"]: rows for rows in cases.values()}
    if trained := {agent: rows for agent, rows in agents.items() if "curve_steps" in rows[0]}:
        yield _curves(agents)
        yield _outcome_shares(trained)


def _stack(rows: Sequence[Json], name: str) -> np.ndarray:
    """Seeds along the first axis. What is missing becomes NaN."""
    return np.array([row[name] for row in rows], dtype=float)


def _small_multiples(count: int, height: float) -> tuple:
    columns = min(count, COLUMNS)
    figure, axes = panels(columns, -(-count // columns), height)
    for spare in axes[count:]:
        spare.remove()
    return figure, axes[:count]


def _over_training(panel: Axes, label: str) -> None:
    panel.set(xlabel="training steps", ylabel=label, xmargin=0)
    panel.xaxis.set_major_formatter(EngFormatter(sep=""))


def _success(definition: Definition, cases: Cases) -> Picture:
    figure, (panel,) = panels(1, height=1.1 + 0.32 * len(cases))
    for place, (case, rows) in enumerate(cases.items()):
        rates = 100 * _stack(rows, "success_rate")
        panel.barh(place, rates.mean(), color="#b9d3ea")
        panel.plot(rates, np.full(len(rates), place), "o", color="C0", ms=5, clip_on=False)
        if (published := definition.published.get(case, {}).get("success_rate")) is not None:
            panel.plot(100 * published, place, "D", color="C1", mfc="none", mew=2, clip_on=False)
    panel.set(xlabel="success (%)", xlim=(0, 100), yticks=range(len(cases)), yticklabels=list(cases))
    panel.invert_yaxis()
    diamonds = " A diamond is the published figure." if definition.published else ""
    return Picture.of_figure(f"A bar is the mean, and a dot one seed.{diamonds}", figure)


def _curves(agents: Cases) -> Picture:
    figure, axes = panels(3)
    curves = {
        "success": ("curve_success_rate", "success_rate"),
        "return": ("curve_mean_return", "all_return"),
        "episode length (steps)": ("curve_mean_length", "all_steps"),
    }
    for panel, (label, (curve, final)) in zip(axes, curves.items(), strict=True):
        for colour, (agent, rows) in enumerate(agents.items()):
            if curve not in rows[0]:
                panel.axhline(_stack(rows, final).mean(), color=f"C{colour}", ls="--", label=agent)
                continue
            steps, values = rows[0]["curve_steps"], _stack(rows, curve)
            panel.plot(steps, values.mean(axis=0), color=f"C{colour}", label=agent)
            panel.fill_between(steps, values.min(axis=0), values.max(axis=0), color=f"C{colour}", alpha=0.15, lw=0)
        _over_training(panel, label)
    figure.legend(handles=axes[0].lines, loc="outside upper center", ncols=6, frameon=False)
    caption = "The evaluations on the way: mean and range over the seeds. Each return is in its agent's own reward."
    return Picture.of_figure(caption, figure)


def _outcome_shares(agents: Cases) -> Picture:
    figure, axes = _small_multiples(len(agents), 2.6)
    for panel, (agent, rows) in zip(axes, agents.items(), strict=True):
        names = [name for name in OUTCOMES if f"curve_{name}_rate" in rows[0]]
        shares = [100 * _stack(rows, f"curve_{name}_rate").mean(axis=0) for name in names]
        areas = panel.stackplot(rows[0]["curve_steps"], shares, labels=names, colors=[COLOURS[name] for name in names])
        panel.set(title=agent, ymargin=0)
        _over_training(panel, "episodes (%)")
    figure.legend(handles=areas, loc="outside upper center", ncols=len(OUTCOMES), frameon=False)
    return Picture.of_figure("Shares of the outcomes over training, all seeds together.", figure)


def _mean_correlations(cases: Cases) -> Picture:
    figure, axes = panels(2, height=5)
    for panel, (name, title) in zip(axes, LAST_STEP.items(), strict=True):
        means = np.array([[_stack(rows, f"{name}_{part}").mean() for rows in cases.values()] for part in STATE])
        image = panel.imshow(means, cmap="RdBu_r", vmin=-1, vmax=1, aspect="auto")
        for (row, column), mean in np.ndenumerate(means):
            panel.text(column, row, f"{mean:.2f}", ha="center", va="center", color="w" if abs(mean) > 0.6 else "k")
        panel.set(title=title, yticks=range(len(STATE)), yticklabels=STATE)
        panel.set_xticks(range(len(cases)), list(cases), rotation=30, ha="right")
        panel.label_outer()
    figure.colorbar(image, ax=axes)
    return Picture.of_figure("Correlation of each part of the state with the reward, over episodes and seeds.", figure)


def _correlations_by_episode(cases: Cases) -> Picture:
    case, (row, *_) = list(cases.items())[-1]
    figure, axes = panels(2, height=2.8)
    for panel, (name, title) in zip(axes, LAST_STEP.items(), strict=True):
        panel.plot(np.array(row[f"{name}_r_by_episode"], dtype=float), ".", ms=4)
        panel.set(title=title, xlabel="episode", ylabel="correlation", ylim=(-1.05, 1.05))
    return Picture.of_figure(f"Correlation of r with the reward in each episode of {case}, seed {row['seed']}.", figure)


def _grids(cases: Cases) -> Picture:
    maps = {f"{case}, seed {row['seed']}": row for case, rows in cases.items() for row in rows[:COLUMNS]}
    figure, axes = _small_multiples(len(maps), 2.6)
    x, y, _ = grid_targets().T
    for panel, (title, row) in zip(axes, maps.items(), strict=True):
        seconds = np.array(row["grid_seconds"], dtype=float)
        late, never = seconds > LONGEST_FLIGHT_S, np.isnan(seconds)
        squares = panel.scatter(y, x, 30, seconds, marker="s", cmap="viridis_r", vmin=0, vmax=LONGEST_FLIGHT_S)
        panel.scatter(y[late], x[late], 30, COLOURS["collision"], marker="s")
        panel.scatter(y[never], x[never], 30, "#c9ced4", marker="s")
        panel.set(title=title, xlabel="y (m)", ylabel="x (m)", aspect="equal")
        panel.invert_xaxis()
    figure.colorbar(squares, ax=axes, label="time to reach (s)")
    return Picture.of_figure(f"The grid from above. Red is later than {LONGEST_FLIGHT_S} s, and grey never.", figure)
