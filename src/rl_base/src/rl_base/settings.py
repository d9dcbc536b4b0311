"""Typed settings whose errors are short and name the cause."""

import re
from collections.abc import Iterable, Mapping
from itertools import chain
from pathlib import Path
from typing import Annotated, Any, Self

import yaml
from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Field, ValidationError, model_validator

from rl_base.names import nearest_name

MAX_BYTES = 1_000_000
MAX_LEVELS = 30
"""Of a settings file."""
MAX_LISTED = 16

Range = Annotated[
    tuple[float, ...],
    Field(min_length=1, max_length=2),
    BeforeValidator(lambda value: value if isinstance(value, list | tuple) else (value,)),
]
"""One value, or the two bounds of a uniform draw: either way it runs from `[0]` to `[-1]`."""


def between(low: float, high: float) -> AfterValidator:
    """The check of a `Range`."""

    def check(bounds: tuple[float, ...]) -> tuple[float, ...]:
        if not low <= bounds[0] <= bounds[-1] <= high:
            raise ValueError(f"must lie between {low:g} and {high:g}, the lower bound first, not {list(bounds)}")
        return bounds

    return AfterValidator(check)


def unknown(kind: str, name: object, known: Iterable[str]) -> ValueError:
    """The error for a name that does not exist. It gives one that is near, or else all if they are few."""
    name, known = f"{name!s:.100}", list(known)
    if nearest := nearest_name(name, known):
        return ValueError(f"unknown {kind} '{name}'; did you mean '{nearest}'?")
    choices = f"; choose from {', '.join(known)}" if 0 < len(known) <= MAX_LISTED else ""
    return ValueError(f"unknown {kind} '{name}'{choices}")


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
    elif problem["type"] in ("too_long", "too_short"):
        text = problem["msg"].partition(" ")[2].replace(" after validation", "")
    else:
        text = f"{problem['msg'].removeprefix('Input ')}, not {problem['input']!r:.60}"
    return f"{name}: {text}" if name else text


class _Loader(yaml.SafeLoader):
    """Refuses what would silently drop a setting, and what no settings need but would exhaust the machine."""

    def __init__(self, stream: bytes) -> None:
        super().__init__(stream)
        self._depth = 0
        self._extents: dict[yaml.Node, tuple[int, int]] = {}
        """Characters and levels of each finished node, with its aliases written out."""

    def compose_node(self, parent: yaml.Node | None, index: Any) -> yaml.Node:
        is_alias = self.check_event(yaml.AliasEvent)
        self._depth += 1
        self._check_extent(0, self._depth)
        node = super().compose_node(parent, index)
        assert node
        self._depth -= 1
        if not is_alias:
            self._extents[node] = self._measure(node)
        elif node not in self._extents:
            raise yaml.YAMLError("an alias stands inside what it names")
        self._check_extent(*self._extents[node])
        return node

    def _measure(self, node: yaml.Node) -> tuple[int, int]:
        if isinstance(node, yaml.ScalarNode):
            return len(node.value) + 1, 1
        children = chain.from_iterable(node.value) if isinstance(node, yaml.MappingNode) else node.value
        characters, levels = zip((0, 0), *(self._extents[child] for child in children), strict=True)
        return sum(characters) + 1, max(levels) + 1

    def _check_extent(self, characters: int, levels: int) -> None:
        if levels > MAX_LEVELS:
            raise yaml.YAMLError(f"it is nested more than {MAX_LEVELS} levels deep")
        if characters > MAX_BYTES:
            raise yaml.YAMLError(f"with its aliases written out, it is larger than {MAX_BYTES:,} bytes")

    def construct_mapping(self, node: yaml.MappingNode, deep: bool = False) -> dict[Any, Any]:
        seen = set()
        for key, _ in node.value:  # YAML lets the last of two equal keys win.
            if str(key.value) in seen:
                raise yaml.YAMLError(f"'{key.value}' is given twice, again on line {key.start_mark.line + 1}")
            seen.add(str(key.value))
        return super().construct_mapping(node, deep)

    def construct_whole_number(self, node: yaml.ScalarNode) -> int | str:
        if ":" in node.value:
            return node.value
        return int(node.value) if node.value.lstrip("+-").isdecimal() else self.construct_yaml_int(node)


# YAML 1.1 takes 010 for 8, 1:30 for 90, and 1e6 for text.
_Loader.add_constructor("tag:yaml.org,2002:int", _Loader.construct_whole_number)
_Loader.add_implicit_resolver("tag:yaml.org,2002:float", re.compile(r"[-+]?\d+(\.\d*)?[eE][-+]?\d+$"), None)


def read_yaml(content: bytes) -> Any:
    try:
        return yaml.load(content, _Loader)
    except (yaml.YAMLError, AttributeError, LookupError, TypeError, ValueError) as error:  # The last four: a wrong tag.
        cause = " ".join(str(error).replace('in "<byte string>",', "in").split())
        raise ValueError(f"not valid YAML: {cause:.400}") from None


def read_settings_file(path: Path) -> dict[str, Any]:
    """The names and values in a YAML (or JSON) file."""
    with path.open("rb") as file:
        content = file.read(MAX_BYTES + 1)
    if len(content) > MAX_BYTES:
        raise ValueError(f"{path} is larger than {MAX_BYTES:,} bytes, so it is no settings file")
    try:
        values = read_yaml(content)
    except ValueError as error:
        raise ValueError(f"{path} is {error}") from None
    if not isinstance(values, dict | None):
        raise ValueError(f"{path} must hold lines of the form 'name: value'")
    return {str(name): value for name, value in (values or {}).items()}
