"""What a URDF tells: the arm, where it stands, and the collision shapes that are not its own."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any
from xml.etree.ElementTree import Element

import numpy as np

from rl_base.settings import unknown
from ur10_reach_env.robots import shapes
from ur10_reach_env.robots.joints import JOINTS, LINKS, Array
from ur10_reach_env.robots.kinematics import Kinematics
from ur10_reach_env.robots.model import Robot, identify, model_in_words
from ur10_reach_env.robots.poses import along, to_numbers, to_transform
from ur10_reach_env.robots.urdf import TURNING, Tree, numbers, origin
from ur10_reach_env.scene.importing.meshes import locate, mesh, read_triangles
from ur10_reach_env.scene.importing.solids import (
    BASE,
    CORNERS,
    ROOM,
    TOOL,
    Found,
    Solid,
    box_around,
    hull,
    moved,
    primitive,
)

SAME_M = 0.0002
"""Closer to the model's than this, kinematics are no calibration."""
OWN_SHAPE_M = 0.005
"""A shape of the base or of wrist 3 that stands out of the model's by more is not the arm's own."""
MAX_LEADERS = 3
"""What more joints than these move through the room is another robot."""
TOOL_IN_EE_LINK = to_transform([0, 0, 0, -np.pi / 2, 0, -np.pi / 2])
"""The oldest descriptions end in `ee_link`, whose x axis points out of the flange."""
TIP = re.compile(r"(^|_)(tcp|tool_?tip|tool_cent(er|re)_point|grasp(_frame|_link|_point)?)(_link|_frame)?$", re.I)


