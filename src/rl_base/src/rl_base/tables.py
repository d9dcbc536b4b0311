"""Tables and other text, for the terminal and for reports."""

from collections.abc import Sequence
from enum import IntEnum
from typing import NamedTuple


class TextEnum(IntEnum):
    """A number in arrays, and words for people."""

    @property
    def text(self) -> str:
        return self.name.lower().replace("_", " ")


class TextTable(NamedTuple):
    title: str
    header: Sequence[str]
    rows: Sequence[Sequence[str]]

    def print(self) -> None:
        from rich import box
        from rich.console import Console
        from rich.table import Table

        table = Table(*self.header, box=box.SIMPLE_HEAD)
        for row in self.rows:
            table.add_row(*row)
        Console(markup=False, highlight=False, emoji=False).print(self.title, table)


def share(rate: float, interval: Sequence[float]) -> str:
    return f"{rate:.2%} ({100 * interval[0]:.2f} to {100 * interval[1]:.2f})"
