"""Typed settings whose errors are short and name the cause."""

import difflib
import re
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Annotated, Any, Self

import yaml
from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, ValidationError, model_validator

Range = Annotated[
    tuple[float, ...],
    Field(min_length=1, max_length=2),
    BeforeValidator(lambda value: value if isinstance(value, list | tuple) else (value,)),
]
"""One value, or the two bounds of a uniform draw: either way it runs from `[0]` to `[-1]`."""


def unknown(kind: str, name: object, known: Iterable[str]) -> ValueError:
    """The error for a name that does not exist, with the nearest one that does."""
    nearest = difflib.get_close_matches(str(name), list(known), n=1, cutoff=0)[0]
    return ValueError(f"unknown {kind} '{name}'; did you mean '{nearest}'?")


class Settings(BaseModel):
    """Immutable, and checked when made. The docstring under a field is its help on the command line."""

    model_config = ConfigDict(frozen=True, allow_inf_nan=False, use_attribute_docstrings=True, defer_build=True)

    @model_validator(mode="before")
    @classmethod
    def _known_keys_only(cls, values: Any) -> Any:
        for key in values if isinstance(values, Mapping) else ():
            if key not in cls.model_fields:
                raise unknown("setting", key, cls.model_fields)
        return values

    @classmethod
    def parse(cls, values: Mapping[str, Any]) -> Self:
        """Like the constructor, but what is wrong is told in one line."""
        try:
            return cls.model_validate(values)
        except ValidationError as error:
            raise ValueError("; ".join(map(_describe, error.errors()))) from None

    def replace(self, **changes: Any) -> Self:
        return self.parse({**dict(self), **changes})

    @classmethod
    def among(cls, values: Iterable[tuple[str, Any]]) -> Self:
        """These settings, out of the items of a wider set."""
        return cls.parse({key: value for key, value in values if key in cls.model_fields})


def _describe(problem: Any) -> str:
    name = ".".join(map(str, problem["loc"]))
    if problem["type"] == "value_error":
        text = str(problem["ctx"]["error"])
    elif problem["type"] == "missing":
        text = "is missing"
    else:
        text = f"{problem['msg'].removeprefix('Input ')}, not {problem['input']!r:.60}"
    return f"{name}: {text}" if name else text


class _UniqueKeyLoader(yaml.SafeLoader):
    """YAML lets the last of two equal keys win, which would silently drop a setting."""

    def construct_mapping(self, node: yaml.MappingNode, deep: bool = False) -> dict[Any, Any]:
        seen = set()
        for key, _ in node.value:
            if str(key.value) in seen:
                raise yaml.YAMLError(f"'{key.value}' is given twice, again on line {key.start_mark.line + 1}")
            seen.add(str(key.value))
        return super().construct_mapping(node, deep)


# YAML 1.1 takes 1e6 for text.
_UniqueKeyLoader.add_implicit_resolver("tag:yaml.org,2002:float", re.compile(r"[-+]?\d+\.?\d*[eE][-+]?\d+$"), None)


def read_settings_file(path: Path, max_bytes: int = 1_000_000) -> dict[str, Any]:
    """The names and values in a YAML (or JSON) file."""
    if path.stat().st_size > max_bytes:
        raise ValueError(f"{path} is larger than {max_bytes:,} bytes, so it is no settings file")
    try:
        values = yaml.load(path.read_bytes(), _UniqueKeyLoader)
    except yaml.YAMLError as error:
        raise ValueError(f"{path} is not valid YAML: {' '.join(str(error).split())}") from None
    if not isinstance(values, dict | None):
        raise ValueError(f"{path} must hold lines of the form 'name: value'")
    return values or {}
