"""Finds a member of a user's task that was meant to replace one of ours, and does nothing under its name."""

import inspect
from collections.abc import Iterator
from types import CodeType

from rl_base.names import nearest_name
from ur10_reach_env.mdp.task import Task
from ur10_reach_env.mdp.terms import is_ours

OPTIONAL_METHODS = ("demonstrate",)


def refuse_misspelt(kind: type[Task]) -> None:
    """A name is a slip if it is near one of ours that the task leaves alone, and none of the task's methods uses it."""
    own = {name: value for base in kind.__mro__[:-1] if not is_ours(base) for name, value in vars(base).items()}
    ours = {name: value for base in kind.__mro__ if is_ours(base) for name, value in vars(base).items()}
    ours |= dict.fromkeys(OPTIONAL_METHODS, Task.reward)
    used = {name for value in own.values() for name in _names_in(_code_of(value))}
    for name in sorted(own.keys() - ours.keys() - used):
        is_method = inspect.isroutine(own[name])
        alike = [
            each for each in ours.keys() - own.keys() if each[0] != "_" and inspect.isroutine(ours[each]) == is_method
        ]
        if name[0] != "_" and not name.isupper() and (meant := nearest_name(name, alike)):
            raise ValueError(f"nothing uses its '{name}'; did you mean '{meant}'?")


def _code_of(member: object) -> CodeType | None:
    """Of a method or a property."""
    function = getattr(member, "fget", getattr(member, "func", member))
    return getattr(getattr(function, "__wrapped__", function), "__code__", None)


def _names_in(code: object) -> Iterator[str]:
    if isinstance(code, CodeType):
        yield from code.co_names
        for inner in code.co_consts:
            yield from _names_in(inner)
