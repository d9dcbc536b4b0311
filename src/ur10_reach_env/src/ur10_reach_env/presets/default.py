"""Our observation and action.

The arm sees its target from its own turning base, so what it learns in one direction holds in all. An action is a
share of the allowed joint speeds, and near the target these shrink with the distance, as do the observed error and
motion. The last millimetre then looks like the last centimetre, and the arm comes to rest on its target.
"""

import numpy as np

from ur10_reach_env.presets.base import Preset
from ur10_reach_env.robots.motion import Reference
from ur10_reach_env.robots.ur10 import JOINT_RANGE, MOVING, Array
from ur10_reach_env.situation import Situation

SLOW_RADIUS = 0.1
FINEST = 0.001
"""Below this distance, in m, the observation magnifies no further."""
BASE_TURN_LIMIT = JOINT_RANGE[0] - np.pi / 3
LEAD_S = 0.05
"""The command delay that is observed as 1 at the allowed speed."""


class DefaultPreset(Preset):
    high = np.full(31, 5, dtype=np.float32)
    low = -high

    def _features(self, now: Situation) -> tuple[Array, ...]:
        joints, reference = now.arm.position, now.arm.reference
        base, bent, distance = joints[:, :1], joints[:, 1:MOVING], now.distance[:, None] + FINEST
        x, y, error = now.target[:, :1], now.target[:, 1:2], now.error / distance
        angles, speed = bent @ _LINK_ANGLES, self.allowed_speed(distance)
        return (
            np.hypot(x, y) * 2 - 1.6,
            now.target[:, 2:] * 2 - 1,
            open_turn(np.arctan2(y, x) - base + _FACING_AND_AWAY, base),
            (error[:, :2].view(complex) * np.exp(base * -1j)).view(float),
            error[:, 2:],
            np.log(distance) / 2 + 1,
            bent + _CENTRING,
            np.sin(angles),
            np.cos(angles),
            reference.velocity[:, :MOVING] / speed,
            (reference.position - joints)[:, :MOVING] / (speed * LEAD_S),
            distance,
        )

    def command(self, now: Situation, action: Array) -> Reference:
        velocity = np.zeros(now.arm.position.shape)
        velocity[:, :MOVING] = action * self.allowed_speed(now.distance[:, None])
        return self.limits.advance(now.arm.reference, velocity)

    def allowed_speed(self, distance: Array) -> Array:
        """What an action of 1 asks of each joint at (n, 1) distances, in rad/s."""
        return np.minimum(distance / SLOW_RADIUS, 1) * self.limits.speed[:MOVING]


_CENTRING = np.array([1.5, 0, 1, 1])
_FACING_AND_AWAY = np.array([0, np.pi])
# From shoulder, elbow, wrist 1 and wrist 2 to the pitch of upper arm, forearm and wrist, and the flange's swing.
_LINK_ANGLES = np.array([[1.0, 1, 1, 0], [0, 1, 1, 0], [0, 0, 1, 0], [0, 0, 0, 1]])


def open_turn(turn: Array, base: Array) -> Array:
    """`turn`, give or take whole revolutions: the shortest that keeps the base joint clear of its range's ends."""
    lowest = np.minimum(np.maximum(-np.pi, -BASE_TURN_LIMIT - base), BASE_TURN_LIMIT - 2 * np.pi - base)
    return (turn - lowest) % (2 * np.pi) + lowest
