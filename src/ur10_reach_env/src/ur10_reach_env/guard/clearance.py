"""How near the arm comes to itself, the floor and the user's boxes along a path.

Each pair of parts is walked along the path in steps that its distance allows: no joint brings the two together faster
than its lever, so a pair that is far apart is seldom looked at, and nothing thin is stepped over.
"""

from collections.abc import Callable
from itertools import combinations
from typing import NamedTuple

import mujoco
import numpy as np

from ur10_reach_env.guard.plan import Plan
from ur10_reach_env.guard.settings import RealArmSettings
from ur10_reach_env.robots.ur10 import Array
from ur10_reach_env.scene.cell import Cell
from ur10_reach_env.scene.mujoco import describe_scene
from ur10_reach_env.scene.scene import Scene

# The k-th link is moved by the first k joints.
LINKS = ("base", "shoulder", "upper_arm", "forearm", "wrist_1", "wrist_2", "wrist_3")
# These are built as little as 2 cm apart, and only short levers move them.
NEIGHBOURS = {("the base", "the upper arm"), ("the forearm", "wrist 2"), ("the forearm", "wrist 3")}
NEIGHBOURS |= {("wrist 1", "the tool"), ("wrist 2", "the tool")}
NEIGHBOUR_CLEARANCE = 0.004
FAR = 2.0
LEVER_POSES, WRIST_POSES = 256, 32


class Part(NamedTuple):
    name: str
    geom: int
    joints: int
    """How many joints move it."""


class Obstruction(NamedTuple):
    pair: int
    joints: Array
    """Where on the path."""
    distance: float
    """Of the pair, at the path's start."""


