"""A command's options, read off its function: the parameters, the docstring, and the settings that it takes."""

from __future__ import annotations

import dataclasses
import inspect
import re
from collections.abc import Callable, Collection, Iterator
from typing import TYPE_CHECKING, Annotated, Any, NamedTuple, get_args, get_origin

if TYPE_CHECKING:  # A command without settings starts without pydantic.
    from rl_base.settings import Settings

REQUIRED = inspect.Parameter.empty
MAIN = "options"
GROUPS = {
    "Cell": "the cell",
    "TaskSettings": "the task",
    "ThrowSettings": "the throws",
    "LearnerSettings": "the learner",
    "TrainingEpisodes": "the training's episodes",
    "Procedure": "the learner",
    "Perturbations": "perturbations",
    "RoboGymSettings": "as robo-gym's launch arguments",
    "ArmSettings": "the arm",
    "RealArmSettings": "a real arm",
}
"""Headings in the help, in order, by the class that declares a setting or else a base of it."""
_TEXT_HERE = ("reward", "task", "kinematics")
"""Python may also give these as a function, a class or numbers."""


class Option(NamedTuple):
    name: str
    kind: Any
    help: str
    default: Any
    group: str = MAIN
    positional: bool = False
    owner: str | None = None
    """The parameter that collects it, if it is not one itself."""


def options_for(*models: type[Settings], without: Collection[str] = ()) -> Any:
    """The annotation of a parameter that gets, as a dictionary, those of these settings that the user gives."""
    options: dict[str, Option] = {}
    for model in models:
        for name, field in model.model_fields.items():
            default = None if field.is_required() else field.default
            kind = str if name in _TEXT_HERE else field.annotation
            options.pop(name, None)  # A later class decides its place too.
            options[name] = Option(name, kind, field.description or "", default, _group(model, name))
    if height := options.get("mounting_height"):
        options["base_height"] = height._replace(name="base_height", help="Another name for --mounting-height.")
    return Annotated[dict[str, Any], tuple(option for name, option in options.items() if name not in without)]


def _group(model: type[Settings], name: str) -> str:
    declaring = [base for base in model.__mro__ if name in inspect.get_annotations(base)]
    for classes in (declaring, declaring[0].__mro__, model.__mro__):
        if titles := [title for key, title in GROUPS.items() if key in (each.__name__ for each in classes)]:
            return titles[0]
    return MAIN


def options_of(command: Callable[..., None]) -> Iterator[Option]:
    """Parameters before a `/` are positional. One that is a dataclass has an option for each field."""
    helps = _described(command, "Args")
    for name, parameter in inspect.signature(command).parameters.items():
        kind = parameter.annotation
        if get_origin(kind) is Annotated:
            yield from (option._replace(owner=name) for option in get_args(kind)[1])
        elif dataclasses.is_dataclass(kind):
            own = _described(kind, "Attributes")
            yield from (Option(f.name, f.type, own[f.name], f.default, owner=name) for f in dataclasses.fields(kind))
        else:
            positional = parameter.kind is parameter.POSITIONAL_ONLY
            yield Option(name, kind, helps[name], parameter.default, positional=positional)


def sections(documented: object) -> dict[str, str]:
    """A docstring's text under each heading, such as `Args:`. What comes before the first is under ""."""
    parts = ["", *re.split(r"\n\n(\w+):\n", inspect.getdoc(documented) or "")]
    return dict(zip(parts[::2], parts[1::2], strict=True))


def _described(documented: object, heading: str) -> dict[str, str]:
    _, *parts = re.split(r"(?m)^    (\w+): ", sections(documented).get(heading, ""))
    return {name: " ".join(text.split()) for name, text in zip(parts[::2], parts[1::2], strict=True)}
