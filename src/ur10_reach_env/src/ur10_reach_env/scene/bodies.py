"""The things in a scene that are not the robot."""

import math
import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal, Self

import numpy as np
from numpy.typing import NDArray

from ur10_reach_env.robots.joints import Array

OUT_OF_SIGHT = (0, 0, -10)
GREY = (0.62, 0.66, 0.7, 1.0)


@dataclass(frozen=True)
class Body:
    name: str
    shape: Literal["sphere", "box"]
    """A `sphere` or a `box`."""
    size: float | Sequence[float] | Array
    """A sphere's radius, or a box's three edges along the axes of `base_link`, in m."""
    position: Sequence[float] | Array = (0, 0, 0)
    """Of its centre in `base_link`, in m."""
    kind: Literal["fixed", "moving", "drawn", "free"] = "fixed"
    """The arm collides with a fixed body. A task moves the next two, and a drawn one is only for the eye. A free one
    is a ball without friction: it falls from where `Arm.throw` puts it, and bounces in a cup."""
    colour: Sequence[float] = GREY
    """Red, green, blue and opacity, from 0 to 1."""
    mass: float = 0.058
    """Of a free body, in kg."""
    restitution: float = 0.0
    """The share of its speed toward a wall with which a free body leaves it."""

    def __post_init__(self) -> None:
        if not re.fullmatch(r"\w[\w -]*", self.name, re.ASCII):
            raise ValueError(f"a body's name consists of letters, digits, spaces, - and _, unlike {self.name!r}")
        if self.kind == "free":
            if not (self.shape == "sphere" and self.mass > 0 and 0 <= self.restitution < 1):
                raise ValueError(f"'{self.name}' is free: it must be a sphere with mass, and a restitution below 1")
        elif self.shape not in ("sphere", "box") or self.kind not in ("fixed", "moving", "drawn"):
            raise ValueError(f"'{self.name}' must be a fixed or moving sphere or box, not a {self.kind} {self.shape}")
        for field, shape in (("size", (3,) if self.shape == "box" else ()), ("position", (3,)), ("colour", (4,))):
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
        """How far it extends from its centre along each axis, (3,)."""
        return np.full(3, self.size, dtype=float) / (2 if self.shape == "box" else 1)

    @property
    def corners(self) -> Array:
        """The lowest and the highest of the box around it, (2, 3)."""
        return np.add(self.position, [-self.half_size, self.half_size])

    def distance(self, point: Array) -> float:
        """From its surface. It is 0 inside."""
        outside = np.maximum(np.abs(point - self.position) - self.half_size * (self.shape == "box"), 0)
        return max(math.hypot(*outside) - self.half_size[0] * (self.shape == "sphere"), 0)


def crossed(boxes: Array, start: Array, end: Array) -> NDArray[np.bool_]:
    """Which of (k, 2, 3) boxes each of n straight lines between (n, 3) points passes through, (k, n)."""
    with np.errstate(divide="ignore", invalid="ignore"):
        low, high = (boxes.swapaxes(0, 1)[..., None] - start.T) / (end - start).T
    enters, leaves = np.minimum(low, high).max(axis=1), np.maximum(low, high).min(axis=1)
    return np.maximum(enters, 0) < np.minimum(leaves, 1)


TARGET = Body("target", "sphere", 0.04, OUT_OF_SIGHT, "moving", (0.9, 0.25, 0.18, 0.8))
BALL = Body("ball", "sphere", 0.035, OUT_OF_SIGHT, "moving", (0.96, 0.62, 0.1, 1))
