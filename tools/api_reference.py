"""Writes docs/api.md from the source of the public names. Run it after changing one of them."""

import ast
import inspect
import itertools
import os
import pkgutil
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import ur10_reach_env
from ur10_reach_env import Task, observations, rewards
from ur10_reach_env.mdp.balls import rewards as ball_rewards
from ur10_reach_env.mdp.balls.observations import BALL
from ur10_reach_env.mdp.interface import KNOWN_TERMS
from ur10_reach_env.mdp.terms import arguments
from ur10_reach_env.mdp.touch import rewards as touch_rewards
from ur10_reach_env.tasks.registry import ENVIRONMENTS, OWN_ENVIRONMENT, TASKS

PAGE = Path(__file__).resolve().parents[1] / "docs" / "api.md"
PUBLIC = {
    "ur10_reach_env": [
        "load_policy",
        "save_policy",
        *(name for name in ur10_reach_env.__all__ if name != "TaskSettings"),
    ],
    "ur10_reach_env.rewards": ["approach", "progress", "gain"],
    "ur10_reach_env.arms.touch": ["FreeBody"],
    "ur10_reach_env.regions": ["Box", "Ring", "Dome"],
    "ur10_reach_env.resets": ["pointing_down", "turned_base", "free_poses"],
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
    "Situation": "Situation toward sought polar base_turn arc_error swing twist scale speed_unit elbow_drop "
    "collision_centres passing alert",
    "Task": "Task trained_as_given homing_acceleration reset_options without_effect unseen_seed wide "
    "seed resample layout update configurations distinct fill_in",
    "Goal": "waiting flight configurations",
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
each clipped to ±5. From `target_from_tool` on, they are for the `published` preset and older policies. From
`body_offset` on they are for free bodies, in `ur10_reach_env.mdp.touch.observations`. From `path_offset`
on they are `cup`'s, in `ur10_reach_env.mdp.balls.observations`."""
REWARDS = """## Reward terms

They come with `from ur10_reach_env import rewards`, and from `reaching` on from `ur10_reach_env.mdp.touch.rewards`.
From `nearing_ball` on they are `cup`'s, in `ur10_reach_env.mdp.balls.rewards`. A cost is positive, and
gets a negative weight."""
GROUPS = {term: name for name in ("POSITION", "ORIENTATION", "CELL", "SPHERES") for term in getattr(observations, name)}


def page() -> str:
    environments = [
        (f"`{ENVIRONMENTS[name]}`", f"`{name}`", str(task.mounting_height), ", ".join(map(str, task.start)))
        for name, task in TASKS.items()
    ]
    terms = [
        (f"`{term.name}`", GROUPS.get(term, ""), term.unit, *_described(term.observe)) for term in (*KNOWN_TERMS, *BALL)
    ]
    tasks: dict[str, type[Task]] = {"Task": Task, **TASKS}
    lists = {name: task.reward_terms for name, task in tasks.items()} | {"progress": rewards.PROGRESS}
    paying = [
        (
            f"`{name}`",
            ", ".join(f"`{key}` {own[term]:g}" for key, own in lists.items() if term in own),
            *_described(term),
        )
        for name, term in (*vars(rewards).items(), *vars(touch_rewards).items(), *vars(ball_rewards).items())
        if inspect.isfunction(term) and any(term in own for own in lists.values())
    ]
    blocks = [
        INTRODUCTION.rstrip(),
        _table(("Id", "Task", "`mounting_height`", "`start_pose`"), environments),
        f"`{OWN_ENVIRONMENT}` takes a `task` of your own, and `UR10Goal-v0` is for hindsight experience replay.",
        TERMS,
        _table(("Name", "Group", "Unit", "Parameters", "Holds"), terms),
        REWARDS,
        _table(("Name", "Weights", "Parameters", "Gives"), paying),
    ]
    for module, names in PUBLIC.items():
        blocks.append(f"## `{module}`")
        for name in dict.fromkeys(names):
            blocks += _entry(getattr(pkgutil.resolve_name(module), name))
    return "\n\n".join(filter(None, blocks)) + "\n"


def _described(term: Any) -> tuple[str, str]:
    return ", ".join(f"`{name}` {value:g}" for name, value in arguments(term, {}).items()), _line(inspect.getdoc(term))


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
