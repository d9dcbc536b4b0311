"""Writes docs/api.md from the source of the public names. Run it after changing one of them."""

import ast
import importlib
import inspect
import itertools
import os
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import ur10_reach_env
from ur10_reach_env import observations
from ur10_reach_env.mdp.balls.sight import SIGHT
from ur10_reach_env.mdp.interface import KNOWN_TERMS
from ur10_reach_env.tasks.registry import ENVIRONMENTS, OWN_ENVIRONMENT, TASKS

PAGE = Path(__file__).resolve().parents[1] / "docs" / "api.md"
PUBLIC = {
    "ur10_reach_env": ["load_policy", "save_policy", *ur10_reach_env.__all__],
    "ur10_reach_env.rewards": ur10_reach_env.rewards.__all__,
    "ur10_reach_env.mdp.regions": ["Box", "Ring", "Dome"],
    "ur10_reach_env.envs.policy": ["Policy"],
    "ur10_reach_env.envs.export": ["export_policy"],
    "ur10_reach_env.training": ["train"],
    "ur10_reach_env.judging.evaluation": ["evaluate_policy"],
    "ur10_reach_env.catching.evaluation": ["evaluate_catching"],
    "ur10_reach_env.catching.grid": ["reach_grid"],
    "ur10_reach_env.scene.scene": ["Scene"],
    "ur10_reach_env.scene.contacts": ["is_free", "first_contact"],
    "ur10_reach_env.scene.painter": ["Painter"],
    "ur10_reach_env.scene.urdf": ["describe_robot"],
    "ur10_reach_env.robots.inverse": ["solve"],
    "rl_training.sb3": ["SB3VecEnv"],
    "ball_trajectory.predictors": ["make_predictor"],
    "ball_trajectory.scenarios": ["load_scenario"],
}
INTERNAL = {
    "Situation": "Situation toward sought polar base_turn arc_error swing twist scale collision_centres passing alert",
    "Task": "Task in_training live homing_acceleration slow_radius reset_options without_effect "
    "unseen_seed wide range seed resample begin seen shown judge distinct fill_in is_bare",
    "Goal": "waiting flight",
    "Scene": "tool cup ball markers",
}
"""Members that only our own tasks and simulators need. The source describes them."""
INTRODUCTION = """# API reference

`python tools/api_reference.py` writes this page from the source. Arrays have a row for each of n arms, units are SI,
and positions are in `base_link`. Each heading links to the source, which has the few members that are left out here.

## Environments

Their keywords are the settings that `ur10-rl evaluate --help-all` lists, with `_` for `-`, and `render_mode`, `width`
and `height`.
"""
TERMS = """## Observation terms

A task of your own gets these terms and their groups with `from ur10_reach_env import observations`. The policy sees
each clipped to ±5. From `target_from_tool` on, they are for the `published` preset, older policies and `cup`."""
GROUPS = {term: name for name in ("POSITION", "ORIENTATION", "CELL", "SPHERES") for term in getattr(observations, name)}


def page() -> str:
    environments = [
        (f"`{ENVIRONMENTS[name]}`", f"`{name}`", str(task.mounting_height), ", ".join(map(str, task.start)))
        for name, task in TASKS.items()
    ]
    terms = [
        (f"`{term.name}`", GROUPS.get(term, ""), term.unit, _line(inspect.getdoc(term.observe)))
        for term in (*KNOWN_TERMS, *SIGHT)
    ]
    blocks = [
        INTRODUCTION.rstrip(),
        _table(("Id", "Task", "`mounting_height`", "`start_pose`"), environments),
        f"`{OWN_ENVIRONMENT}` takes a `task` of your own, and `UR10Goal-v0` is for hindsight experience replay.",
        TERMS,
        _table(("Name", "Group", "Unit", "Holds"), terms),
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
    internal = INTERNAL.get(node.name, "").split()
    members = [row for row in _members(node) if re.findall(r"\w+", row[0])[0] not in internal]
    return [heading, text, _table(("Member", "Meaning"), members)]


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
