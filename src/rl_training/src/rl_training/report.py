"""Reports: one HTML page that needs no other file."""

import base64
import io
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import NamedTuple, Self

import jinja2
import numpy as np
from matplotlib.figure import Figure
from matplotlib.ticker import EngFormatter
from PIL.Image import Image

from rl_base.files import atomic_write
from rl_base.tables import TextTable
from rl_training.run import Row


class Picture(NamedTuple):
    caption: str
    uri: str

    @classmethod
    def of_figure(cls, caption: str, figure: Figure) -> Self:
        figure.savefig(data := io.BytesIO(), format="png", dpi=110)
        return cls(caption, _uri("png", data))

    @classmethod
    def of_frames(cls, caption: str, frames: Sequence[Image], rate: float) -> Self:
        timing = {"duration": round(1000 / rate), "loop": 0}
        frames[0].save(data := io.BytesIO(), "webp", save_all=True, append_images=frames[1:], method=0, **timing)
        return cls(caption, _uri("webp", data))


def _uri(kind: str, data: io.BytesIO) -> str:
    return f"data:image/{kind};base64,{base64.b64encode(data.getvalue()).decode()}"


Block = str | TextTable | Picture


def write_page(path: Path, title: str, sections: Mapping[str, Sequence[Block]]) -> None:
    """Under each heading: paragraphs, tables and pictures. All text stays text."""
    source = Path(__file__).with_name("report.html.jinja").read_text(encoding="utf-8")
    with atomic_write(path) as file:
        file.write(jinja2.Template(source, autoescape=True).render(title=title, sections=sections).encode())


def panels(columns: int, rows: int = 1, height: float = 3.4) -> tuple[Figure, np.ndarray]:
    """A figure as wide as the page, and its axes in reading order."""
    figure = Figure(figsize=(9.5, height * rows), layout="constrained")
    axes = figure.subplots(rows, columns, squeeze=False).ravel()
    for panel in axes:
        panel.spines[["top", "right"]].set_visible(False)
    return figure, axes


def learning_curves(history: Sequence[Row]) -> Picture:
    figure, axes = panels(2)
    steps = [row["steps"] for row in history]
    for panel, name, label in zip(axes, ("return", "length"), ("return", "episode length (steps)"), strict=True):
        mean, std = (np.array([row[f"{statistic}_{name}"] for row in history]) for statistic in ("mean", "std"))
        panel.plot(steps, mean, marker=".")
        panel.fill_between(steps, mean - std / 2, mean + std / 2, alpha=0.2)
        panel.set(xlabel="training steps", ylabel=label)
        panel.xaxis.set_major_formatter(EngFormatter(sep=""))
    return Picture.of_figure("Means over the evaluation episodes, with half a standard deviation to each side.", figure)
