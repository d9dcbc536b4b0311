"""Finds a member of a user's task that was meant to have an effect, and has none under its name."""

import inspect
import sys
from collections.abc import Iterator
from functools import cached_property
from types import CodeType

from rl_base.names import nearest_name
from ur10_reach_env.envs.settings import EnvSettings
from ur10_reach_env.mdp.task import Task
from ur10_reach_env.mdp.terms import Term, is_ours

ELSEWHERE = {
    "remember": ("update_memory", "memorize"),
    "success": ("succeeded", "done", "is_done"),
    "failure": ("failed", "has_failed", "terminated"),
    "draw": ("reset",),
    "demonstrate": ("demonstration",),
}
"""Our methods, with what other libraries call them."""
NOT_FOR_USERS = {"seed", "resample", "forget", "update", "judge", "layout", "configurations", "wide"}


def refuse_misspelt(kind: type[Task]) -> None:
    """A member is a slip if nothing in its class or its module uses it, and its name is near one of ours."""
    users = [base for base in kind.__mro__[:-1] if not is_ours(base)]
    own = {name: value for base in users for name, value in vars(base).items()}
    ours = {name: value for base in kind.__mro__ if is_ours(base) for name, value in vars(base).items()}
    ours |= {"demonstrate": Task.reward}
    around = [value for base in users for value in vars(sys.modules.get(base.__module__, base)).values()]
    used = {name for value in (*own.values(), *around, *kind.reward_terms) for name in _names_in(_code_of(value))}
    if {"reward", "reward_terms"} <= own.keys() and not {"reward", "reward_terms"} & {
        *_names_in(_code_of(kind.reward))
    }:
        raise ValueError("its method reward takes the place of its reward_terms: keep one, or call super().reward")
    for name in sorted(own.keys() - ours.keys() - used):
        if name[0] == "_" or name.isupper():
            continue
        is_method = inspect.isroutine(own[name])
        if name in EnvSettings.keys(kind) and not is_method:
            raise ValueError(f"nothing uses its '{name}', which is a setting: put it in the dict defaults")
        others = ours.keys() - own.keys() - NOT_FOR_USERS
        alike = [each for each in others if each[0] != "_" and inspect.isroutine(ours[each]) == is_method]
        meant = next((each for each in alike if name in ELSEWHERE.get(each, ())), None) or nearest_name(name, alike)
        if meant:
            raise ValueError(f"nothing uses its '{name}'; did you mean '{meant}'? If not, begin its name with _")


def _code_of(member: object) -> CodeType | None:
    """Of a function, a property or a term."""
    inner: dict[type, str] = {
        Term: "observe",
        property: "fget",
        cached_property: "func",
        staticmethod: "__func__",
        classmethod: "__func__",
    }
    function = getattr(member, inner[type(member)]) if type(member) in inner else member
    return function.__code__ if inspect.isfunction(function) else None


def _names_in(code: object) -> Iterator[str]:
    if isinstance(code, CodeType):
        yield from code.co_names
        for inner in code.co_consts:
            yield from _names_in(inner)
