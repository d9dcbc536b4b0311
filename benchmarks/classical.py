"""Two classical ways round obstacles, each for one arm. They run in the peers' venv.

Both know what a policy knows, and more: the exact shapes, and every solution of the inverse kinematics.
"""

import time
from contextlib import suppress
from itertools import pairwise
from typing import Any

import mink
import numpy as np
from ompl import base, geometric, util

from ur10_reach_env.judging.baselines import StraightMove
from ur10_reach_env.mdp.plant import Plant
from ur10_reach_env.mdp.reachability import solutions
from ur10_reach_env.mdp.situation import Situation
from ur10_reach_env.robots.joints import Array
from ur10_reach_env.scene.contacts import is_free
from ur10_reach_env.scene.mujoco import describe_scene
from ur10_reach_env.scene.parts import pairs_of

NOT_FRESH = np.zeros(1, dtype=bool)
CLEARANCE_M = 0.01
"""From whatever is fixed. Every target has twice that."""


class _Rows(mink.Limit):
    def __init__(self, rows: Array, bounds: Array) -> None:
        self._constraint = mink.Constraint(rows, bounds)

    def compute_qp_inequalities(self, configuration: Any, dt: float) -> Any:
        return self._constraint


class Mink:
    """Keeps as close to `ik`'s move as its collision limits allow. A Cartesian task would stick behind the base.

    mink's own limit takes obstacles to stand, so the spheres get one that gives way to where they are going.
    """

    margin_m, foresight_s, gain = 0.05, 0.4, 0.15
    SLACKS_M = (0, 0.005, 0.015, 0.04, 1)
    """Where the arm cannot give way as fast as it is asked to, it is asked for this much less in a cycle."""

    def __init__(self, plant: Plant) -> None:
        model = describe_scene(plant.scene).compile()
        self._configuration, self._task = mink.Configuration(model), mink.PostureTask(model, cost=[3, 3, 2, 1, 1, 1])
        pairs = [([first], [second]) for first, second, built_close in pairs_of(plant.scene) if not built_close]
        # mink divides this gain by the period.
        self._fixed = mink.CollisionAvoidanceLimit(model, pairs, 0.3 * plant.limits.period, CLEARANCE_M, 0.2)
        self._move = StraightMove()

    def __call__(self, now: Situation) -> Array:
        limits, (position, before) = now.plant.limits, (each[0] for each in now.arm.reference)
        period, change = limits.period, limits.acceleration * limits.period
        self._configuration.update(position + before * period / 2)
        self._task.set_target(self._configuration.q + self._move.velocity(now, NOT_FRESH)[0] * period)
        fastest = np.concatenate([np.minimum(limits.speed, before + change), np.minimum(limits.speed, change - before)])
        motion = _Rows(np.concatenate([np.eye(6), -np.eye(6)]), fastest * period)
        fixed = _Rows(*self._fixed.compute_qp_inequalities(self._configuration, period))
        rows, bounds = self._giving_way(now)
        for slack in self.SLACKS_M:
            with suppress(mink.NoSolutionFound):
                all_limits = [motion, fixed, _Rows(rows, bounds + slack)]
                return mink.solve_ik(self._configuration, [self._task], period, "daqp", limits=all_limits)
        return np.zeros(6)

    def _giving_way(self, now: Situation) -> tuple[Array, Array]:
        if now.goal.spheres is None:
            return np.zeros((1, 6)), np.ones(1)
        gaps, _ = now.plant.collision_spheres.passing(now.collision_centres, now.spheres, self.foresight_s)
        sphere, own = np.nonzero(gaps.size[..., 0] < self.margin_m + 0.3)
        away, centres = gaps.direction[:, sphere, own, 0].T, now.collision_centres[:, own, 0].T
        carried = np.arange(6)[:, None] <= now.plant.collision_spheres.part[own]
        rows = np.vecdot(np.cross(now.axes, centres - now.frames[:, :, :3, 3]), away) * carried
        return -rows.T, self.gain * (gaps.size[sphere, own, 0].astype(float) - self.margin_m)


