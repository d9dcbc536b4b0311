"""The folder of a study or a search: its plan, and a file for each trial that has ended."""

import json
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

from rl_base.files import atomic_write, write_csv
from rl_base.formats import check_version
from rl_training.run import locked

FORMAT = 1
FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")

Json = dict[str, Any]


@dataclass(frozen=True)
class Outcome:
    parameters: Json
    rows: list[Json] = field(default_factory=list)
    cpu_seconds: float = 0
    error: str | None = None


class TrialFolder:
    def __init__(self, path: Path) -> None:
        self.path = path
        self.plan = path / "plan.json"
        self.report = path / "report.html"
        self.results = path / "results.csv"
        self.policies = path / "policies"

    @contextmanager
    def claimed(self, identity: Json) -> Iterator[None]:
        """Keeps other processes out, and this one out of a folder whose plan differs in anything of `identity`."""
        if self.plan.exists():
            stored = self.read_plan()
            for key, value in as_json(identity).items():
                if stored.get(key) != value:
                    difference = f"{key} {stored.get(key)!s:.80}, not {value!s:.80}"
                    raise FileExistsError(f"{self.path} holds results for {difference}; choose another --out")
        elif any(self.path.glob("[!.]*")):
            raise FileExistsError(f"{self.path} holds other files; choose another --out")
        with locked(self.path):
            yield

    def write_plan(self, plan: Json) -> None:
        _write(self.plan, plan)

    def read_plan(self) -> Json:
        return _read(self.plan)

    def write(self, trial: str, outcome: Outcome) -> None:
        _write(self.path / "trials" / f"{trial}.json", asdict(outcome))

    def write_policy(self, trial: str, content: bytes) -> None:
        with atomic_write(self.policies / f"{trial}.npz") as file:
            file.write(content)

    def outcomes(self) -> dict[str, Outcome]:
        found = {}
        for path in sorted(self.path.glob("trials/*.json")):
            try:
                found[path.stem] = Outcome(**_read(path))
            except TypeError:
                raise ValueError(f"{path} is damaged; delete it to run that trial again") from None
        return found

    def finished(self) -> dict[str, Outcome]:
        return {name: outcome for name, outcome in self.outcomes().items() if not outcome.error}

    def planned(self) -> dict[str, Outcome]:
        """Of the plan's `trials`, in their order. An earlier plan, with more seeds, may have left others."""
        stored = self.outcomes()
        return {name: stored[name] for name in self.read_plan()["trials"] if name in stored}

    def write_results(self, rows: Sequence[Json]) -> None:
        columns = list(dict.fromkeys(key for row in rows for key in row))
        lines: list[list[Any]] = [columns, *([row.get(column) for column in columns] for row in rows)]
        write_csv(self.results, (map(_cell, line) for line in lines))


def as_json(value: Any) -> Any:
    """What `value` is once it has been stored and read again."""
    return json.loads(json.dumps(value))


def rows_of(outcomes: Mapping[str, Outcome]) -> list[Json]:
    return [{"trial": trial, **row} for trial, outcome in outcomes.items() for row in outcome.rows]


def results_of(outcomes: Mapping[str, Outcome]) -> list[Json]:
    """As `rows_of`, with a row for each failed trial too, so that no mean over the file leaves one out unnoticed."""
    return [
        {"trial": trial, "error": outcome.error, **row}
        for trial, outcome in outcomes.items()
        for row in outcome.rows or [{}]
    ]


def _cell(value: Any) -> Any:
    """A curve is JSON. Text that starts like a formula gets a quote, or a spreadsheet would run it."""
    if isinstance(value, list):
        return json.dumps(value)
    return f"'{value}" if isinstance(value, str) and value.startswith(FORMULA_STARTS) else value


def _write(path: Path, content: Json) -> None:
    with atomic_write(path) as file:
        file.write(json.dumps({"format": FORMAT, **content}).encode())


def _read(path: Path) -> Json:
    try:
        content = dict(json.loads(path.read_bytes()))
    except (RecursionError, TypeError, ValueError):
        raise ValueError(f"{path} is damaged; delete it to have it made again") from None
    check_version(path, content.pop("format", None), FORMAT)
    return content
