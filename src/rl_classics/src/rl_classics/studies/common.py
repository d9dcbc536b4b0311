"""What both studies need to read and draw their rows."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from numpy.typing import ArrayLike

from rl_training.statistics import interquartile_mean

EVALUATION_SEED = 2**31  # Beyond the seed of any training.

Row = dict[str, Any]


def column(rows: Sequence[Row], name: str, **wanted: Any) -> list[Any]:
    """That value of each row that has it and matches."""
    return [row[name] for row in rows if name in row and wanted.items() <= row.items()]


def thinned(values: ArrayLike, points: int = 200) -> list[float]:
    """The means of equal parts, so that runs of any length have curves of one length."""
    stretched = np.repeat(values, -(-points // np.size(values)))
    return [float(part.mean()) for part in np.array_split(stretched, points)]


def plot_curves(panel: Axes, curves: ArrayLike, end: float, **style: Any) -> None:
    """The interquartile mean of the seeds' curves, in the band between their quartiles."""
    mean = interquartile_mean(curves)
    x = np.linspace(0, end, len(mean) + 1)[1:]
    (line,) = panel.plot(x, mean, linewidth=1, **style)
    panel.fill_between(
        x, *np.percentile(np.asarray(curves), [25, 75], axis=0), color=line.get_color(), alpha=0.15, lw=0
    )
