"""How far a training has come, and the bar that shows it."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

from rich import progress as bars
from rich.console import Console


class Progress(NamedTuple):
    steps: int
    total_steps: int
    success_rate: float
    """In the latest evaluation."""
    policy: Path
    """The file of the policy that was evaluated."""


Listener = Callable[[Progress], None]


@contextmanager
def progress_bar() -> Iterator[Listener]:
    """On standard error. Where that is no terminal, each evaluation gets a line."""
    console = Console(stderr=True)
    columns = (
        bars.TextColumn("training"),
        bars.BarColumn(),
        bars.TaskProgressColumn(),
        bars.TextColumn("success {task.fields[success]:.1%}"),
        bars.TimeRemainingColumn(),
        bars.TextColumn("left"),
    )
    with bars.Progress(*columns, console=console, disable=not console.is_terminal) as bar:
        task = bar.add_task("", success=0)
        shown = None

        def show(progress: Progress) -> None:
            nonlocal shown
            bar.update(task, completed=progress.steps, total=progress.total_steps, success=progress.success_rate)
            if progress.policy != shown and not console.is_terminal:
                left = bar.tasks[0].time_remaining
                text = f"step {progress.steps:,} of {progress.total_steps:,}: success {progress.success_rate:.1%}"
                console.out(text + (f", {left:.0f} s left" if left else ""))
            shown = progress.policy

        yield show
