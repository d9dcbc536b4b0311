"""The demo's results so far, as text and in its result file."""

import json
from pathlib import Path
from typing import Any

import numpy as np

from rl_base.files import atomic_write
from rl_base.tables import TextEnum, share
from rl_training.evaluation import Table
from rl_training.statistics import clopper_pearson
from ur10_reach_env.catching.summary import summarize, summarize_cup
from ur10_reach_env.mdp.balls.keeping import Fate
from ur10_reach_env.mdp.balls.scoring import Outcome
from ur10_reach_env.scene.scene import Body

Result = dict[str, Any]
CATCHES = (Outcome.CAUGHT.text, Fate.KEPT.text)


class Tally:
    """The file is written after each throw, so a demo that is stopped loses none."""

    def __init__(self, file: Path | None, throws: str, catch_radius: float, ball: Body | None = None) -> None:
        """With a free `ball`, the rows are a cup's."""
        self._file = file.expanduser() if file else None
        self._conditions = {"throws": throws} | (
            {"restitution": ball.restitution} if ball else {"catch_radius": catch_radius}
        )
        self._outcomes: type[TextEnum] = Fate if ball else Outcome
        self._summarize = summarize_cup if ball else summarize
        self._table: Table = {}
        self._results: list[Result] = []
        self._counted: set[int] = set()
        self._caught = self._repeats = 0
        self.void = 0
        """How many throws could not be judged."""

    def add(self, row: Table, throw: int) -> Result:
        """Takes one row of `score`, and gives it as JSON values with the counts so far. A throw counts once."""
        outcome, repeat = self._outcomes(row["outcome"][0]), throw in self._counted
        result = {name: value[0].tolist() if np.isfinite(value).all() else None for name, value in row.items()}
        result["outcome"] = outcome.text
        if repeat:
            self._repeats += 1
        else:
            self._counted.add(throw)
            self._table = {name: np.concatenate([self._table.get(name, new[:0]), new]) for name, new in row.items()}
            self._caught += outcome.text in CATCHES
            self._results.append(result)
        if self._file:
            apart = {"void": self.void, "repeats": self._repeats, "results": self._results}
            with atomic_write(self._file) as file:
                file.write(json.dumps(self._summarize(self._table, **self._conditions) | apart).encode())
        return result | {"episodes": len(self._results), "caught": self._caught, "repeat": repeat}

    def verdict(self) -> str:
        caught, episodes = self._caught, len(self._results)
        if not episodes:
            return "no throw was judged"
        rate = share(caught / episodes, clopper_pearson(caught, episodes))
        collisions = np.count_nonzero(self._table["outcome"] == self._outcomes["COLLISION"])
        void = f" and {self.void} void throws" if self.void else ""
        repeats = f"; {self._repeats} repeats of these throws are not counted" if self._repeats else ""
        where = f"; results in {self._file}" if self._file else ""
        counts = (
            f"{self._outcomes(0).text} {caught} of {episodes}: {rate} at 95% confidence, with {collisions} collisions"
        )
        return counts + void + repeats + where


def describe(result: Result) -> str:
    name = "a repeat" if result["repeat"] else f"throw {result['episodes']}"
    text = f"{name}: {result['outcome']}, {result['closest_approach'] * 1000:.1f} mm from the ball"
    if "tool_speed" in result:
        return f"{text} with the tool at {result['tool_speed']:.2f} m/s"
    return f"{text}, which hit the cup at {result['impact_speed']:.1f} m/s" if result["impact_speed"] else text
