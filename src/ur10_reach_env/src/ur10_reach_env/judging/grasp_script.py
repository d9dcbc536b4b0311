"""The script for `pick` and `stack`: come down on the cube, close, carry it, and where it is to stand, let go.

The phase follows from what is measured, so a cube that is dropped or badly placed is fetched again.
"""

from collections.abc import Mapping

import numpy as np

from ur10_reach_env.judging.scripting import GAIN_PER_CYCLE, Controller
from ur10_reach_env.mdp.situation import GRASP_M, Flags, Situation
from ur10_reach_env.mdp.task import Task
from ur10_reach_env.mdp.touch.quantities import grasp_yaw, up_to_symmetry
from ur10_reach_env.robots.geometry import TINY, length, turned
from ur10_reach_env.robots.joints import Array
from ur10_reach_env.tasks.stack import LEFT_M

FILTER_GAIN = 0.1
DEPTH_M = 0.015
"""The fingertips go this far below the cube's top, or to its middle."""
ROOM_M = 0.008
"""On each side of the cube, at least, until the fingers are in their place."""
CLEARANCE_M = 0.008
"""Above what is passed over."""
AROUND_M = 0.003
"""They start to close this far from it, and earlier on a small cube. They go on within twice as much."""
RISING_S, RISING_M = 0.18, 0.001
"""For this long before they meet it, the tip heads that far up. Else the first finger jams the cube on the table."""
THERE_M = 0.002
"""The cube is brought this near to its target, or within half of the task's threshold."""
LETTING_GO_M_S = 0.02
"""The most speed aside at which it is let go."""
UP = np.array([0.0, 0, 1])


