"""Quasi-static pushing of a square by a rod, with an ellipsoidal limit surface.

Points and vectors in the table's plane are complex numbers.
"""

from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from ur10_reach_env.robots.geometry import TINY
from ur10_reach_env.robots.joints import Array

Points = NDArray[np.complexfloating]

QUARTER_TURN = np.pi / 2
FRICTION = 0.45
"""A guess, for the rod on the square. The table's friction and the mass do not change how it moves."""
GYRATION = 1.8
"""The limit surface's squared ratio of torque to force, over the squared half edge."""


def in_the_plane(vectors: Array) -> Points:
    return vectors[:, 0] + 1j * vectors[:, 1]


class Square(NamedTuple):
    centre: Points
    yaw: Array
    half: Array
    """Of its edge."""

    def local(self, point: Points) -> Points:
        return (point - self.centre) * np.exp(-1j * self.yaw)

    def turned(self, quarters: np.ndarray) -> Self:
        """The same square, with its x axis through another face."""
        return self._replace(yaw=self.yaw + quarters * QUARTER_TURN)

    def pushed(self, start: Points, end: Points, radius: float) -> Self:
        """After a short move of the rod. The contact sticks inside the friction cone, and slides on its edge."""
        face = self.turned(np.round(np.angle(-self.local(end)) / QUARTER_TURN))
        rod, move = face.local(end), face.local(end) - face.local(start)
        depth = np.maximum(rod.real + self.half + radius, 0) * (np.abs(rod.imag) < self.half + radius / 4)
        across = move.imag * np.minimum(depth / np.maximum(move.real, TINY), 1)
        lever, gyration = -rod.imag - 1j * self.half, GYRATION * self.half**2
        motion = depth + 1j * across
        force = motion - lever * (motion * lever.conj()).real / (gyration + np.abs(lever) ** 2)
        force = 1 + 1j * np.clip(force.imag / np.maximum(force.real, TINY), -FRICTION, FRICTION)
        turn = (force * lever.conj()).real / gyration
        amount = depth / (1 + turn * lever.real)
        return self._replace(centre=self.centre + amount * force * np.exp(1j * face.yaw), yaw=self.yaw + amount * turn)