class Urdf:
    def __init__(self, text: str | bytes, folder: Path | None = None, prefix: str | None = None) -> None:
        """`folder` is where the file lies. `prefix` chooses the arm, if there are several."""
        self.tree, self._folder = Tree(text), folder
        self._arms = [name.removesuffix(JOINTS[0]) for name in self.tree.joints if name.endswith(JOINTS[0])]
        self._arms = [arm for arm in self._arms if all(arm + name in self.tree.joints for name in JOINTS)]
        if prefix is None and len(self._arms) > 1:
            raise ValueError(f"it has several arms: choose one with --prefix, out of {self._arms}")
        if self._arms and prefix not in (None, *self._arms):
            raise unknown("prefix", prefix, self._arms)
        self.prefix = (self._arms[0] if prefix is None else prefix) if self._arms else None
        """None if it has no UR arm, and so is all surroundings."""
        self._anchors = {ROOM: self.tree.root}
        """The link that each frame of the cell lies on."""
        self._own_links: set[str] = set()
        """Those that have the arm's own shapes."""
        if self.prefix is not None:
            self._identify(self.prefix)

    def _identify(self, prefix: str) -> None:
        tree = self.tree
        self.has_tool0 = prefix + TOOL in tree.links
        if not self.has_tool0 and f"{prefix}ee_link" in tree.links:
            tree.attach(prefix + TOOL, f"{prefix}ee_link", TOOL_IN_EE_LINK)
        # People move tool0 to their tool's tip. UR's description has wrist_3_link on the flange too.
        in_place = prefix + TOOL in tree.links and identify(Kinematics.from_urdf(tree, prefix))
        self.flange = TOOL if in_place else LINKS[-1]
        """The link that lies where UR has `tool0`."""
        self.kinematics = Kinematics.from_urdf(tree, prefix, self.flange)
        self.robots = identify(self.kinematics)
        """The models that the arm can be. Some share their kinematics."""
        if not self.robots:
            raise ValueError(f"its arm is {model_in_words(self.kinematics)}")
        self.joints = [tree.joints[prefix + name] for name in JOINTS]
        self._anchors = {BASE: prefix + BASE, TOOL: prefix + self.flange}
        base = f"{prefix}{BASE}_inertia" if f"{prefix}{BASE}_inertia" in tree.links else prefix + BASE
        self._own_links = {base, *(prefix + link for link in LINKS)}

    def place(self, link: str) -> tuple[str, Array] | None:
        """The frame of the cell in which a link stands still, and its pose there."""
        for frame, anchor in self._anchors.items():
            if link in self.tree.links and not self.tree.moving(link, anchor):
                return frame, self.tree.pose(link, anchor)
        return None

    def surroundings(self) -> Found:
        """The tool, and all else but the arm."""
        found = Found()
        for name, link in self.tree.links.items():
            try:
                found.solids += self._solids(name, link, found.notes)
            except ValueError as error:
                raise ValueError(f"in the link '{name}', {error}") from None
        return found

    def arm(self) -> dict[str, Any]:
        """The cell's keys for the arm and its tool, but for the shapes."""
        robot, tree = self.robots[0], self.tree
        keys: dict[str, Any] = {"robot": robot.name, "base_pose": to_numbers(tree.pose(self._anchors[BASE], tree.root))}
        if np.abs(self.kinematics.origins - robot.kinematics.origins).max() > SAME_M:
            keys["kinematics"] = self.kinematics.calibration
        keys["joint_limits"] = [(-np.inf, np.inf) if j.kind == "continuous" else j.limits for j in self.joints]
        tool = {name: tree.pose(name, self._anchors[TOOL]) for name in tree.links if self._frame(name) == TOOL}
        tips = [name for name in tool if name == f"{self.prefix}{TOOL}" or (TIP.search(name) and self.place(name))]
        if tips := [name for name in tips if np.abs(tool[name][:3, 3]).max() > SAME_M]:
            keys["tool_offset"] = tool[tips[0]][:3, 3]
        inertials = [
            (numbers(inertial, "mass", "value", "0")[0], (pose @ origin(inertial))[:3, 3])
            for name, pose in tool.items()
            for inertial in tree.links[name].findall("inertial")
            if name not in self._own_links
        ]
        if (mass := sum(mass for mass, _ in inertials)) >= 0.01:  # Bare frames are given a token mass.
            keys |= {"tool_mass": mass, "tool_centre": sum(each * centre for each, centre in inertials) / mass}
        return keys

    def _frame(self, link: str) -> str | None:
        """None for what rides on the arm between its base and its flange."""
        if self.prefix is None:
            return ROOM
        above = {joint.name for joint in self.tree.chain(link)}
        return TOOL if self.prefix + JOINTS[-1] in above else None if self.prefix + JOINTS[0] in above else BASE

    def _solids(self, name: str, link: Element, notes: list[str]) -> Iterator[Solid]:
        collisions, frame, own = link.findall("collision"), self._frame(name), name in self._own_links
        if not collisions:
            if link.find("visual") is not None and not own:
                notes.append(f"Left out '{name}': it is only drawn, and has no collision shape.")
            return
        if frame is None:
            if not own:
                notes.append(f"Left out '{name}': it rides on the arm, and only the flange can carry a shape.")
            elif len(collisions) > 1 and link.find("collision/geometry/mesh") is not None:
                notes.append(f"Left out the shapes of '{name}', which are more than UR's: the model's own hold.")
            return
        anchor = self._anchors[frame]
        joints = self.tree.moving(name, anchor)
        if any(joint.kind not in (*TURNING, "prismatic") for joint in joints):
            notes.append(f"Left out '{name}': it moves freely against the arm.")
            return
        of_an_arm = any(joint.name == arm + JOINTS[0] for joint in joints for arm in self._arms)
        if of_an_arm or (frame != TOOL and len(self.tree.leaders(joints)) > MAX_LEADERS):
            notes.append(f"Left out '{name}': it moves with another robot.")
            return
        if joints and frame != TOOL:
            notes.append(f"'{name}' can move, so it is enclosed over the whole range of {joints[0].name}.")
        if own and (meshes := [each for each in collisions if each.find("geometry/mesh") is not None]):
            collisions.remove(meshes[0])  # The link itself, whose file need not be at hand.
        for collision in collisions:
            solid = self._solid(name, collision, frame)
            if joints:
                yield self._swept(solid, name, anchor)
                continue
            solid = solid._replace(pose=self.tree.pose(name, anchor) @ solid.pose)
            if not ((own or name == f"{self.prefix}ee_link") and _within_the_arm(solid, self.robots[0])):
                yield solid

    def _solid(self, name: str, collision: Element, frame: str) -> Solid:
        pose, geometry = origin(collision), collision.find("geometry")
        if geometry is None or len(geometry) != 1:
            raise ValueError("a <collision> needs a <geometry> with one shape")
        match kind := geometry[0].tag:
            case "box":
                return primitive(name, kind, numbers(geometry, kind, "size", "? ? ?"), pose, frame)
            case "sphere":
                return primitive(name, kind, numbers(geometry, kind, "radius", "?"), pose, frame)
            case "cylinder" | "capsule":
                radius, length = (numbers(geometry, kind, key, "?")[0] for key in ("radius", "length"))
                return primitive(name, "cylinder", (radius, length + 2 * radius * (kind == "capsule")), pose, frame)
            case "mesh":
                triangles = read_triangles(locate(geometry[0].get("filename", ""), self._folder))
                return mesh(name, triangles * numbers(geometry, kind, "scale", "1 1 1"), pose, frame)
        raise ValueError(f"<{kind}> is no shape of URDF")

    def _swept(self, solid: Solid, link: str, anchor: str) -> Solid:
        """One box round every place that its joints can take it to."""
        points = moved(hull(solid.points), solid.pose)
        poses, bulge = self.tree.sweep(link, anchor, np.linalg.norm(points, axis=1).max())
        # Along the frame's axes, unless its own at one end of its range are clearly tighter.
        boxes = [
            box._replace(pose=axes @ box.pose, frame=solid.frame)
            for axes in (np.eye(4), poses[0] @ solid.pose)
            for box in [box_around(link, moved(points, np.linalg.inv(axes) @ poses).reshape(-1, 3), bulge + SAME_M)]
        ]
        return boxes[int(boxes[1].size.prod() < 0.9 * boxes[0].size.prod())]


def _within_the_arm(solid: Solid, robot: Robot) -> bool:
    """Whether it lies in the box round the model's base, or round its wrist 3."""
    own = np.vstack([_corners(shape) for shape in robot.shapes[0 if solid.frame == BASE else -1]])
    return bool(box_around("", own, OWN_SHAPE_M).contains(moved(solid.points, solid.pose)).all())


def _corners(shape: shapes.Shape) -> Array:
    if isinstance(shape, shapes.Mesh):
        return moved(np.vstack(shape.pieces()).reshape(-1, 3), shape.pose)
    half = (shape.radius, shape.radius, shape.length / 2 + shape.radius * (shape.kind == "capsule"))
    return moved(CORNERS * half, along(shape.ends))
