"""The script for `push`: choose a face, go round to it, and steer the cube to its goal. Repeat for what is left.

In a face's frame, the rod is on the side of -x and pushes along x.
"""

from collections.abc import Mapping
from itertools import pairwise

import numpy as np

from ur10_reach_env.envs.checks import ARMS, first_moment
from ur10_reach_env.envs.settings import EnvSettings
from ur10_reach_env.judging.push_model import QUARTER_TURN, Points, Square, in_the_plane
from ur10_reach_env.judging.push_steering import planned, steered
from ur10_reach_env.judging.scripting import Controller
from ur10_reach_env.mdp.situation import Flags, Situation
from ur10_reach_env.mdp.task import Task
from ur10_reach_env.mdp.touch.quantities import yaw_error, yaw_of
from ur10_reach_env.robots.geometry import wrapped
from ur10_reach_env.robots.joints import Array

FILTER_GAIN = 0.35
CLEARANCE_M = 0.005
"""Between the cube and the rod that goes round it."""
LINED_UP_M = 0.003
"""A push begins with the rod this near to its line."""
DONE_M, DONE_RAD = 0.001, 0.035
"""It ends with this much left."""
GOOD_SHARE = 0.6
"""Of the task's thresholds. Within that, the cube is left alone."""
STAYING_M, STAYING_IN_A_PUSH_M = 0.01, 0.03
"""Another push has to cost this much less than the chosen one."""
SLOWING_PER_S, LAST_M_S = 10, 0.03
"""A push slows down to its end."""
FIRST_M_S, RISE_M_S2 = 0.08, 0.08
"""An episode's pushes begin at this speed, which then rises to the action's. A blow can jam a rough cube."""
FACES, ENDS = np.indices((4, 4)).reshape(2, -1, 1)
"""The pushes to choose from: on which face, and to which of the goal's four equal yaws."""


class PushScript(Controller):
    action = "planar-twist"

    def __init__(self, task: Task, parameters: Mapping[str, float]) -> None:
        super().__init__(task, parameters)
        self._radius, zeros = task.scene.tool_radius, np.zeros(task.count)
        self._cube, self._rod, self._target = Square(zeros + 0j, zeros, zeros), zeros + 0j, zeros + 0j
        self._speed, self._arms = zeros, np.arange(task.count)
        self._choice, self._pushing = zeros.astype(int), zeros.astype(bool)

    @classmethod
    def check(cls, settings: EnvSettings) -> None:
        super().check(settings)
        body = first_moment(settings.make_task(ARMS)).goal.body
        if not body or settings.scene.objects_by_name[body].symmetry != 4:
            raise ValueError(f"the script for {settings.name} pushes only a box with a square base, not the {body}")

    def __call__(self, now: Situation, fresh: Flags) -> Array:
        self._filter(now, fresh)
        cube, tip = self._cube, in_the_plane(self.committed_tip(now))
        for start, end in pairwise(np.linspace(self._rod, tip, 4)):  # What the commands under way will still do.
            cube = cube.pushed(start, end, self._radius)
        faces, half = cube.turned(FACES), cube.half
        rod, goal = faces.local(tip), faces.local(self._target)
        turn = wrapped(yaw_of(now.body.rotation) + yaw_error(now) + ENDS * QUARTER_TURN - faces.yaw)
        is_good = np.abs(goal[0]) < GOOD_SHARE * self.settings.threshold
        is_good &= np.abs(turn).min(axis=0) < GOOD_SHARE * self.settings.angle_threshold

        distance, contact, cost = planned(goal, turn, half, self.settings.threshold)
        cost[(goal.real < DONE_M) & (np.abs(turn) < DONE_RAD)] = np.inf
        self._choose(rod, contact, cost, fresh)
        yaw, rod, goal, turn, distance, contact = (
            each[self._choice, self._arms] for each in (faces.yaw, rod, goal, turn, distance, contact)
        )

        self._speed = np.where(fresh, FIRST_M_S, self._speed + RISE_M_S2 * self.period * self._pushing)
        speed = np.minimum(SLOWING_PER_S * distance + LAST_M_S, np.minimum(self._speed, self.parameters["speed"]))
        pushing = speed * np.exp(1j * steered(goal, turn, half, rod.imag, distance))
        velocity = np.where(self._pushing, pushing, self._going_round(rod, contact, half)) * ~is_good
        action = velocity * np.exp(1j * (yaw - now.body_bearing[:, 0])) / self.parameters["speed"]
        return np.column_stack([action.real, action.imag]).clip(-1, 1)

    def _filter(self, now: Situation, fresh: Flags) -> None:
        """The model predicts the cube's pose from the rod's motion, and the measurement corrects it."""
        rod, half = in_the_plane(now.tool_position), now.body_size[:, 0] / 2
        cube, gain = (
            self._cube._replace(half=half).pushed(self._rod, rod, self._radius),
            np.where(fresh, 1, FILTER_GAIN),
        )
        shift, turn = in_the_plane(now.body.position) - cube.centre, wrapped(yaw_of(now.body.rotation) - cube.yaw)
        self._cube, self._rod = Square(cube.centre + gain * shift, cube.yaw + gain * turn, half), rod
        self._target += gain * (in_the_plane(now.target) - self._target)

    def _choose(self, rod: Points, contact: Array, cost: Array, fresh: Flags) -> None:
        """The push that costs least with the way to its face, and whether it is under way. All is (16, n)."""
        half, last = self._cube.half, (self._choice, self._arms)
        is_at_the_face = (np.abs(rod.real + half + self._radius) < 2 * CLEARANCE_M) & (np.abs(rod.imag) < half)
        goes_on = self._pushing & is_at_the_face[last] & ~fresh
        way = self._way_round(rod, contact, half)
        way[last] = np.where(goes_on, -STAYING_IN_A_PUSH_M, way[last] - STAYING_M * ~fresh)
        choice = (cost + way).argmin(axis=0)
        begins = (is_at_the_face & (np.abs(rod.imag - contact) < LINED_UP_M))[choice, self._arms]
        self._choice, self._pushing = choice, begins | (goes_on & (choice == self._choice))

    def _corners(self, rod: Points, contact: Array, half: Array) -> tuple[Points, Points, Points]:
        """The rod's way: the cube's far corner, its near one, and the face. One that is passed is the one after it."""
        around, past = half + self._radius + CLEARANCE_M, half + self._radius / 2
        end, side = -around + 1j * contact, 1j * np.copysign(around, rod.imag)
        near = np.where(rod.real < -past, end, side - around)
        return np.where((rod.real > half) & (np.abs(rod.imag) < past), side + around, near), near, end

    def _way_round(self, rod: Points, contact: Array, half: Array) -> Array:
        return np.abs(np.diff([rod, *self._corners(rod, contact, half)], axis=0)).sum(axis=0)

    def _going_round(self, rod: Points, contact: Array, half: Array) -> Points:
        offset = self._corners(rod, contact, half)[0] - rod
        speed = self.arrival_speed(self._way_round(rod, contact, half) + CLEARANCE_M)
        return np.minimum(speed, self.parameters["speed"]) * np.exp(1j * np.angle(offset))