class Ompl:
    """RRT-Connect to the free solutions, simplified, and followed from corner to corner as `ik` would.

    It plans again when a sphere is about to cross its path or its goal. While the target is taken it waits in the
    nearest pose that stays free. The simulation stands while it plans.
    """

    path_m, path_s = 0.03, 0.4
    """A path keeps this far from where the spheres go in this time."""
    rest_m, rest_s = 0.08, 1.5
    """The same for its end."""
    STEP_RAD = 0.03
    FIXED_BUDGET_S, MOVING_BUDGET_S = 2.0, 0.1
    """Of CPU time, for a search."""

    def __init__(self, plant: Plant) -> None:
        util.setLogLevel(util.LOG_NONE)
        self._plant, self._move, self._rng = plant, StraightMove(), np.random.default_rng(0)
        self._path: list[Array] = []
        self._solutions: Array | None = None
        self._waiting = False

    def __call__(self, now: Situation) -> Array:
        self._now, here = now, now.arm.reference.position[0]
        if self._solutions is None:
            assert now.goal.rotation is not None
            self._move.velocity(now, NOT_FRESH)
            found = solutions(self._plant, now.target, now.goal.rotation[:, None], here[None])[0]
            self._solutions = found[is_free(self._plant.scene, found, CLEARANCE_M)]
        if len(self._path) > 1 and np.abs(self._path[0] - here).max() < self.STEP_RAD / 2:
            self._path.pop(0)
        if not self._path or (now.goal.spheres is not None and self._outdated(here)):
            self._path = self._plan(here) or self._path
        self._move.goal = np.array([self._path[0] if self._path else here])
        return self._move.velocity(now, NOT_FRESH)[0]

    def _outdated(self, here: Array) -> bool:
        if self._waiting and self._room(self._wanted(here)[:1], self.rest_s).min() > self.rest_m:
            return True
        ahead = self._between([here, *self._path])
        rest = self._room(ahead[-1:], self.rest_s)[0]
        return rest < self.rest_m * 0.7 or self._room(ahead, self.path_s).min() < self._margin(here) - 0.01

    def _plan(self, here: Array) -> list[Array]:
        self._least = self._margin(here)
        goals, moving = self._wanted(here), self._now.goal.spheres is not None
        self._waiting = moving and self._room(goals[:1], self.rest_s)[0] <= self.rest_m
        if self._waiting:
            near = here + self._rng.normal(size=(200, 6)) * np.linspace(0, 0.8, 200)[:, None] * (1, 1, 1, 1, 1, 0)
            near = near[self._room(near, self.rest_s) > self.rest_m]
            goals = self._quickest(near[self._valid(near)], here)[:8]
        for goal in goals[: 8 if self._waiting else 1]:
            if self._valid(self._between([here, goal])).all():
                return [goal]
        return self._search(here, goals[:1]) or self._search(here, goals)

    def _search(self, here: Array, goals: Array) -> list[Array]:
        space, bounds = base.RealVectorStateSpace(6), base.RealVectorBounds(6)
        for joint, (low, high) in enumerate(zip(self._plant.limits.lower, self._plant.limits.upper, strict=True)):
            bounds.setLow(joint, low)
            bounds.setHigh(joint, high)
        space.setBounds(bounds)
        setup, planner = geometric.SimpleSetup(space), self
        information = setup.getSpaceInformation()

        class Motions(base.MotionValidator):
            def checkMotion(self, start: Any, end: Any) -> bool:
                poses = planner._between([np.array(start[0:6]), np.array(end[0:6])])
                return bool(planner._valid(poses[::-8]).all() and planner._valid(poses).all())

        def state(joints: Array) -> Any:
            made = space.allocState()
            made[0:6] = joints.tolist()
            return made

        # Every state is the end of a motion, which is checked in a batch.
        setup.setStateValidityChecker(lambda _: True)
        information.setMotionValidator(motions := Motions(information))  # noqa: F841
        wanted = base.GoalStates(information)
        for goal in goals:
            wanted.addState(state(goal))
        setup.setStartState(state(here))
        setup.setGoal(wanted)
        setup.setPlanner(connect := geometric.RRTConnect(information))
        connect.setRange(1.0)
        end = time.process_time() + (self.FIXED_BUDGET_S if self._now.goal.spheres is None else self.MOVING_BUDGET_S)
        setup.solve(base.PlannerTerminationCondition(lambda: time.process_time() > end))
        if not setup.haveExactSolutionPath():
            return []
        path, simplifier = setup.getSolutionPath(), geometric.PathSimplifier(information)
        for simplify in (simplifier.reduceVertices, simplifier.partialShortcutPath) * 2 + (simplifier.reduceVertices,):
            simplify(path)
        return [np.array(corner[0:6]) for corner in path.getStates()[1:]]

    def _wanted(self, here: Array) -> Array:
        assert self._solutions is not None
        return self._quickest(self._solutions, here)

    def _quickest(self, goals: Array, here: Array) -> Array:
        return goals[np.argsort((np.abs(goals - here) / self._plant.limits.speed).max(axis=1))]

    def _margin(self, here: Array) -> float:
        """An arm that is too near already must only get no nearer."""
        return min(self.path_m, self._room(here[None], self.path_s)[0] - 0.002)

    def _valid(self, poses: Array) -> np.ndarray:
        inside = ((self._plant.limits.lower < poses) & (poses < self._plant.limits.upper)).all(axis=1)
        return inside & (self._room(poses, self.path_s) > self._least) & is_free(self._plant.scene, poses, CLEARANCE_M)

    def _room(self, poses: Array, seconds: float) -> Array:
        if self._now.goal.spheres is None or not len(poses):
            return np.ones(len(poses))
        centres = self._plant.collision_spheres.centres(self._plant.kinematics.frames(poses))
        return self._plant.collision_spheres.passing(centres, self._now.spheres, seconds)[0].size.min(axis=(0, 1))

    def _between(self, corners: list[Array]) -> Array:
        """Poses along a path, without its first."""
        steps = [(a, b, int(np.abs(b - a).max() / self.STEP_RAD) + 2) for a, b in pairwise(corners)]
        return np.concatenate([np.linspace(*step)[1:] for step in steps])
