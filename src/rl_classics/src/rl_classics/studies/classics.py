"""Pereira's three introductory agents: Q-learning and DQN on the Gridworld, and DDPG on the pendulum."""

from typing import Any, NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from rl_base.tables import TextTable
from rl_classics import gridworld
from rl_classics.studies.common import EVALUATION_SEED, Row, column, plot_curves, thinned
from rl_training.report import Block, Picture, panels
from rl_training.statistics import Estimate

SEEDS = 3
CORNERS = (0, 0, 9, 9)
SHOWN_GOAL = (8, 8)
PENDULUM_EPISODES = 200
WINDOW = 10


class Arm(NamedTuple):
    agent: str
    episodes: int
    seconds: float
    """For these episodes, on one core."""
    changes: dict[str, Any]
    """To the settings in his tables."""
    published: str = ""


# Without replay and target network, an update sees only the latest step, and the target is the network itself.
VANILLA = {"batch_size": 1, "buffer_size": 1, "target_period": 1}
TUNED_DQN = {
    "boards": 32,
    "batch_size": 256,
    "buffer_size": 200_000,
    "learning_rate": 4e-3,
    "learning_rate_decay": 1,
    "gamma": 0.9,
    "target_period": 4000,
    "max_steps": 30,
}
ARMS = {
    "tabular": Arm("tabular", 10_000, 2, {}, "94.0% and 75.4%"),
    "tabular-fixed-start": Arm("tabular", 1000, 1, {"start": CORNERS}),
    "tabular-tuned": Arm("tabular", 100_000, 10, {"learning_rate": 1}),
    "dqn-vanilla-fixed-start": Arm("dqn", 3000, 100, VANILLA | {"start": CORNERS}, "learns"),
    "dqn-vanilla": Arm("dqn", 3000, 120, VANILLA, "does not learn"),
    "dqn": Arm("dqn", 10_000, 250, {}, "97.8% and 57.4%"),
    "dqn-tuned": Arm("dqn", 150_000, 200, TUNED_DQN),
    "ddpg": Arm("ddpg", 200, 40, {}),
}


def trials(budget: str, seeds: int) -> dict[str, dict]:
    """`quick` cuts the DQNs to a fifth of their episodes."""

    def episodes(arm: Arm) -> int:
        quick = arm.episodes // (5 if arm.agent == "dqn" else 1)
        return {"smoke": arm.changes.get("boards", 2), "quick": quick, "full": arm.episodes}[budget]

    return {
        f"{name}-seed{seed}": {"arm": name, "seed": seed, "episodes": episodes(arm)}
        for name, arm in ARMS.items()
        for seed in range(seeds)
    }


def seconds(parameters: dict) -> float:
    arm = ARMS[parameters["arm"]]
    return 1 + arm.seconds * parameters["episodes"] / arm.episodes


def run_trial(parameters: dict) -> list[Row]:
    from rl_classics import gridworld_dqn, pendulum, q_learning  # torch is slow to import, and reports need none.

    arm, seed = ARMS[parameters["arm"]], parameters["seed"]
    values = arm.changes | {"episodes": parameters["episodes"]}
    if arm.agent == "ddpg":
        actor, returns = pendulum.train(pendulum.DDPGSettings.parse(values), seed)
        mean_return = pendulum.mean_return(actor, PENDULUM_EPISODES, EVALUATION_SEED)
        return [parameters | {"mean_return": mean_return, "curve": returns}]
    if arm.agent == "dqn":
        policy, curve = gridworld_dqn.train(gridworld_dqn.DQNSettings.parse(values), seed)
    else:
        policy, curve = q_learning.train(q_learning.QSettings.parse(values), seed)
    starts = np.array([values["start"]]) if "start" in values else gridworld.STARTS
    arrows = "".join("↑↓←→"[action] for action in policy(np.array([cell + SHOWN_GOAL for cell in gridworld.FREE])))
    return [parameters | gridworld.score(policy, starts) | {"curve": thinned(curve), "arrows": arrows}]


def sections(rows: list[Row]) -> dict[str, list[Block]]:
    return {"Gridworld": _gridworld(rows), "Pendulum": _pendulum(rows)}


def _spread(values: list[float], style: str) -> str:
    return format(Estimate(float(np.mean(values)), min(values), max(values)), style)


def _gridworld(rows: list[Row]) -> list[Block]:
    shares = ("wins", "shortest", "manhattan")
    table = TextTable(
        "Shares of all 8,010 starts (or of the fixed one) won in 50 steps. Means over the seeds, with their "
        "range. Pereira's figures are for the first and the last share.",
        ["agent", "won", "by a shortest path", "within the Manhattan distance", "Pereira"],
        [
            [name, *(_spread(column(rows, share, arm=name), ".2%") for share in shares), arm.published]
            for name, arm in ARMS.items()
            if column(rows, "wins", arm=name)
        ],
    )
    losses = ["dqn-vanilla-fixed-start", "dqn-vanilla", "dqn", "dqn-tuned"]
    return [
        table,
        _policies(rows, ["tabular", "dqn", "dqn-tuned"]),
        _curves(rows, ["tabular-fixed-start", "tabular"], "steps", "Steps in an episode (his figure 3.8)."),
        _curves(rows, losses, "loss", "The DQNs' loss (his figures 3.9 to 3.11)."),
    ]


def _policies(rows: list[Row], names: list[str]) -> Picture:
    figure, axes = panels(len(names))
    walls = [[(x, y) in gridworld.WALLS for x in range(gridworld.SIZE)] for y in range(gridworld.SIZE)]
    for panel, name in zip(axes, names, strict=True):
        panel.imshow(walls, cmap="Greys")
        panel.set_title(name)
        for arrows in column(rows, "arrows", arm=name, seed=0):
            for cell, arrow in zip(gridworld.FREE, arrows, strict=True):
                panel.text(*cell, "★" if cell == SHOWN_GOAL else arrow, ha="center", va="center")
    return Picture.of_figure(f"The first seed's policies for the goal at {SHOWN_GOAL} (his figure 3.7).", figure)


def _curves(rows: list[Row], names: list[str], label: str, caption: str) -> Picture:
    figure, axes = panels(len(names), height=2.8)
    for panel, name in zip(axes, names, strict=True):
        panel.set(title=name, xlabel="training done (%)", ylabel=label, yscale="log")
        if curves := column(rows, "curve", arm=name):
            plot_curves(panel, curves, 100)
    return Picture.of_figure(caption, figure)


def _pendulum(rows: list[Row]) -> list[Block]:
    figure, (panel,) = panels(1)
    panel.set(xlabel="episode", ylabel="return")
    lines = []
    for name in ARMS:
        if returns := column(rows, "mean_return", arm=name):
            lines.append([name, _spread(returns, ".0f")])
            curves = np.array(column(rows, "curve", arm=name))
            padded = np.pad(curves, ((0, 0), (WINDOW - 1, 0)), constant_values=np.nan)
            averages = np.nanmean(sliding_window_view(padded, WINDOW, axis=1), axis=2)
            plot_curves(panel, averages, curves.shape[1], label=name)
            panel.legend()
    title = f"Mean return of {PENDULUM_EPISODES} new episodes, without exploration."
    caption = f"Return in training, as a moving average of {WINDOW} episodes (his figure 3.13)."
    return [
        TextTable(title, ["agent", "mean of the seeds, and their range"], lines),
        Picture.of_figure(caption, figure),
    ]
