"""The report of several policies on the same targets."""

from collections.abc import Sequence
from pathlib import Path

from matplotlib.ticker import EngFormatter

from rl_training.evaluation import Table
from rl_training.report import Block, Picture, panels, write_page
from rl_training.run import Run
from ur10_reach_env.judging.comparison import Contender
from ur10_reach_env.judging.report import ANIMATION_RATE, failure_map
from ur10_reach_env.judging.tables import DIFFERENCES, Summary, differences, motion, overview
from ur10_reach_env.judging.touch_report import touch_section
from ur10_reach_env.judging.video import film

FILM_WIDTH = 960


def write_report(path: Path, entries: Sequence[Contender], result: Summary, tables: Sequence[Table], seed: int) -> None:
    summaries, width = result["policies"], FILM_WIDTH // len(entries)
    frames = list(film(entries, (width, width * 3 // 4), ANIMATION_RATE, seed))
    maps = [failure_map(table, each.settings) for each, table in zip(entries, tables, strict=True)]
    sections: dict[str, Sequence[Block]] = {
        "Result": [
            Picture.of_frames("The first targets, in real time.", frames, ANIMATION_RATE),
            _intervals(result["differences"]),
            overview(summaries),
            differences(result["differences"]),
        ],
        "Motion": [motion(summaries)],
        "Where they fail": [m._replace(caption=f"{e.name}. {m.caption}") for e, m in zip(entries, maps, strict=True)],
        **touch_section(entries[0].settings, tables, [each.name for each in entries]),
        "Learning": [*_learning(entries), *(f"{each['policy']}: {each['trained']}." for each in summaries)],
    }
    write_page(path, f"{summaries[0]['task']}: {', '.join(each.name for each in entries)}", sections)


def _intervals(rows: Sequence[Summary]) -> Picture:
    shown = [name for name in DIFFERENCES if any(row.get(name) for row in rows)]
    figure, axes = panels(len(shown), height=1.1 + 0.35 * len(rows))
    for panel, name in zip(axes, shown, strict=True):
        label, factor, _ = DIFFERENCES[name]
        panel.locator_params(axis="x", nbins=4)
        panel.axvline(0, color="grey", linewidth=1)
        for place, row in enumerate(rows):
            if found := row[name]:
                panel.plot([factor * bound for bound in found["ci"]], [place] * 2, color=f"C{place + 1}")
                panel.plot(factor * found["difference"], place, "o", color=f"C{place + 1}")
        panel.set(xlabel=label, ylim=(len(rows) - 0.5, -0.5), yticks=[])
    axes[0].set_yticks(range(len(rows)), [row["policy"] for row in rows], parse_math=False)
    return Picture.of_figure(f"Each minus {rows[0]['against']} on the same targets, with 95% intervals.", figure)


def _learning(entries: Sequence[Contender]) -> list[Picture]:
    """Of those that are runs."""
    figure, axes = panels(2)
    for place, each in enumerate(entries):
        if (run := Run(Path(each.name))).progress.is_file():
            history = run.read_progress()
            for panel, across in zip(axes, ("steps", "seconds"), strict=True):
                rates = [100 * row["success_rate"] for row in history]
                panel.plot([row[across] for row in history], rates, ".-", color=f"C{place}", label=each.name)
                panel.set(xlabel=f"training {across}", ylabel="success (%)")
    if not axes[0].lines:
        return []
    axes[0].xaxis.set_major_formatter(EngFormatter(sep=""))
    for text in axes[0].legend(frameon=False).get_texts():
        text.set_parse_math(False)
    return [Picture.of_figure("In each run's own evaluations on the way.", figure)]
