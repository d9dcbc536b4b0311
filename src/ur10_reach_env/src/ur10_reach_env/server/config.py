"""What a robot server or its manager takes from a `--config` file."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any, TypeVar

from rl_base.settings import Settings
from ur10_reach_env.training.config import OF_THE_GUARD, in_lower_case, stated_in

_S = TypeVar("_S", bound=Settings)


def from_config(kind: type[_S], config: Path | None, given: Mapping[str, Any]) -> _S:
    return combined(kind, stated_in(config, given.get("task"), kind.model_fields) if config else {}, given)


def combined(kind: type[_S], stated: Mapping[str, Any], given: Mapping[str, Any]) -> _S:
    """Those of the file's settings that concern it, overridden by those given."""
    given = in_lower_case(given)
    values = {**stated, **given}
    guarded = values.get("real_robot") or values.get("sim") == "ros_control"
    taken = kind.model_fields.keys() - (set() if guarded else OF_THE_GUARD)
    return kind.parse({key: value for key, value in stated.items() if key in taken} | given)
