"""A run's folder, and what stands where in it."""

import csv
import platform
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from importlib.metadata import version
from pathlib import Path
from typing import Any

import yaml

from rl_base.files import atomic_write, write_csv
from rl_base.formats import check_version
from rl_base.settings import read_settings_file

FORMAT = 1
RECORDED_VERSIONS = ("ur10-rl", "stable-baselines3", "torch", "gymnasium", "mujoco", "numpy")

Row = dict[str, float]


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

    @contextmanager
    def claimed(self, resume: bool) -> Iterator[None]:
        """Keeps other trainings out of the folder, and this one out of a folder that holds anything else."""
        from filelock import FileLock, Timeout

        lock = FileLock(self.folder / ".lock", blocking=False)
        if not resume and self.folder.exists() and any(path.name != ".lock" for path in self.folder.iterdir()):
            raise FileExistsError(f"{self.folder} already exists; choose another --out, or go on with --resume")
        try:
            lock.acquire()
        except Timeout:
            raise FileExistsError(f"another training is running in {self.folder}") from None
        try:
            yield
        finally:
            lock.release()

    def write_settings(self, settings: Mapping[str, Any]) -> None:
        versions = {"python": platform.python_version()} | {name: version(name) for name in RECORDED_VERSIONS}
        with atomic_write(self.config) as file:
            content = {"format": FORMAT, **settings, "versions": versions}
            yaml.safe_dump(content, file, encoding="utf-8", sort_keys=False, default_flow_style=None)

    def read_settings(self) -> dict[str, Any]:
        if not self.config.is_file():
            raise FileNotFoundError(f"{self.folder} is no run: it has no {self.config.name}")
        return read_config(self.config)

    def write_progress(self, rows: Sequence[Row]) -> None:
        write_csv(self.progress, [rows[0].keys(), *([row[key] for key in rows[0]] for row in rows)])

    def read_progress(self) -> list[Row]:
        with self.progress.open(newline="") as file:
            return [{key: float(value) for key, value in row.items()} for row in csv.DictReader(file)]


def read_config(path: Path) -> dict[str, Any]:
    """The settings in a run's config.yaml, or in a user's file that has only some of them."""
    values = read_settings_file(path)
    check_version(path, values.pop("format", FORMAT), FORMAT)
    values.pop("versions", None)
    return values
