"""Tells what became of a ball from where it was seen: by the simulator, or by a tracker that may lose it in the cup."""

import numpy as np

from ball_trajectory.flight import Flight
from rl_training.evaluation import Table
from ur10_reach_env.mdp.balls.keeping import KEEP_S, RESTING_RAD_S, Fate, how_lost, strikes
from ur10_reach_env.mdp.balls.meeting import BALL_RADIUS_M
from ur10_reach_env.mdp.balls.scoring import Motion
from ur10_reach_env.robots.geometry import TINY, length
from ur10_reach_env.robots.joints import Array
from ur10_reach_env.robots.kinematics import Kinematics
from ur10_reach_env.scene.cup import seen_from
from ur10_reach_env.scene.distances import CollisionSpheres
from ur10_reach_env.scene.scene import Scene

BLOW_M_S = 2.0
"""A change of the ball's velocity that is no tracker's noise."""
NEAR_M, GONE_M = 0.1, 0.25
"""From the cup."""
RECENT_S = 0.2
"""A ball that was seen in the cup no longer ago than this is still there."""


def follow_ball(scene: Scene, kinematics: Kinematics, ball: Flight, motion: Motion) -> Table:
    """One row like those of the task cup, without a collision. What cannot be known is NaN."""
    assert scene.cup
    times, frames = ball.times, kinematics.frames(motion.at(ball.times[:, None])[:, 0])
    place = seen_from(frames[5], ball.positions)
    inside, gap = scene.cup.holds(place), scene.cup.distance(place) - BALL_RADIUS_M
    velocity, against_cup = (np.diff(each, axis=0) / np.diff(times)[:, None] for each in (ball.positions, place))
    blows = np.flatnonzero((length(velocity[2:] - velocity[:-2]) > BLOW_M_S) & (gap[2:-1] < NEAR_M))
    # The chord before the first blow, or else the last one before the ball was seen in the cup.
    touches = blows if len(blows) else np.flatnonzero(inside[2:])
    last_free = touches[0] if len(touches) else len(times) - 2
    contact = times[min(last_free + 2, len(times) - 1)] if len(touches) else np.nan
    last = np.searchsorted(times, contact + KEEP_S, "right") - 1 if len(touches) else len(times) - 1

    moments = np.arange(last_free) + np.array([[0], [1]])
    if strikes(CollisionSpheres.of(scene), frames[:, moments].swapaxes(0, 1), ball.positions[moments]).any():
        fate = Fate.HIT_THE_ARM
    elif not len(touches):
        passed = gap[-1] > gap.min() + BALL_RADIUS_M or ball.positions[-1, 2] < frames[5, -1, 2, 3] - GONE_M
        fate = Fate.NOT_REACHED if passed else Fate.UNSEEN
    elif times[last] < contact + KEEP_S - RECENT_S and gap[last] < GONE_M:
        fate = Fate.UNSEEN
    elif inside[last]:
        speed = motion.velocity[min(np.searchsorted(motion.times, times[last]), len(motion.times) - 1)]
        fate = Fate.NOT_AT_REST if np.abs(speed).max() > RESTING_RAD_S else Fate.KEPT
    else:
        fate = Fate(how_lost(times[:last][inside[:last]].max(initial=-np.inf) - contact).item())

    known = 1 if len(touches) else np.nan
    row = {
        "outcome": fate,
        "closest_approach": _nearest(place[: last_free + 3] - scene.tool_offset),
        "contact_time": contact,
        "contact_position": ball.positions[last_free + 1] * known,
        "contact_velocity": velocity[last_free] * known,
        "impact_speed": length(against_cup[last_free]) * known,
    }
    return {name: np.array([value]) for name, value in row.items()}


def _nearest(points: Array) -> float:
    """How near the line through these (T, 3) points comes to zero."""
    chord = np.diff(points, axis=0)
    share = np.clip(-np.vecdot(points[:-1], chord) / (np.vecdot(chord, chord) + TINY), 0, 1)
    return float(length(points[:-1] + share[:, None] * chord).min())
