"""Bauer's tables 1 to 9 from the CartPole study's rows, and verdicts on his claims."""

from collections.abc import Sequence
from itertools import product
from typing import Any

import numpy as np

from rl_base.tables import TextTable
from rl_classics.cartpole import MAX_STEPS, VARIANTS
from rl_classics.studies.cartpole_design import EPISODES, HIS_TRAININGS, LEVELS, LONG, SOLVED
from rl_classics.studies.common import Row, column, plot_curves
from rl_training.report import Block, Picture, panels
from rl_training.statistics import Estimate, difference, estimate, verdict_on

KINDS = [kind for kind in LEVELS if kind != "none"]
CLEAN = {"training": "none", "episodes": EPISODES["none"]}
METHOD = (
    "Figures are interquartile means over the seeds of an agent's mean return, with 95% bootstrap intervals. A claim "
    "holds if each of its intervals lies above zero, and fails if one lies below. Where no agent is named, a seed "
    "counts with the mean of its three agents. With fewer than five seeds, no verdict is given. An agent is tested "
    "with the network that did best in the course of its training, unless its last one is named."
)
MIN_SEEDS = 5  # The bootstrap never leaves the range of the seeds, which with fewer misses the median too often.

Comparisons = dict[str, Estimate | None]


def sections(rows: list[Row]) -> dict[str, list[Block]]:
    best, last = ([row for row in rows if row.get("network") == which] for which in ("best", "last"))
    return {
        "Verdicts": [verdicts(best, last), METHOD],
        "Training (tables 1, 6 and 8)": [_training_curves(rows)],
        "Unperturbed (table 2)": [_unperturbed(rows)],
        "Perturbed (tables 3 to 5, 7 and 9)": [_levels_picture(best), *(_levels_table(best, kind) for kind in KINDS)],
    }


def _by_seed(rows: list[Row], **wanted: Any) -> np.ndarray:
    """For each seed, the mean of the returns that match."""
    seeds = sorted(set(column(rows, "seed", **wanted)))
    return np.array([np.mean(column(rows, "mean_return", seed=seed, **wanted)) for seed in seeds])


def _lead(first: np.ndarray, second: np.ndarray) -> Estimate | None:
    return difference(first, second) if min(len(first), len(second)) >= MIN_SEEDS else None


def _double_is_best(rows: list[Row]) -> Comparisons:
    perturbed = [row for row in rows if row["test"] in (*HIS_TRAININGS, "force-per-episode")]
    groups = {"trained unperturbed, over his 12 levels": CLEAN} | {
        f"trained with {kind}, over its levels": {"training": kind, "episodes": EPISODES[kind]}
        for kind in HIS_TRAININGS
    }
    return {
        f"double less {other}, {name}": _lead(
            _by_seed(perturbed, variant="double", **group), _by_seed(perturbed, variant=other, **group)
        )
        for (name, group), other in product(groups.items(), ("plain", "target"))
    }


def _force_is_harmless(rows: list[Row], kind: str) -> Comparisons:
    """Harmless is a loss within the margin by which a solved CartPole may miss the full return."""
    margin, calm = MAX_STEPS - SOLVED, _by_seed(rows, test="none", **CLEAN)
    losses = {level: calm - _by_seed(rows, test=kind, level=level, **CLEAN) for level in LEVELS[kind][-2:]}
    return {
        f"{margin} less the loss at ±{level} N": estimate(margin - loss) if len(loss) >= MIN_SEEDS else None
        for level, loss in losses.items()
    }


def _claims(rows: list[Row]) -> dict[str, Comparisons]:
    def ahead(kind: str, first: tuple[str, int], second: tuple[str, int]) -> Comparisons:
        test = {"test": kind, "level": LEVELS[kind][-1]}
        samples = (_by_seed(rows, training=name, episodes=episodes, **test) for name, episodes in (first, second))
        return {f"{_label(*first)} less {_label(*second)}": _lead(*samples)}

    claims = {
        "4.1 The double DQN does best": _double_is_best(rows),
        "4.2 Force per episode hardly matters": _force_is_harmless(rows, "force-per-episode"),
    }
    for kind in HIS_TRAININGS:
        claims[f"4.3 Training with {kind} does harm"] = ahead(kind, ("none", EPISODES["none"]), (kind, EPISODES[kind]))
    for kind in HIS_TRAININGS:
        claims[f"Longer training with {kind} helps"] = ahead(kind, (kind, LONG), (kind, EPISODES[kind]))
    claims["Force per step hardly matters"] = _force_is_harmless(rows, "force-per-step")
    for kind in KINDS:
        claims[f"At equal length, {kind} helps"] = ahead(kind, (kind, EPISODES[kind]), ("none", EPISODES[kind]))
    return claims


