"""What becomes of the physical ball."""

import numpy as np
from numpy.typing import NDArray

from ball_trajectory.ballistics import GRAVITY
from rl_base.tables import TextEnum
from ur10_reach_env.arms.base import ArmState
from ur10_reach_env.mdp.balls.meeting import BALL_RADIUS_M
from ur10_reach_env.mdp.plant import Plant
from ur10_reach_env.robots.geometry import TINY, length
from ur10_reach_env.robots.joints import Array
from ur10_reach_env.robots.motion import Reference, interpolate
from ur10_reach_env.scene.cup import seen_from
from ur10_reach_env.scene.distances import CollisionSpheres

KEEP_S = 1.5
RESTING_RAD_S = 0.02
BOUNCE_S = 0.4
"""A ball that leaves the cup later than this after the first contact is spilt."""
INSTANTS = 65
LAST_LINK_IN_THE_WAY = 4
NO_FATE = -1


class Fate(TextEnum):
    KEPT = 0
    NOT_REACHED = 1
    RIM = 2
    BOUNCED_OUT = 3
    SPILT = 4
    HIT_THE_ARM = 5
    NOT_AT_REST = 6
    COLLISION = 7
    UNSEEN = 8
    """A tracker lost the ball before its fate was clear."""


def how_lost(stayed: Array) -> np.ndarray:
    """For balls that were last in the cup so many seconds after the first contact, which is infinite for never."""
    return np.select([np.isinf(stayed), stayed < BOUNCE_S], [Fate.RIM, Fate.BOUNCED_OUT], Fate.SPILT)


class Keeping:
    """Follows n throws. What has not happened is infinite: Gymnasium's checker takes two NaN for a difference."""

    def __init__(self, plant: Plant, count: int) -> None:
        assert plant.scene.cup
        self._plant, self._cup = plant, plant.scene.cup
        self.fate = np.full(count, NO_FATE)
        self.contact_time, self.impact_speed, self._last_inside = np.full((3, count), np.inf)
        self.contact_position, self.contact_velocity = np.full((2, count, 3), np.inf)
        """The ball's, as it first touches the cup."""
        self.struck = np.zeros(count, dtype=bool)
        """Whether the ball has flown into the arm."""
        self._joints, self._flight = np.zeros((2, count, 6)), np.zeros((count, 2, 3))

    def reset(self, ids: NDArray[np.intp], joints: Array, flight: Array) -> None:
        self.fate[ids], self.struck[ids] = NO_FATE, False
        self.contact_time[ids] = self.impact_speed[ids] = self._last_inside[ids] = np.inf
        self.contact_position[ids] = self.contact_velocity[ids] = np.inf
        self._joints[:, ids], self._flight[ids] = Reference.at_rest(joints), flight

    def update(self, arm: ArmState, flight: Array, time: Array, flying: np.ndarray, over: np.ndarray) -> None:
        """After each cycle, with the (n, 2, 3) free `flight`: which balls are still on it, and for which it is over."""
        if len(ids := np.flatnonzero(flying & (length(flight[:, 0]) < self._plant.range))):
            frames = np.array([self._plant.kinematics.frames(each[ids]) for each in (self._joints[0], arm.position)])
            self.struck[ids] |= strikes(
                self._plant.collision_spheres, frames, np.array([self._flight[ids, 0], flight[ids, 0]])
            )
        if arm.ball:
            if len(ids := np.flatnonzero(arm.ball.touched & np.isinf(self.contact_time))):
                self._note_contact(ids, Reference(arm.position[ids], arm.velocity[ids]), time[ids])
            self.fate = np.where(self.fate == NO_FATE, self._decide(arm, time, over), self.fate)
        self._joints, self._flight = np.array([arm.position, arm.velocity]), flight.copy()

    def _decide(self, arm: ArmState, time: Array, over: np.ndarray) -> np.ndarray:
        assert arm.ball
        if not np.count_nonzero(arm.ball.touched | arm.collision | over):
            return self.fate
        place = seen_from(self._plant.kinematics.tool_pose(arm.position), arm.ball.position)
        inside, touched = self._cup.holds(place), arm.ball.touched
        self._last_inside = np.where(inside & touched, time, self._last_inside)
        fallen = arm.ball.position[:, 2] < BALL_RADIUS_M - self._plant.scene.mounting_height
        due = time >= self.contact_time + KEEP_S
        stayed = self._last_inside - np.where(touched, self.contact_time, 0)
        rules = (
            (arm.collision, Fate.COLLISION),
            (self.struck & over, Fate.HIT_THE_ARM),
            (~touched & over, Fate.NOT_REACHED),
            (touched & ~inside & (due | fallen), how_lost(stayed)),
            (due & (np.abs(arm.velocity).max(axis=1) > RESTING_RAD_S), Fate.NOT_AT_REST),
            (due, Fate.KEPT),
        )
        return np.select([holds for holds, _ in rules], [fate for _, fate in rules], NO_FATE)

    def _note_contact(self, ids: NDArray[np.intp], end: Reference, time: Array) -> None:
        """Finds the instant in the last cycle at which the free flight met the cup."""
        period = self._plant.limits.period
        elapsed = np.linspace(0, period, INSTANTS)[:, None, None]
        joints = interpolate(Reference(*self._joints[:, ids]), end, period, elapsed).position
        poses = self._plant.kinematics.tool_pose(joints.reshape(-1, 6)).reshape(INSTANTS, -1, 4, 4)
        velocity = self._flight[ids, 1] + elapsed * GRAVITY
        position = self._flight[ids, 0] + elapsed * (self._flight[ids, 1] + velocity) / 2
        place = seen_from(poses, position)
        first = np.maximum(self._cup.distance(place[1:]), BALL_RADIUS_M).argmin(axis=0), np.arange(len(ids))
        self.impact_speed[ids] = length(np.diff(place, axis=0)[first]) * (INSTANTS - 1) / period
        self.contact_position[ids], self.contact_velocity[ids] = position[first], velocity[first]
        self.contact_time[ids] = time - period + elapsed.ravel()[first[0]]


def strikes(beads: CollisionSpheres, frames: Array, ball: Array) -> np.ndarray:
    """Whether n balls pass through the beads of their arms, from one moment's (6, n, 4, 4) frames and (n, 3) places to
    the next one's. Each argument holds both moments."""
    before, after = (place.T[:, None] - beads.centres(links) for links, place in zip(frames, ball, strict=True))
    way = after - before
    nearest = before + way * np.clip(-(before * way).sum(axis=0) / ((way * way).sum(axis=0) + TINY), 0, 1)
    hits = (nearest * nearest).sum(axis=0) < (beads.radius + BALL_RADIUS_M) ** 2
    return hits[beads.part <= LAST_LINK_IN_THE_WAY].any(axis=0)
