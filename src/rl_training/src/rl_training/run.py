"""A run's folder, and what stands where in it."""

import csv
import json
import math
import platform
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from importlib.metadata import version
from pathlib import Path
from typing import Any

import yaml

from rl_base.files import atomic_write, write_csv
from rl_base.formats import check_version
from rl_base.settings import read_settings_file

FORMAT = 1
LOCK = ".lock"
RECORDED_VERSIONS = ("ur10-rl", "stable-baselines3", "torch", "gymnasium", "mujoco", "numpy")

Row = dict[str, float]
Summary = dict[str, Any]


@dataclass(frozen=True)
class Run:
    folder: Path

    @property
    def config(self) -> Path:
        return self.folder / "config.yaml"

    @property
    def policy(self) -> Path:
        return self.folder / "policy.npz"

    @property
    def model(self) -> Path:
        return self.folder / "model.zip"

    @property
    def checkpoint(self) -> Path:
        return self.folder / "checkpoint.pt"

    @property
    def progress(self) -> Path:
        return self.folder / "progress.csv"

    @property
    def evaluation(self) -> Path:
        return self.folder / "evaluation.json"

    @property
    def report(self) -> Path:
        return self.folder / "report.html"

    @property
    def tensorboard(self) -> Path:
        return self.folder / "tensorboard"

    def snapshot(self, steps: int) -> Path:
        return self.folder / "policies" / f"{steps}.npz"

    @property
    def trained(self) -> bool:
        """Whether the folder holds a policy that was learnt. A checkpoint is there before the first step."""
        snapshots = set(self.snapshot(0).parent.glob("*.npz")) - {self.snapshot(0)}
        return bool(snapshots) or self.policy.exists() or self.model.exists()

    @contextmanager
    def claimed(self, resume: bool) -> Iterator[None]:
        """Keeps other trainings out of the folder, and this one from overwriting what it cannot go on with.

        A new training that fails before it has learnt anything leaves nothing behind.
        """
        existed = self.folder.exists()
        if not resume and existed and any(path.name != LOCK for path in self.folder.iterdir()):
            raise FileExistsError(f"{self.folder} already exists; choose another --out, or go on with --resume")
        with locked(self.folder):
            if self.trained and not self.checkpoint.exists():
                raise FileNotFoundError(
                    f"{self.folder} has no {self.checkpoint.name} to go on from, and a new start would overwrite its "
                    "policy; choose another --out"
                )
            try:
                yield
            except Exception:
                if not (resume or self.trained):
                    self._clear(keep_folder=existed)
                raise

    def _clear(self, keep_folder: bool) -> None:
        for path in (
            self.config,
            self.checkpoint,
            self.progress,
            self.snapshot(0),
            *self.tensorboard.glob("events.*"),
            self.folder / LOCK,
        ):
            path.unlink(missing_ok=True)
        for folder in (self.snapshot(0).parent, self.tensorboard, *([] if keep_folder else [self.folder])):
            with suppress(OSError):  # It was never made, or someone has put more there.
                folder.rmdir()

    def write_settings(self, settings: Mapping[str, Any]) -> None:
        versions = {"python": platform.python_version()} | {name: version(name) for name in RECORDED_VERSIONS}
        with atomic_write(self.config) as file:
            content = {"format": FORMAT, **settings, "versions": versions}
            yaml.safe_dump(content, file, encoding="utf-8", sort_keys=False, default_flow_style=None)

    def read_settings(self) -> dict[str, Any]:
        if not self.config.is_file():
            raise FileNotFoundError(f"{self.folder} is no run: it has no {self.config.name}")
        if not {"format", "versions"} <= read_settings_file(self.config).keys():  # Its first and its last.
            raise ValueError(f"{self.config} is cut short: a run's has every setting, between format and versions")
        return read_config(self.config)

    def write_progress(self, rows: Sequence[Row]) -> None:
        columns = list(dict.fromkeys(key for row in rows for key in row))  # A later release may add figures.
        write_csv(self.progress, [columns, *([row.get(key, math.nan) for key in columns] for row in rows)])

    def read_progress(self) -> list[Row]:
        with suppress(ValueError, csv.Error):
            text = self.progress.read_text("utf-8-sig")
            header, *lines = filter(None, csv.reader(text.splitlines()))
            if lines and "steps" in header and text.endswith("\n"):
                return [dict(zip(header, map(float, line), strict=True)) for line in lines]
        raise ValueError(f"{self.progress} is cut short or damaged; train with --resume writes it anew")

    def write_evaluation(self, summaries: Mapping[str, Summary]) -> None:
        with atomic_write(self.evaluation) as file:
            file.write(json.dumps(summaries, indent=1).encode())

    def read_evaluation(self) -> dict[str, Summary]:
        """A summary for each kind of arm that the policy has been evaluated on."""
        if not self.evaluation.exists():
            return {}
        with suppress(AttributeError, RecursionError, ValueError):
            summaries = json.loads(self.evaluation.read_bytes())
            if all(summary.get("episodes") for summary in summaries.values()):
                return summaries
        raise ValueError(f"{self.evaluation} is cut short or damaged; delete it to have it made again")


def best_row(history: Sequence[Row]) -> Row | None:
    """The evaluation with the highest `score`, and of equals the later. Its policy is the one that the run keeps."""
    scored = [row for row in reversed(history) if not math.isnan(row.get("score", math.nan))]
    return max(scored, key=lambda row: row["score"], default=None)


@contextmanager
def locked(folder: Path) -> Iterator[None]:
    from filelock import FileLock, Timeout

    lock = FileLock(folder / LOCK, blocking=False)
    try:
        lock.acquire()
    except Timeout:
        raise FileExistsError(f"another training is running in {folder}") from None
    try:
        yield
    finally:
        lock.release()


def read_config(path: Path) -> dict[str, Any]:
    """The settings in a run's config.yaml, or in a user's file that has only some of them."""
    values = read_settings_file(path)
    check_version(path, values.pop("format", FORMAT), FORMAT)
    values.pop("versions", None)
    return values