def verdicts(best: list[Row], last: list[Row]) -> TextTable:
    lines, with_last = [], _claims(last)
    for claim, comparisons in _claims(best).items():
        lines.append([claim, verdict_on(comparisons.values()), verdict_on(with_last[claim].values())])
        for name in comparisons:
            leads = comparisons[name], with_last[claim][name]
            lines.append([f"· {name}", *(f"{lead:+.1f}" if lead else "too few seeds" for lead in leads)])
    title = "Bauer's numbered claims, then further ones. Trainings are compared at the level that they were trained at."
    return TextTable(title, ["claim, and differences in return", "best networks", "last networks"], lines)


def _label(training: str, episodes: int) -> str:
    return f"{'unperturbed' if training == 'none' else training} ({episodes})"


def _cell(returns: Sequence[float]) -> str:
    return f"{estimate(returns):.0f}" if returns else "no result"


def _unperturbed(rows: list[Row]) -> TextTable:
    lines = []
    for episodes, variant in product(sorted(set(EPISODES.values())), VARIANTS):
        lines.append([str(episodes), variant])
        for network in ("best", "last"):
            agents = {"training": "none", "episodes": episodes, "variant": variant, "network": network}
            returns = column(rows, "mean_return", test="none", **agents)
            lines[-1] += [_cell(returns), f"{sum(mean >= SOLVED for mean in returns)} of {len(returns)}"]
    title = f"Returns, and the seeds that reach {SOLVED}. Bauer's three runs all did after {EPISODES['none']} episodes."
    return TextTable(title, ["episodes", "agent", "best networks", "solved", "last networks", "solved"], lines)


def _trainings(rows: list[Row], kind: str) -> list[tuple[str, int]]:
    """Those that were tested on this kind."""
    found = {(row["training"], row["episodes"]) for row in rows if row["test"] == kind}
    return sorted(found, key=lambda training: (training[0] != "none", training[1]))


def _levels_table(rows: list[Row], kind: str) -> TextTable:
    lines = []
    for (training, episodes), variant in product(_trainings(rows, kind), VARIANTS):
        agent = {"training": training, "episodes": episodes, "variant": variant}
        cells = [column(rows, "mean_return", test="none", **agent)]
        cells += [column(rows, "mean_return", test=kind, level=level, **agent) for level in LEVELS[kind]]
        lines.append([_label(training, episodes), variant, *map(_cell, cells)])
    return TextTable(f"Levels of {kind}", ["training (episodes)", "agent", "0", *map(str, LEVELS[kind])], lines)


def _levels_picture(rows: list[Row]) -> Picture:
    figure, axes = panels(2, 2)
    for panel, kind in zip(axes, KINDS, strict=True):
        panel.set(title=kind, xlabel="level", ylabel="return")
        panel.set_xticks(range(len(LEVELS[kind])), map(str, LEVELS[kind]))
        for index, (training, episodes) in enumerate(_trainings(rows, kind)):
            agents = {"training": training, "episodes": episodes, "test": kind}
            value, low, high = np.transpose([estimate(_by_seed(rows, level=level, **agents)) for level in LEVELS[kind]])
            x = np.arange(len(value)) + 0.06 * index
            panel.plot(x, value, marker=".", color=f"C{index}", label=_label(training, episodes))
            panel.vlines(x, low, high, color=f"C{index}")
            panel.legend(fontsize="small")
    return Picture.of_figure("Return against the level, for each training (and its episodes).", figure)


def _training_curves(rows: list[Row]) -> Picture:
    figure, axes = panels(2, 3, height=2.5)
    for panel, training in zip(axes, LEVELS, strict=False):
        panel.set(title=f"perturbation: {training}", xlabel="episode", ylabel="return")
        for variant in VARIANTS:
            if curves := column(rows, "curve", training=training, variant=variant):
                plot_curves(panel, curves, len(curves[0]), label=variant)
                axes[-1].legend(*panel.get_legend_handles_labels(), loc="center")
    axes[-1].set_axis_off()
    return Picture.of_figure("Returns in training, in the band between the seeds' quartiles.", figure)
