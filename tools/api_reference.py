"""Writes docs/api.md from the source of the public names. Run it after changing one of them."""

import ast
import importlib
import inspect
import itertools
import os
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import ur10_reach_env
from ur10_reach_env import observations
from ur10_reach_env.tasks.interface import KNOWN_TERMS
from ur10_reach_env.tasks.registry import ENVIRONMENTS, OWN_ENVIRONMENT

PAGE = Path(__file__).resolve().parents[1] / "docs" / "api.md"
PUBLIC = {
    "ur10_reach_env": ["load_policy", "save_policy", *ur10_reach_env.__all__],
    "ur10_reach_env.rewards": ur10_reach_env.rewards.__all__,
    "ur10_reach_env.tasks.regions": ["Box", "Ring", "Dome"],
    "ur10_reach_env.envs.policy": ["Policy"],
    "ur10_reach_env.envs.export": ["export_policy"],
    "ur10_reach_env.training": ["train"],
    "ur10_reach_env.judging.evaluation": ["evaluate_policy"],
    "ur10_reach_env.scene.scene": ["Scene"],
    "ur10_reach_env.scene.contacts": ["is_free", "first_contact"],
    "ur10_reach_env.scene.painter": ["Painter"],
    "ur10_reach_env.robots.inverse": ["solve"],
    "rl_training.sb3": ["SB3VecEnv"],
    "ball_trajectory.predictors": ["make_predictor"],
    "ball_trajectory.scenarios": ["load_scenario"],
}
INTRODUCTION = """# API reference

`python tools/api_reference.py` writes this page from the source. Arrays have a row for each of n arms, units are SI,
and positions are in `base_link`.

## Environments

Their keywords are the settings that `ur10-rl evaluate --help-all` lists, with `_` for `-`, and `render_mode`, `width`
and `height`.
"""


def page() -> str:
    environments = [(f"`{name}`", f"`{task}`") for task, name in ENVIRONMENTS.items()]
    terms = [(f"`{term.name}`", term.unit, _line(inspect.getdoc(term.observe))) for term in KNOWN_TERMS]
    blocks = [
        INTRODUCTION.rstrip(),
        _table(("Id", "Task"), [*environments, (f"`{OWN_ENVIRONMENT}`", "Your own, given as `task`")]),
        "## Observation terms",
        f"`from ur10_reach_env import observations` gives those of the default preset. {inspect.getdoc(observations)}",
        _table(("Name", "Unit", "Holds"), terms),
    ]
    for module, names in PUBLIC.items():
        blocks.append(f"## `{module}`")
        for name in dict.fromkeys(names):
            blocks += _entry(getattr(importlib.import_module(module), name))
    return "\n\n".join(filter(None, blocks)) + "\n"


def _entry(public: Any) -> list[str]:
    if not callable(public):  # A constant, or a module whose names have a heading of their own.
        return []
    (node,) = ast.parse(inspect.getsource(public)).body
    assert isinstance(node, ast.ClassDef | ast.FunctionDef)
    source = os.path.relpath(Path(inspect.getfile(public)).resolve(), PAGE.parent)
    heading, text = f"### [`{node.name}`]({source})", ast.get_docstring(node) or ""
    if isinstance(node, ast.FunctionDef):
        return [heading, f"`{_call(node)}`", text]
    return [heading, text, _table(("Member", "Meaning"), list(_members(node)))]


def _members(owner: ast.ClassDef) -> Iterator[tuple[str, str]]:
    """The public fields, and the methods and attributes that have a docstring."""
    for node, following in itertools.pairwise([*owner.body, None]):
        if isinstance(node, ast.AnnAssign):
            default = f" = {ast.unparse(node.value)}" if node.value else ""
            yield f"`{ast.unparse(node.target)}{default}`", _text(following)
        elif isinstance(node, ast.FunctionDef) and node.name == "__init__":
            yield f"`{_call(node).replace('__init__', owner.name)}`", _line(ast.get_docstring(node))
            for line, below in itertools.pairwise(node.body):
                if isinstance(line, ast.Assign | ast.AnnAssign) and _text(below):
                    yield f"`{ast.unparse(line).removeprefix('self.').split()[0].rstrip(':')}`", _text(below)
        elif isinstance(node, ast.FunctionDef) and ast.get_docstring(node) and not node.name.startswith("_"):
            is_property = any("property" in ast.unparse(each) for each in node.decorator_list)
            yield f"`{node.name if is_property else _call(node)}`", _line(ast.get_docstring(node))


def _call(function: ast.FunctionDef) -> str:
    """Without annotations, which the source has."""
    for argument in ast.walk(function.args):
        if isinstance(argument, ast.arg):
            argument.annotation = None
    function.args.args = [each for each in function.args.args if each.arg not in ("self", "cls")]
    return f"{function.name}({ast.unparse(function.args)})"


def _text(node: ast.AST | None) -> str:
    """Of the docstring under an attribute."""
    return _line(str(node.value.value)) if isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant) else ""


def _line(text: str | None) -> str:
    return " ".join((text or "").split())


def _table(header: tuple[str, ...], rows: list[Any]) -> str:
    lines = [f"| {' | '.join(cell.replace('|', '&#124;') for cell in row)} |" for row in (header, *rows)]
    return "\n".join([lines[0], "|---" * len(header) + "|", *lines[1:]]) if rows else ""


if __name__ == "__main__":
    PAGE.write_text(page(), encoding="utf-8")
