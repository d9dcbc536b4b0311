"""Command-line options generated from settings."""

from __future__ import annotations

from collections.abc import Callable, Collection
from copy import copy
from dataclasses import asdict, make_dataclass
from typing import TYPE_CHECKING, Annotated, Any

import tyro

if TYPE_CHECKING:  # A command without settings starts without pydantic.
    from pydantic.fields import FieldInfo

    from rl_base.settings import Settings

CONFIG = (tyro.conf.OmitArgPrefixes, tyro.conf.DisallowNone)


def options_for(*models: type[Settings], without: Collection[str] = ()) -> Any:
    """A dataclass with an option for each setting. Defaults depend on the task or the policy, so all are None here."""
    fields = {name: field for model in models for name, field in model.model_fields.items() if name not in without}
    if "mounting_height" in fields:
        fields["base_height"] = copy(fields["mounting_height"])
        fields["base_height"].description = "Another name for mounting_height."
    return make_dataclass(
        "Settings", [(name, _option(name, field), None) for name, field in fields.items()], frozen=True
    )


def _option(name: str, field: FieldInfo) -> Any:
    kind: Any = str if name in ("reward", "task", "kinematics") else field.annotation
    return Annotated[kind | None, tyro.conf.arg(help=field.description, help_behavior_hint="")]


def given(options: Any) -> dict[str, Any]:
    return {name: value for name, value in asdict(options).items() if value is not None}


def run_command(command: Callable[..., None], args: list[str]) -> None:
    tyro.cli(command, args=args, prog=f"ur10-rl {command.__name__}", config=CONFIG)
