"""Reads a lab's files, each by its kind, into one set of solids and settings."""

import math
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
from ruamel.yaml import YAML, YAMLError
from ruamel.yaml.constructor import SafeConstructor

from ur10_reach_env.robots.calibration import read_calibration
from ur10_reach_env.robots.joints import Array
from ur10_reach_env.robots.kinematics import HALF_TURN
from ur10_reach_env.scene.importing import meshes, moveit
from ur10_reach_env.scene.importing.limits import read_limits
from ur10_reach_env.scene.importing.solids import BASE, ROOM, TOOL, Found
from ur10_reach_env.scene.importing.urdf import Urdf
from ur10_reach_env.scene.urdf import FLANGE

UNITS = {"m": 1, "cm": 0.01, "mm": 0.001, "in": 0.0254}
URDFS, YAMLS = (".urdf", ".xml", ".xacro"), (".yaml", ".yml", ".json")
MAX_TEXT_BYTES = 5_000_000
UR_FRAMES = {
    "base_link": (BASE, np.eye(4)),
    "base": (BASE, HALF_TURN),
    "base_link_inertia": (BASE, HALF_TURN),
    "tool0": (TOOL, np.eye(4)),
    "flange": (TOOL, FLANGE),
}


class Files:
    def __init__(self, paths: Sequence[Path], prefix: str | None = None, unit: str = "m", placed: bool = False) -> None:
        """`unit` is of the meshes among them. The arm is `placed` if the user has given its `base_pose`."""
        self.found = Found()
        self.urdf: Urdf | None = None
        """The one that has the arm."""
        self._prefix, self._unit, self._placed = prefix, unit, placed
        # The other files may name a URDF's links.
        for path in sorted(dict.fromkeys(paths), key=lambda path: path.suffix.lower() not in URDFS):
            try:
                self._add(self._read(path))
            except ValueError as error:
                raise ValueError(str(error) if str(error).startswith(str(path)) else f"{path}: {error}") from None

    def _read(self, path: Path) -> Found:
        suffix = path.suffix.lower()
        if suffix in meshes.SUFFIXES:
            triangles = meshes.read_triangles(path) * (1 if suffix == ".dae" else UNITS[self._unit])
            return Found([meshes.mesh(path.stem, triangles, np.eye(4), ROOM, "give its unit, as in --mesh-unit mm")])
        if suffix not in (*URDFS, *YAMLS, ".scene"):
            raise ValueError(f"its name must end in one of {', '.join(('.urdf', '.yaml', '.scene', *meshes.SUFFIXES))}")
        if path.stat().st_size > MAX_TEXT_BYTES:
            raise ValueError(f"it is larger than {MAX_TEXT_BYTES:,} bytes")
        content = path.read_bytes()
        if suffix in URDFS:
            return self._read_urdf(Urdf(content, path.parent, self._prefix))
        if suffix == ".scene":
            return self._in_our_frames(moveit.read_text(content.decode(errors="replace")), set())
        values = _load_yaml(content)
        if "joint_limits" in values:
            return read_limits(values["joint_limits"], self._prefix)
        if "kinematics" in values:
            return Found(settings={"kinematics": read_calibration(values["kinematics"])})
        if isinstance(values.get("scene"), dict):  # As the service get_planning_scene answers.
            values = values["scene"]
        if values.keys() & {"world", "robot_state"}:
            return self._in_our_frames(*moveit.read_message(values, path.parent))
        raise ValueError("it has no 'world' as a planning scene has, and no 'joint_limits' or 'kinematics'")

    def _read_urdf(self, urdf: Urdf) -> Found:
        found = urdf.surroundings()
        if urdf.prefix is None:
            found.notes.append(f"No UR arm is in that URDF, so its root link '{urdf.tree.root}' is taken for the room.")
        elif self.urdf:
            raise ValueError("another of the files has the arm already")
        else:
            self.urdf, self._prefix, found.settings = urdf, urdf.prefix, urdf.arm()
        return found

    def _in_our_frames(self, found: Found, held: set[str]) -> Found:
        """`held` names the objects that are not of the scene's world."""
        world = {solid.frame for solid in found.solids if solid.name not in held}
        places = {frame: self._place(frame, world, found) for frame in sorted({each.frame for each in found.solids})}
        found.solids = [s._replace(frame=places[s.frame][0], pose=places[s.frame][1] @ s.pose) for s in found.solids]
        return found

    def _place(self, frame: str, world: set[str], found: Found) -> tuple[str, Array]:
        if self.urdf and (place := self.urdf.place(frame or self.urdf.tree.root)):
            return place
        own = UR_FRAMES.get(frame.removeprefix(self._prefix or ""))
        if frame in ("", "world") or (world == {frame} and not own):
            return ROOM, np.eye(4)
        if world == {frame} == {BASE} and self._placed:
            found.notes.append(
                "The scene's base_link is taken for the room, in which --base-pose places the arm. "
                "If it is this arm's own, give --mounting-height instead."
            )
            return ROOM, np.eye(4)
        if not own:
            raise ValueError(f"it names the frame '{frame}': add a URDF in which that is fixed to the base or flange")
        return own

    def _add(self, found: Found) -> None:
        if "joint_limits" in found.settings and "joint_limits" in self.found.settings:
            both = np.array([each.settings["joint_limits"] for each in (found, self.found)])
            found.settings["joint_limits"] = np.column_stack([both[..., 0].max(axis=0), both[..., 1].min(axis=0)])
        self.found.solids += found.solids
        self.found.settings |= found.settings
        self.found.notes += found.notes


class _Constructor(SafeConstructor):
    """With the tags in which ROS writes angles."""


_Constructor.add_constructor("!degrees", lambda _, node: math.radians(float(node.value)))
_Constructor.add_constructor("!radians", lambda _, node: float(node.value))


def _load_yaml(content: bytes) -> dict[str, Any]:
    """`rostopic echo` ends each message with a line of dashes."""
    yaml = YAML(typ="safe", pure=True)
    yaml.Constructor = _Constructor
    try:
        documents = [each for each in yaml.load_all(content) if each is not None]
    except (YAMLError, RecursionError, TypeError, ValueError) as error:
        cause = " ".join(str(error).replace('in "<byte string>",', "in").split())
        raise ValueError(f"it is not valid YAML: {cause:.300}") from None
    if len(documents) != 1 or not isinstance(documents[0], dict):
        raise ValueError("it must hold one message, in lines of the form 'name: value'")
    return documents[0]
