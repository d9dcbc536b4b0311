"""How near the arm comes to itself, the floor and the obstacles along a path.

Each pair of parts is walked along the path in steps that its distance allows: no joint brings the two together faster
than by its lever arm, so a pair that is far apart is seldom checked, and nothing thin is stepped over.
"""

import math
from collections.abc import Callable
from typing import NamedTuple

import mujoco
import numpy as np

from ur10_reach_env.guard.plan import Plan
from ur10_reach_env.robots.joints import Array
from ur10_reach_env.scene.mujoco import describe_scene
from ur10_reach_env.scene.parts import Pair, pairs_of, parts_of
from ur10_reach_env.scene.scene import Scene

NEIGHBOUR_CLEARANCE = 0.004
"""Of parts that are built close to each other."""
FAR = 2.0
LEVER_POSES, WRIST_POSES = 256, 32
MANY_PAIRS = 48
"""From so many on, it pays to rule pairs out by their bounding boxes first."""
SWEEP_STEP_M = 0.1


class Obstruction(NamedTuple):
    pair: int
    joints: Array
    """Where on the path."""
    distance: float
    """Of the pair, at the path's start."""


class Clearance:
    def __init__(self, scene: Scene, clearance: float) -> None:
        self._model = describe_scene(scene).compile()
        self._data = mujoco.MjData(self._model)
        self._joints = self._data.qpos
        parts, pairs = parts_of(scene), pairs_of(scene)
        # The simulators let a bent or thick tool pass through the wrist.
        wrist = [index for index, part in enumerate(parts) if part.joints in (4, 5)]
        tool, known = range(len(parts) - len(scene.tool), len(parts)), set(pairs)
        unchecked = [pair for a in wrist for b in tool if (pair := Pair(a, b, True)) not in known]
        pairs += filter(self._can_meet, unchecked)
        self._pairs = [(parts[first], parts[second]) for first, second, _ in pairs]
        self._geoms = [pair[:2] for pair in pairs]
        self.wanted = np.array([NEIGHBOUR_CLEARANCE if pair.built_close else clearance for pair in pairs])
        joint = np.arange(6)
        radii, moves = self._radii(), joint < np.array([part.joints for part in parts])[:, None]
        self._firsts, self._seconds = np.transpose(self._geoms)
        between = moves[self._seconds] & ~moves[self._firsts]
        self._lever_arms = np.minimum(radii[self._firsts], radii[self._seconds]) * between
        self._geom_lever_arms = np.where(moves, radii, 0)
        if scene.mounting.upright:
            self._lever_arms[[a.solid is None for a, _ in self._pairs], 0] = 0  # Turning the base lowers nothing.
        self._known_at = np.zeros((len(pairs), 6))
        self._known_distances = self.distances(np.zeros(6))

    def describe(self, pair: int) -> str:
        fixed, moving = self._pairs[pair]
        return f"{moving.name} would come too near {fixed.name}"

    def distances(self, joints: Array) -> Array:
        """Of each pair, in m."""
        model, data = self._pose(joints)
        return np.array([mujoco.mj_geomDistance(model, data, a, b, FAR, None) for a, b in self._geoms])

    def gradient(self, obstruction: Obstruction) -> Array:
        """How the pair's distance grows with each joint there, in m/rad."""
        pair, joints, _ = obstruction
        step = 0.01
        moved = np.array([self._distance(pair, joints + turn) for turn in step * np.eye(6)])
        return (moved - self._distance(pair, joints)) / step

    def along_plan(self, plan: Plan) -> Obstruction | None:
        (origin, before), (position, after), period, braking_time = plan
        bend = (after - before) / (2 * period)

        def path(time: float) -> Array:  # The stop is walked at the speed at which it begins.
            return origin + time * (before + time * bend) if time < period else position + (time - period) * after

        return self._walk(origin, path, period + braking_time / 2, np.maximum(np.abs(before), np.abs(after)))

    def along_line(self, start: Array, goal: Array, spare: float = 1) -> Obstruction | None:
        """With `spare` times the clearance."""
        line = goal - start
        return self._walk(start, lambda progress: start + progress * line, 1, np.abs(line), spare)

    def _walk(
        self, start: Array, path: Callable[[float], Array], length: float, speed: Array, spare: float = 1
    ) -> Obstruction | None:
        closing = self._lever_arms @ speed
        at_least = self._known_distances - np.vecdot(self._lever_arms, np.abs(start - self._known_at))
        pairs = np.flatnonzero((at_least - spare * self.wanted < closing * length) & (closing > 0))
        if len(pairs) >= MANY_PAIRS:
            pairs = pairs[self._swept_gaps(pairs, path, length, speed) < spare * self.wanted[pairs]]
        for pair in pairs.tolist():
            first = distance = self._known_distances[pair] = self._distance(pair, start)
            self._known_at[pair] = start
            progress, rate, wanted = 0.0, float(closing[pair]), spare * float(self.wanted[pair])
            limit = min(wanted, first)  # A pair that starts too near may stay so, or the arm could never leave.
            while progress + (distance - limit) / rate < length:
                # With this shortest step, a quarter of the clearance can be lost between two checks.
                progress = min(progress + max(distance - limit, wanted / 2) / rate, length)
                joints = path(progress)
                distance = self._distance(pair, joints)
                if distance < limit:
                    return Obstruction(pair, joints, first)
        return None

    def _swept_gaps(self, pairs: np.ndarray, path: Callable[[float], Array], length: float, speed: Array) -> Array:
        """Lower bounds of these pairs' distances all along a path, from a box around each part's whole sweep."""
        travel = self._geom_lever_arms @ speed * length
        steps = max(math.ceil(travel.max() / SWEEP_STEP_M), 1)
        places, axes = [], []
        for step in range(steps):
            _, data = self._pose(path((step + 0.5) * length / steps))
            places.append(data.geom_xpos.copy())
            axes.append(data.geom_xmat.reshape(-1, 3, 3).copy())
        centre, half = self._model.geom_aabb[:, :3], self._model.geom_aabb[:, 3:]
        middle = places + np.einsum("sgij,gj->sgi", axes, centre)
        extent = np.einsum("sgij,gj->sgi", np.abs(axes), half) + travel[:, None] / (2 * steps)
        low, high = (middle - extent).min(axis=0).T, (middle + extent).max(axis=0).T
        a, b = self._firsts[pairs], self._seconds[pairs]
        return np.maximum(low.take(a, 1) - high.take(b, 1), low.take(b, 1) - high.take(a, 1)).max(axis=0)

    def _can_meet(self, pair: Pair) -> bool:
        """Not if no turn of the wrist changes their gap, nor if the tool's round end is inside the link at any turn."""
        poses = np.random.default_rng(0).uniform(-np.pi, np.pi, (WRIST_POSES, 6))
        gaps = [mujoco.mj_geomDistance(*self._pose(joints), *pair[:2], FAR, None) for joints in poses]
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
