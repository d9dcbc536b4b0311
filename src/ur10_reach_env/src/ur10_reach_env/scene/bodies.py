"""The things in a scene that are not the robot."""

import math
import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Literal, Self

import numpy as np

from ur10_reach_env.robots.joints import Array
from ur10_reach_env.robots.poses import to_numbers, to_transform

OUT_OF_SIGHT = (0, 0, -10)
GREY = (0.62, 0.66, 0.7, 1.0)
BodyShape = Literal["box", "cylinder", "sphere"]
SIZES = {"box": (3,), "cylinder": (2,), "sphere": ()}
VOLUMES = {"box": 8, "cylinder": 2 * math.pi, "sphere": 4 / 3 * math.pi}
SPREADS = {"box": (1 / 3,) * 3, "cylinder": (1 / 4, 1 / 4, 1 / 3), "sphere": (1 / 5,) * 3}
"""With half sizes of 1: each shape's volume, and the mean square of its points along each axis."""


def half_size_of(shape: BodyShape, size: float | Sequence[float] | Array) -> Array:
    if shape == "cylinder":
        return np.take(size, [0, 0, 1]) / (1, 1, 2)
    return np.full(3, size, dtype=float) / (2 if shape == "box" else 1)


@dataclass(frozen=True)
class Body:
    name: str
    shape: BodyShape
    """A `box`, a `cylinder` or a `sphere`."""
    size: float | Sequence[float] | Array
    """A box's three edges, a cylinder's radius and its length along z, or a sphere's radius, in m."""
    position: Sequence[float] | Array = (0, 0, 0)
    """Of its centre in `base_link`, in m."""
    kind: Literal["fixed", "moving", "drawn", "free"] = "fixed"
    """The arm collides with a fixed body. A task moves the next two, and a drawn one is only for the eye. A free one
    falls, slides and can be pushed or held. Beside a cup, one named "ball" has no friction, and is thrown."""
    colour: Sequence[float] = GREY
    """Red, green, blue and opacity, from 0 to 1."""
    mass: float = 0.058
    """Of a free body, in kg."""
    restitution: float = 0.0
    """The share of its speed toward a wall with which the ball for a cup leaves it. Other bodies do not bounce."""
    rpy: Sequence[float] | Array = (0, 0, 0)
    """How it is turned about its centre, in rad: roll, pitch and yaw about the fixed x, y and z, as in URDF."""
    friction: float = 0.5
    """Of a free body: Coulomb's coefficient against all that it touches."""
    parts: tuple["Body", ...] = ()
    """Further shapes of a free body, in its own frame and of the same density."""

    def __post_init__(self) -> None:
        if not re.fullmatch(r"\w[\w -]*", self.name, re.ASCII):
            raise ValueError(f"a body's name consists of letters, digits, spaces, - and _, unlike {self.name!r}")
        if self.kind == "free" and not (self.mass > 0 and self.friction > 0 and 0 <= self.restitution < 1):
            raise ValueError(f"'{self.name}' is free: it must have mass, friction, and a restitution below 1")
        if self.parts and self.kind != "free":
            raise ValueError(f"'{self.name}' has parts, which only a free body can")
        if self.shape not in SIZES or self.kind not in ("fixed", "moving", "drawn", "free"):
            wanted = "a fixed, moving or free cylinder, sphere or box"
            raise ValueError(f"'{self.name}' must be {wanted}, not a {self.kind} {self.shape}")
        for field, shape in (("size", SIZES[self.shape]), ("position", (3,)), ("rpy", (3,)), ("colour", (4,))):
            values = np.array(getattr(self, field), dtype=float)
            if values.shape != shape or not np.isfinite(values).all():
                wanted = f"{shape[0]} finite numbers" if shape else "one finite number"
                raise ValueError(f"the {field} of '{self.name}' must be {wanted}, not {values.tolist()}")
            # As plain numbers, whatever was given, so that a scene can be compared and cached.
            object.__setattr__(self, field, tuple(values.tolist()) if shape else float(values))
        if self.half_size.min() <= 0:
            raise ValueError(f"the size of '{self.name}' must be positive, not {self.size}")

    @classmethod
    def between(cls, name: str, corners: Sequence[float]) -> Self:
        """A fixed box from its lowest x, y, z to its highest."""
        low, high = np.reshape(corners, (2, 3))
        return cls(name, "box", high - low, (low + high) / 2)

    @property
    def half_size(self) -> Array:
        """How far it extends from its centre along each of its own axes, (3,)."""
        return half_size_of(self.shape, self.size)

    @property
    def turned(self) -> bool:
        """Whether it has an `rpy`."""
        return any(self.rpy)

    @property
    def is_aligned_box(self) -> bool:
        """Whether its `corners` say all about it."""
        return self.shape == "box" and not self.turned

    @cached_property
    def pose(self) -> Array:
        """Its `position` and `rpy` as a transform, (4, 4)."""
        return to_transform([*self.position, *self.rpy])

    @cached_property
    def corners(self) -> Array:
        """The lowest and the highest of the box around it, (2, 3)."""
        axes, half = np.abs(self.pose[:3, :3]), self.half_size
        if self.shape == "cylinder":
            half = half[0] * np.hypot(axes[:, 0], axes[:, 1]) + half[2] * axes[:, 2]
        elif self.shape == "box":
            half = axes @ half
        return np.add(self.position, [-half, half])

    @property
    def solids(self) -> tuple["Body", ...]:
        """Its own shape and its parts, in its own frame."""
        return tuple(
            replace(each, colour=self.colour) for each in (Body(self.name, self.shape, self.size), *self.parts)
        )

    @property
    def symmetry(self) -> int:
        """In how many yaws it looks the same while it stands upright, or 0 for all."""
        if self.parts:
            return 1
        return 0 if self.shape != "box" else 4 if self.half_size[0] == self.half_size[1] else 2

    @property
    def inertia(self) -> tuple[Array, Array]:
        """Its centre of mass, and its (3, 3) inertia about that, in its own frame."""
        volumes = np.array([VOLUMES[solid.shape] * solid.half_size.prod() for solid in self.solids])
        masses = self.mass * volumes / volumes.sum()
        centre = masses @ np.array([solid.position for solid in self.solids]) / self.mass
        moments = np.zeros((3, 3))
        for mass, solid in zip(masses, self.solids, strict=True):
            axes, offset = solid.pose[:3, :3], solid.position - centre
            moments += mass * (axes * SPREADS[solid.shape] * solid.half_size**2 @ axes.T + np.outer(offset, offset))
        return centre, np.trace(moments) * np.eye(3) - moments

    def distance(self, point: Array) -> float:
        """From its surface. It is 0 inside."""
        local, half = np.abs(np.subtract(point, self.position) @ self.pose[:3, :3]), self.half_size
        if self.shape == "sphere":
            return max(math.hypot(*local) - half[0], 0)
        beyond = local - half if self.shape == "box" else (math.hypot(*local[:2]), local[2]) - half[1:]
        return math.hypot(*np.maximum(beyond, 0))

    def moved(self, by: Array) -> Self:
        """The same body after a (4, 4) transform."""
        position, rpy = to_numbers(by @ self.pose).reshape(2, 3)
        return replace(self, position=position, rpy=rpy)


TARGET = Body("target", "sphere", 0.04, OUT_OF_SIGHT, "moving", (0.9, 0.25, 0.18, 0.8))
BALL = Body("ball", "sphere", 0.035, OUT_OF_SIGHT, "moving", (0.96, 0.62, 0.1, 1))
