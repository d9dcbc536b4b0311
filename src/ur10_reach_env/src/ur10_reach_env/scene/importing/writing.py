"""The cell that a lab's files describe, as a YAML file and as a picture."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import yaml
from PIL import Image

from ur10_reach_env.robots.joints import JOINT_RANGE, Array
from ur10_reach_env.robots.kinematics import Kinematics
from ur10_reach_env.robots.model import Robot, identify, load_robot, model_in_words
from ur10_reach_env.robots.poses import to_transform
from ur10_reach_env.scene.cell import MAX_BODIES, ROUNDING_RAD, Cell
from ur10_reach_env.scene.contacts import first_contact, is_free
from ur10_reach_env.scene.importing.entries import entries, keep_within_reach, primitives, rounded
from ur10_reach_env.scene.importing.files import Files
from ur10_reach_env.scene.importing.solids import BASE, ROOM, TOOL, Found
from ur10_reach_env.scene.painter import Painter
from ur10_reach_env.scene.scene import Scene

PLACING = {"base_pose", "mounting_height"}
POSES = 1000
SHOWN = np.array([0, -1.9, 1.7, -1.37, -1.57, 0])
"""The picture has the arm in this pose, or in the free one nearest to it."""
PICTURE = (800, 600)
"""Of each of its two views: from near, and from far."""


class Imported(NamedTuple):
    values: dict[str, Any]
    """The cell's keys."""
    notes: list[str]
    picture: Image.Image

    @property
    def text(self) -> str:
        """Each body has a line, and the notes stand above as comments."""
        lines = [f"# {' '.join(filter(str.isprintable, note.split()))}" for note in self.notes]
        for key, value in self.values.items():
            rows = key in ("bodies", "boxes", "joint_limits", "kinematics")
            lines += [f"{key}:", *(f"  - {_inline(row)}" for row in value)] if rows else [f"{key}: {_inline(value)}"]
        return "\n".join(lines) + "\n"


def import_cell(
    paths: Sequence[Path], given: Mapping[str, Any], prefix: str | None = None, unit: str = "m"
) -> Imported:
    """What is `given` of the cell's keys overrides what the files say."""
    files = Files(paths, prefix, unit, placed="base_pose" in given)
    found = files.found
    values: dict[str, Any] = _settings(found.settings, given) | {"robot": _robot(files, given).name}
    base = to_transform(Cell.model_construct(**values).mounting.base_pose)
    keep_within_reach(found, load_robot(values["robot"]), base)
    solids = primitives(found, MAX_BODIES)
    if all(each.frame == TOOL for each in solids) and not given.keys() & PLACING and not values.get("mounting_height"):
        values.pop("mounting_height", None)  # Nothing tells of the room, so each task keeps its own height.
    if "base_pose" in values.keys() - given.keys():  # As the URDF has them.
        solids = [each._replace(pose=base @ each.pose, frame=ROOM) if each.frame == BASE else each for each in solids]
    if bodies := list(entries(solids)):
        values["bodies"] = bodies
    cell = Cell.parse(values)
    if isinstance(values.get("kinematics"), str):
        values["kinematics"] = cell.calibration  # The cell file may be written far from that one.
    _remark(found, values, given)
    scene = Scene.of(cell)
    pose = _free_pose(scene)
    views = [np.array(Painter(scene, wide, PICTURE).paint(pose)) for wide in (False, True)]
    picture = Image.fromarray(np.hstack(views))
    return Imported({key: values[key] for key in Cell.model_fields if key in values}, found.notes, picture)


def _settings(found: Mapping[str, Any], given: Mapping[str, Any]) -> dict[str, Any]:
    """In plain numbers and in their simplest form."""
    decimals = {"kinematics": 9, "base_pose": 6}
    values = {key: rounded(value, decimals.get(key, 4)) for key, value in found.items() if key != "robot"}
    limits = values.pop("joint_limits", None)
    if limits and (np.multiply(limits, (-1, 1)).T < JOINT_RANGE - ROUNDING_RAD).any():
        values["joint_limits"] = rounded(np.clip(np.transpose(limits), -JOINT_RANGE, JOINT_RANGE).T)
    if "base_pose" in values and "mounting_height" in given:
        values["base_pose"][2] = given["mounting_height"]
    if "gripper" in given:  # It knows its own better.
        values = {key: value for key, value in values.items() if key not in ("tool_mass", "tool_centre")}
    values |= given
    x, y, z, *turn = Cell.model_construct(**values).mounting.base_pose  # Unchecked, so as to name the remedy.
    if z < 0:
        raise ValueError(f"the base would stand {-z:g} m below the floor, which is z = 0: give --base-pose")
    if not any((x, y, *turn)) and values.setdefault("mounting_height", z) == z:
        values.pop("base_pose", None)
    return values


def _robot(files: Files, given: Mapping[str, Any]) -> Robot:
    """Some models share their kinematics, so a user may name another than the first."""
    known = files.found.settings.get("kinematics")
    robots = files.urdf.robots if files.urdf else [] if known is None else identify(Kinematics.from_calibration(known))
    if "robot" in given:
        if (robot := load_robot(given["robot"])) not in robots and robots:
            raise ValueError(f"--robot is {robot.name}, but the files are of {model_in_words(robots[0].kinematics)}")
        return robot
    if not robots:
        files.found.notes.append("No file tells the model, so it is a UR10: --robot names another.")
    elif len(robots) > 1:
        files.found.notes.append(
            f"The arm is taken for a {robots[0].title}. If it is a {robots[1].title}, give --robot."
        )
    return robots[0] if robots else load_robot(Cell().robot)


def _remark(found: Found, values: Mapping[str, Any], given: Mapping[str, Any]) -> None:
    if values.get("mounting_height") == 0 and not given.keys() & PLACING:
        found.notes.append("The floor is taken to be level with the base: --mounting-height says how far below it is.")
    if any(solid.frame == TOOL for solid in found.solids) and not values.keys() & {"tool_offset", "gripper"}:
        found.notes.append("No file tells the tool's tip, so it is the flange: --tool-offset moves it.")
    if "tool_mass" in values and "tool_mass" not in given:
        found.notes.append("tool_mass is the sum of the URDF's masses: compare it with the teach pendant's payload.")


def _free_pose(scene: Scene) -> Array:
    poses = np.random.default_rng(0).uniform(scene.lower, scene.upper, (POSES, 6))
    wanted = np.clip(scene.cell.start_pose or SHOWN, scene.lower, scene.upper)
    turned = np.clip(wanted + np.outer(np.linspace(-np.pi, np.pi, 25), np.eye(6)[0]), scene.lower, scene.upper)
    poses = np.vstack([wanted, turned, poses])
    if not len(free := poses[is_free(scene, poses)]):
        contacts = [first_contact(scene, pose) for pose in poses[-50:]]
        raise ValueError(
            f"the arm would have no free pose, as {max(contacts, key=contacts.count)}. "
            "Check where it stands, which --base-pose sets"
        )
    return free[(np.abs(free - wanted) @ (0.1, 1, 1, 1, 1, 1)).argmin()]


def _inline(value: Any) -> str:
    return yaml.safe_dump([value], default_flow_style=True, sort_keys=False, width=10**6).strip()[1:-1]
