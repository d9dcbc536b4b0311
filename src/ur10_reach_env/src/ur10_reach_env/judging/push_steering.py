"""One push on one face of a square: what it would cost, and how the rod steers it.

A square that is pushed at a point which sticks moves like a car, whose axle lies beyond its centre. So it is steered
like one. All is in the face's frame, in which the rod pushes along x. `half` is half of the square's edge, and the unit
of the lengths and curvatures here that name no other.
"""

import numpy as np

from ur10_reach_env.judging.push_model import GYRATION, Points
from ur10_reach_env.robots.geometry import TINY
from ur10_reach_env.robots.joints import Array

PLANNED_CURVATURE, STEERED_CURVATURE = 0.35, 0.8
"""The most of each."""
SIDE_SLIP = 0.2
"""The friction at the rod that a plan counts on."""
SWERVE = 0.1
"""An S-curve gets this far aside, times its length and the turn that it has to spare."""
WIDEST = 0.7
"""The rod is put at most this far from the middle of the face."""
ANOTHER_PUSH_M, BEND_M_PER_RAD = 0.15, 0.03
"""What they cost, as lengths of the rod's way."""
NEAR, LEAD, LOOK_AHEAD = 7, 4, 2
"""Until it is near, the square heads for a point that leads into the goal, and turns to that within the look-ahead."""
TURN_GAIN, ASIDE_GAIN = 1.2, 8
"""With 1 and 6 it would follow a cubic. More leaves less to correct at the end."""
FADING = 1.2
"""Over about this last length, the yaw counts and what is left aside does not."""
SHORTEST_M = 0.001
STEEPEST_RAD = 1.3
"""Between the rod's motion and the face's normal."""


def planned(goal: Points, turn: Array, half: Array, tolerance: float) -> tuple[Array, Array, Array]:
    """A push along an arc: its length, where on the face it begins, and what it costs with all that it leaves, in m."""
    chord = goal * np.exp(-0.5j * turn)
    distance = np.maximum(chord.real, np.abs(turn) * half / PLANNED_CURVATURE) + TINY
    slip = np.clip(chord.imag, -SIDE_SLIP * distance, SIDE_SLIP * distance)
    contact = half * np.clip(-(GYRATION * half * turn + slip) / distance, -WIDEST, WIDEST)
    swerve = SWERVE * distance * (distance * PLANNED_CURVATURE / half - np.abs(turn))
    miss = np.hypot(distance - chord.real, np.maximum(np.abs(chord.imag - slip) - swerve, 0))
    bend = np.abs(turn) + 4 * np.abs(chord.imag) / (distance + half)
    chance_of_another = miss**2 / (miss**2 + tolerance**2)
    return distance, contact, distance + 2 * miss + BEND_M_PER_RAD * bend + ANOTHER_PUSH_M * chance_of_another


def steered(goal: Points, turn: Array, half: Array, contact: Array, distance: Array) -> Array:
    """The direction in which the rod moves. Where friction cannot hold that, it slides to a point where it can."""
    heading = half - 1j * contact
    axle = GYRATION * half**2 / np.abs(heading)
    aside = (goal * np.exp(-1j * (np.angle(heading) + turn / 2))).imag + 2 * axle * np.sin(turn / 2)
    swerve = aside * distance / (distance**3 + (FADING * half) ** 3)
    arriving = TURN_GAIN * turn / (distance + SHORTEST_M) + ASIDE_GAIN * swerve
    pursuing = np.angle((goal - LEAD * half * np.exp(1j * turn)) / heading) / (LOOK_AHEAD * half)
    most = STEERED_CURVATURE / half
    curvature = np.clip(np.where(np.abs(goal) > NEAR * half, pursuing, arriving), -most, most)
    return np.clip(np.angle(heading) - np.arctan(curvature * (np.abs(heading) + axle)), -STEEPEST_RAD, STEEPEST_RAD)
