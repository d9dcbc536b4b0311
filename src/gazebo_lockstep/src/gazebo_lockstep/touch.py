"""What a world in which things touch is told at its start, and what it tells after a step."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

MAX_WIDTH_M = 0.3
MAX_FREE_BODIES = 256


@dataclass(frozen=True)
class Gripper:
    """Two fingers that move as one. Each presses with force * (wanted speed - speed) / `speed`.

    The wanted speed is `gain` * the width's error, up to `speed`.
    """

    fingers: tuple[str, str]
    """Links that slide on the tool, along the line between their centres of mass. The world has them closed."""
    speed: float
    """At which the width changes, in m/s."""
    force: float
    """At which each finger stalls, in N."""
    gain: float
    """In 1/s."""

    def __post_init__(self) -> None:
        if len(set(self.fingers)) != 2 or not all(0 < each < math.inf for each in (self.speed, self.force, self.gain)):
            raise ValueError(f"a gripper must have two fingers and a positive speed, force and gain, not {self}")


@dataclass(frozen=True)
class Touching:
    """Such a world always has the direct solver, and the plugin's own contacts in place of its `<surface>`s."""

    tool: str
    """The robot's link that senses its contacts, with those of the fingers."""
    bodies: Sequence[str] = ()
    """The free bodies: models of one link, made of boxes, cylinders and spheres."""
    contacts: Sequence[tuple[str, str]] = ()
    """The pairs whose touch is no `contact`. Each name is a model's, or `tool`'s value."""
    gripper: Gripper | None = None

    def __post_init__(self) -> None:
        if len(set(self.bodies)) < len(self.bodies) or len(self.bodies) > MAX_FREE_BODIES:
            raise ValueError(f"name at most {MAX_FREE_BODIES} free bodies and each only once, not {list(self.bodies)}")

    @property
    def settings(self) -> list[tuple[str, str]]:
        """For the plugin."""
        settings = [("tool", self.tool), *(("free", name) for name in self.bodies)]
        settings += [("may_touch", name) for first, second in self.contacts for name in (first, second)]
        if self.gripper:
            settings += [("finger", name) for name in self.gripper.fingers]
            settings += [(f"grip_{name}", str(getattr(self.gripper, name))) for name in ("speed", "force", "gain")]
        return settings


class TouchState(NamedTuple):
    wrench: NDArray[np.float64]
    """Of all contacts on the tool in the last physics step, about its link's origin and in its frame, (6,)."""
    peak_force: float
    """The size of that force at its largest in the cycle."""
    width: float
    """Between the fingers."""
    poses: NDArray[np.float64]
    """Each free body's position and quaternion x, y, z, w, (k, 7)."""
    twists: NDArray[np.float64]
    """Their velocities and angular velocities in the world's frame, (k, 6)."""

    @classmethod
    def of(cls, values: NDArray[np.float64]) -> Self:
        bodies = values[8:].reshape(-1, 13)
        return cls(values[:6], float(values[6]), float(values[7]), bodies[:, :7], bodies[:, 7:])