class Clearance:
    def __init__(self, settings: RealArmSettings, mounting_height: float) -> None:
        self._model, links, tool, obstacles = _build(settings, mounting_height)
        self._data = mujoco.MjData(self._model)
        self._joints = self._data.qpos
        # Links that share a joint cannot meet, nor can the parts of the wrist. The first two stand on the mount.
        pairs = [(a, b) for a, b in combinations(links, 2) if b.joints - a.joints > 1 and a.joints < 4]
        pairs += [(link, part) for link in links for part in tool if link.joints < 4 or self._can_meet(link, part)]
        pairs += [(obstacle, part) for obstacle in obstacles for part in links + tool if part.joints > 1]
        self._pairs = pairs
        self._geoms = [(a.geom, b.geom) for a, b in pairs]
        self.wanted = np.array(
            [NEIGHBOUR_CLEARANCE if (a.name, b.name) in NEIGHBOURS else settings.clearance for a, b in pairs]
        )
        radii, joint = self._radii(), np.arange(6)
        self._levers = np.array(
            [np.minimum(radii[a.geom], radii[b.geom]) * ((a.joints <= joint) & (joint < b.joints)) for a, b in pairs]
        )
        self._levers[[a is obstacles[0] for a, _ in pairs], 0] = 0  # Turning the base lowers nothing.
        self._known_at = np.zeros((len(pairs), 6))
        self._known_distances = self.distances(np.zeros(6))

    def describe(self, pair: int) -> str:
        fixed, moving = self._pairs[pair]
        return f"{moving.name} would come too near {fixed.name}"

    def distances(self, joints: Array) -> Array:
        """Of each pair, in m."""
        model, data = self._pose(joints)
        return np.array([mujoco.mj_geomDistance(model, data, a, b, FAR, None) for a, b in self._geoms])

    def slope(self, obstruction: Obstruction) -> Array:
        """How the pair's distance grows with each joint there, in m/rad."""
        pair, joints, _ = obstruction
        step = 0.01
        moved = np.array([self._distance(pair, joints + turn) for turn in step * np.eye(6)])
        return (moved - self._distance(pair, joints)) / step

    def along_plan(self, plan: Plan) -> Obstruction | None:
        (origin, before), (position, after), period, braking_time = plan
        bend = (after - before) / (2 * period)

        def path(way: float) -> Array:  # The stop is walked at the speed at which it begins.
            return origin + way * (before + way * bend) if way < period else position + (way - period) * after

        return self._walk(origin, path, period + braking_time / 2, np.maximum(np.abs(before), np.abs(after)))

    def along_line(self, start: Array, goal: Array) -> Obstruction | None:
        line = goal - start
        return self._walk(start, lambda way: start + way * line, 1, np.abs(line))

    def _walk(self, start: Array, path: Callable[[float], Array], length: float, speed: Array) -> Obstruction | None:
        closing = self._levers @ speed
        at_least = self._known_distances - np.vecdot(self._levers, np.abs(start - self._known_at))
        for pair in np.flatnonzero((at_least - self.wanted < closing * length) & (closing > 0)).tolist():
            first = distance = self._known_distances[pair] = self._distance(pair, start)
            self._known_at[pair] = start
            way, rate, wanted = 0.0, float(closing[pair]), float(self.wanted[pair])
            limit = min(wanted, first)  # A pair that starts too near may stay so, or the arm could never leave.
            while way + (distance - limit) / rate < length:
                # With this shortest step, a quarter of the clearance can be lost between two looks.
                way = min(way + max(distance - limit, wanted / 2) / rate, length)
                joints = path(way)
                distance = self._distance(pair, joints)
                if distance < limit:
                    return Obstruction(pair, joints, first)
        return None

    def _can_meet(self, wrist: Part, tool: Part) -> bool:
        """Not if no turn of the wrist changes their gap, nor if the tool's round end is inside the link at any turn."""
        poses = np.random.default_rng(0).uniform(-np.pi, np.pi, (WRIST_POSES, 6))
        gaps = [mujoco.mj_geomDistance(*self._pose(joints), wrist.geom, tool.geom, FAR, None) for joints in poses]
        return max(gaps) - max(min(gaps), 0) > 2 * NEIGHBOUR_CLEARANCE

    def _distance(self, pair: int, joints: Array) -> float:
        return mujoco.mj_geomDistance(*self._pose(joints), *self._geoms[pair], FAR, None)

    def _pose(self, joints: Array) -> tuple[mujoco.MjModel, mujoco.MjData]:
        self._joints[:] = joints
        mujoco.mj_kinematics(self._model, self._data)
        return self._model, self._data

    def _radii(self) -> Array:
        """How far each geom's bounding sphere gets from each joint's axis, (geoms, 6)."""
        centres, anchors, axes = [], [], []
        for joints in np.random.default_rng(0).uniform(-np.pi, np.pi, (LEVER_POSES, 6)):
            _, data = self._pose(joints)
            centres.append(data.geom_xpos[:, None].copy())
            anchors.append(data.xanchor[None].copy())
            axes.append(data.xaxis[None].copy())
        farthest = np.linalg.norm(np.cross(np.subtract(centres, anchors), axes), axis=-1).max(axis=0)
        bound = self._model.geom_rbound
        return farthest + np.where(bound > 0, bound, np.inf)[:, None]  # A plane has none.


def _build(
    settings: RealArmSettings, mounting_height: float
) -> tuple[mujoco.MjModel, list[Part], list[Part], list[Part]]:
    """The model with its links, its tool (if any) and its obstacles, of which the floor is the first."""
    spec = describe_scene(Scene.of(Cell(mounting_height=mounting_height)))
    boxes = [f"box {number + 1}" for number in range(len(settings.boxes))]
    for name, (low, high) in zip(boxes, np.reshape(settings.boxes, (-1, 2, 3)), strict=True):
        spec.worldbody.add_geom(name=name, type=mujoco.mjtGeom.mjGEOM_BOX, pos=(low + high) / 2, size=(high - low) / 2)
    if settings.tool_radius:
        geom = spec.body("tool0").add_geom(name="tool", size=[settings.tool_radius, 0, 0])
        if np.linalg.norm(settings.tool_offset) > 1e-6:
            geom.type, geom.fromto = mujoco.mjtGeom.mjGEOM_CAPSULE, (0, 0, 0, *settings.tool_offset)
    model = spec.compile()
    links = [
        Part(("" if "wrist" in link else "the ") + link.replace("_", " "), geom, joints)
        for joints, link in enumerate(LINKS)
        for geom in np.flatnonzero(model.geom_bodyid == model.body(f"{link}_link").id).tolist()
    ]
    tool = [Part("the tool", model.geom("tool").id, 6)] if settings.tool_radius else []
    obstacles = [Part("the floor", 0, 0), *(Part(box, model.geom(box).id, 0) for box in boxes)]
    return model, links, tool, obstacles
