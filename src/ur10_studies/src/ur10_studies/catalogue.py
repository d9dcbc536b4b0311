"""What a study is, and which there are."""

import importlib
from pathlib import Path
from typing import Any, Protocol

from rl_base.settings import unknown
from rl_training.trials.folder import Json

FILES = Path(__file__).with_name("experiments")
MODULES = {"cartpole-gap": "rl_classics.studies.cartpole_gap", "classics": "rl_classics.studies.classics"}


class Study(Protocol):
    """A study file has this form once it is read, and so has a module that is a study."""

    @property
    def SEEDS(self) -> int:
        """How many, unless the user says."""

    def trials(self, budget: str, seeds: int) -> dict[str, Json]:
        """The parameters of each trial, under a name that suits a file."""

    def seconds(self, parameters: Json) -> float:
        """Roughly what a trial takes on one core."""

    def run_trial(self, parameters: Json) -> list[Json]:
        """Flat rows; a list in one is a curve."""

    def sections(self, rows: list[Json]) -> dict[str, Any]:
        """The report's blocks under their headings, from the rows of whichever trials have finished."""


def names() -> list[str]:
    return [*sorted(path.stem for path in FILES.glob("*.yaml")), *MODULES]


def find(name_or_path: str) -> Json:
    """What a folder's plan records of a study, and `load` takes. A shipped name wins over a file of that name."""
    if name_or_path in MODULES:
        return {"study": name_or_path}
    from ur10_studies.definition import Definition

    path = FILES / f"{name_or_path}.yaml" if name_or_path in names() else Path(name_or_path)
    if not (path.suffix or path.is_file()):
        raise unknown("study", name_or_path, names())
    return {"study": path.stem, "definition": Definition.read(path).model_dump(mode="json")}


def load(plan: Json) -> Study:
    if "definition" in plan:
        from ur10_studies.declared import DeclaredStudy
        from ur10_studies.definition import Definition

        return DeclaredStudy(Definition.parse(plan["definition"]))
    if plan["study"] not in MODULES:
        raise unknown("study", plan["study"], names())
    return importlib.import_module(MODULES[plan["study"]])
