"""Scores throws from what is seen of the ball and measured of the joints, and from nothing else."""

from collections import deque

import numpy as np
import scipy.interpolate  # noqa: F401  # `replay` would import it while the first score is awaited.

from ball_catch.cup_referee import follow_ball
from ball_trajectory.area import CATCHING_AREA, CatchingArea
from ball_trajectory.flight import MAX_GAP_S, Flight
from ball_trajectory.prediction import MIN_SAMPLES, Status, is_position
from ball_trajectory.replay import replay
from ball_trajectory.stream import BallStream
from ball_trajectory.throws import DEPTH_M
from rl_training.evaluation import Table
from ur10_reach_env.mdp.balls.keeping import KEEP_S, Fate
from ur10_reach_env.mdp.balls.scoring import Motion, score
from ur10_reach_env.mdp.plant import Plant
from ur10_reach_env.robots.joints import Array
from ur10_reach_env.scene.contacts import is_free

QUIET_S = 0.3
"""A ball that was below the plane and is not seen for this long has ended its flight."""
MAX_JOINT_GAP_S = 0.25
CHECKED_POSES = 256
LATEST_CATCH_S = 0.15
"""After the end of a flight."""
SETTLING_S = 0.2
"""So soon after a throw, a simulator's ball may still be the last throw's."""
_KEPT_STATES = 10_000  # 20 s of an e-Series arm


class FlightRecorder:
    """Collects the next flight. A `tracked` ball is also seen before and after it, in a hand or on the floor."""

    def __init__(self, tracked: bool, plane_z: float = 0.0) -> None:
        self._plane_z = plane_z
        self._stream = BallStream() if tracked else None
        self._rows: list[Array] = []
        self._ended = False

    def update(self, time: float, position: Array) -> None:
        if self._ended or not is_position(position):
            return
        if self._stream is not None:
            prediction = self._stream.update(time, position)
            if prediction is None:
                return
            if prediction.status[0] == Status.NOT_IN_FLIGHT:
                self._ended = bool(self._rows)
                return
        self._ended = self._is_low() and position[2] < self._plane_z - DEPTH_M
        self._rows.append(np.array([time, *position]))

    def _is_low(self) -> bool:
        """Whether the ball was last seen falling, below the plane."""
        return len(self._rows) >= MIN_SAMPLES and self._rows[-1][3] < min(self._rows[-2][3], self._plane_z)

    def finished(self, now: float) -> Flight | None:
        """The flight, once it is over. Raises a ValueError if the clock has jumped back since it began."""
        if not self._rows:
            return None
        if now < self._rows[0][0] - MAX_GAP_S:
            raise ValueError("the ball's stamps lie ahead of the clock, which jumped back or is not the tracker's")
        if not self._ended and now - self._rows[-1][0] < (QUIET_S if self._is_low() else MAX_GAP_S):
            return None
        rows, self._rows, self._ended = self._rows, [], False
        return Flight.from_rows("the ball's flight", np.array(rows)) if len(rows) >= MIN_SAMPLES else None


class Referee:
    def __init__(self, plant: Plant, catch_radius: float) -> None:
        self._plant, self._catch_radius = plant, catch_radius
        self._states: deque[Array] = deque(maxlen=_KEPT_STATES)
        self._ball: deque[Array] = deque(maxlen=_KEPT_STATES)
        self.aftermath_s = KEEP_S + LATEST_CATCH_S if plant.scene.ball else 0

    @property
    def latest_time(self) -> float:
        return self._states[-1][0] if self._states else -np.inf

    def measure(self, time: float, position: Array, velocity: Array) -> None:
        state = np.concatenate([[time], position, velocity])
        if time < self.latest_time - MAX_JOINT_GAP_S:  # The clock jumped back.
            self._states.clear()
        if time > self.latest_time and np.isfinite(state).all():
            self._states.append(state)

    def see(self, time: float, position: Array) -> None:
        """The ball that can hit a cup."""
        if is_position(position):
            self._ball.append(np.array([time, *position]))

    def judge(self, flight: Flight, area: CatchingArea = CATCHING_AREA) -> Table:
        """One row of `score`, or with a cup of `follow_ball`, `aftermath_s` after the flight.

        Raises a ValueError if the joints are not known throughout.
        """
        states = np.reshape(self._states, (-1, 13))
        start, end = flight.times[0], flight.times[-1] + self.aftermath_s
        inside = states[(states[:, 0] > start) & (states[:, 0] < end), 0]
        if (gap := np.diff([start, *inside, end]).max()) > MAX_JOINT_GAP_S or not len(states):
            raise ValueError(f"for {gap:.2f} s of the flight there is no joint state; are arm and ball on one clock?")
        throw, scene = replay([flight], area), self._plant.scene
        motion = Motion(states[:, 0] - start, states[:, None, 1:7], states[:, None, 7:])
        poses = motion.at(np.linspace(0, throw.end_time + self.aftermath_s, CHECKED_POSES))[:, 0]
        # A real arm reports no contacts, so the measured poses are tried on the model.
        collision = np.array([not is_free(scene, poses).all()])
        if not scene.ball:
            return score(throw, motion, collision, self._catch_radius, self._plant.tip_position)
        rows = np.reshape(self._ball, (-1, 4)) - (start, 0, 0, 0)
        ball = Flight.from_rows("the physical ball", rows[(rows[:, 0] > SETTLING_S) & (rows[:, 0] <= end - start)])
        row = follow_ball(scene, self._plant.kinematics, ball, motion)
        return row | {"outcome": np.where(collision, Fate.COLLISION, row["outcome"]), "intercept": throw.intercept}