class GraspScript(Controller):
    action = "upright-twist"

    def __init__(self, task: Task, parameters: Mapping[str, float]) -> None:
        super().__init__(task, parameters)
        assert task.scene.gripper
        self._gripper = task.scene.gripper
        self._cube, self._target, self._tip = np.zeros((3, task.count, 3))
        self._samples, self._holds = np.zeros((task.count, 1)), np.zeros(task.count, dtype=bool)

    def __call__(self, now: Situation, fresh: Flags) -> Array:
        self._filter(now, fresh)
        tip, size, holds = self.committed_tip(now), now.body_size[:, 0], self._holds
        turn = up_to_symmetry(now, grasp_yaw(now) + (now.tool_yaw - now.commanded.tool_yaw)[:, 0])
        room = np.minimum((self._gripper.stroke - size) / 2, ROOM_M)
        reaching, closes = self._reaching(now, tip, turn, room)
        carrying, is_placed = self._carrying(now, tip)
        away = self._cube[:, 2] + length(now.body_size) / 2 + 2 * LEFT_M - tip[:, 2]
        leaving = np.outer(away * (now.gripper_width > size + room / 4), UP)
        offset = np.select([holds[:, None], is_placed[:, None]], [carrying, leaving], reaching)
        return self._action(now, offset, turn * ~(holds | is_placed), (holds | closes) & ~is_placed)

    def _filter(self, now: Situation, fresh: Flags) -> None:
        """Running means of the target and of the cube, which moves with the tip while it is held.

        A grasp lasts until the fingers have moved, whatever a noisy pose says.
        """
        stays = (np.abs(now.gripper_width - now.body_size[:, 0]) < GRASP_M) & ~fresh
        self._holds = now.holds | (self._holds & stays)
        self._samples = np.where(fresh[:, None], 1, self._samples + 1)
        gain = np.maximum(1 / self._samples, FILTER_GAIN)
        self._cube += self._holds[:, None] * (now.tool_position - self._tip)
        self._cube += gain * (now.body.position - self._cube)
        self._target += gain * (now.target - self._target)
        self._tip = now.tool_position

    def _reaching(self, now: Situation, tip: Array, turn: Array, room: Array) -> tuple[Array, Flags]:
        """Where the tip heads for a grasp, from where it is, and whether it is time to close the fingers."""
        half = now.body_size[:, 2] / 2
        depth = np.minimum(half, DEPTH_M)
        offset = self._cube + np.outer(half - depth, UP) - tip
        aside = length(offset[:, :2]) + half * np.abs(turn)
        above = depth + CLEARANCE_M
        if now.goal.on:  # Away from the cube, the other one may be in the way.
            higher = np.maximum(now.size_of(now.goal.on)[:, 2] - 2 * half, 0)
            above = above + higher * (aside > 2 * ROOM_M)
        closing_s = (self._gripper.stroke - now.body_size[:, 0] - 2 * room) / self._gripper.speed
        early = closing_s * np.minimum(self._allowed_speed(0 * half), self.arrival_speed(depth) / 2)
        closes = (aside < room) & (length(offset) < AROUND_M * (1 + (now.grip == 0)) + early)
        offset = _from_above(offset, aside, room / 2, above, half + self._gripper.stroke)
        offset[closes & (now.gripper_width - now.body_size[:, 0] < RISING_S * self._gripper.speed), 2] = RISING_M
        return offset, closes

    def _carrying(self, now: Situation, tip: Array) -> tuple[Array, Flags]:
        """Where the tip heads with the cube, from where it is, and whether that is placed, to be left there."""
        error = self._target - self._cube - self._holds[:, None] * (tip - now.tool_position)
        distance, aside, there = length(error), length(error[:, :2]), min(THERE_M, self.settings.threshold / 2)
        if not now.goal.on:
            return error * np.maximum(1 - there / (distance + TINY), 0)[:, None], np.zeros(len(tip), dtype=bool)
        arrives = (distance < there) & (length(now.commanded.tool_velocity[:, :2]) < LETTING_GO_M_S)
        stands = (aside < self.settings.threshold) & (np.abs(error[:, 2]) < CLEARANCE_M)
        touching = length(now.body_size[:, :2] + now.size_of(now.goal.on)[:, :2]) / 2
        return _from_above(error, aside, there, CLEARANCE_M, touching + CLEARANCE_M), np.where(
            self._holds, arrives, stands
        )

    def _allowed_speed(self, to_go: Array) -> Array:
        speed, slow_radius, creep = (self.parameters[name] for name in ("speed", "slow_radius", "creep"))
        return speed * np.minimum((to_go + creep) / slow_radius, 1)

    def _action(self, now: Situation, offset: Array, turn: Array, closes: Flags) -> Array:
        distance, allowed = length(offset), self._allowed_speed(now.to_go)
        velocity = offset * (np.minimum(self.arrival_speed(distance), allowed) / (distance + TINY))[:, None]
        if now.goal.on:  # Rising comes first, to clear the other cube.
            rises = offset[:, 2] > 0
            velocity[rises, 2] = np.minimum(self.arrival_speed(offset[rises, 2]), allowed[rises])
        linear = turned(velocity / np.maximum(allowed, length(velocity))[:, None], -now.commanded.tool_yaw)
        angular = GAIN_PER_CYCLE / 2 / self.period * turn / self.parameters["turn_rate"]
        return np.column_stack([linear, angular, np.where(closes, -1, 1)]).clip(-1, 1)


def _from_above(offset: Array, aside: Array, tolerance: Array | float, above: Array | float, radius: Array) -> Array:
    """Bends an offset, so that it stays that high `above` its end until it is no farther `aside` than the tolerance.

    From below, it gets to that height before it comes within the radius.
    """
    offset = offset + np.outer(above * np.clip(aside / tolerance - 1, 0, 1), UP)
    is_low = (offset[:, 2] > CLEARANCE_M / 2) & (aside > tolerance)
    level = np.where(is_low, np.maximum(1 - radius / (aside + TINY), 0), 1)
    return np.column_stack([offset[:, :2] * level[:, None], offset[:, 2]])
