"""What every kind of arm offers."""

from abc import ABC, abstractmethod
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from ur10_reach_env.arms.touch import Layout, Touch
from ur10_reach_env.robots.joints import Array
from ur10_reach_env.robots.motion import Reference
from ur10_reach_env.scene.distances import Spheres
from ur10_reach_env.scene.scene import Scene


class Ball(NamedTuple):
    """The free body beside each of n arms."""

    position: Array
    velocity: Array
    touched: NDArray[np.bool_]
    """Whether it has touched anything since it was thrown, (n,)."""

    @classmethod
    def of(cls, flight: Array, touched: NDArray[np.bool_]) -> Self:
        """A snapshot of (n, 2, 3) positions and velocities."""
        return cls(flight[:, 0].copy(), flight[:, 1].copy(), touched.copy())


class ArmState(NamedTuple):
    """A snapshot of n arms. Later calls do not change its arrays."""

    position: Array
    """Measured, (n, 6)."""
    velocity: Array
    """Measured, (n, 6)."""
    reference: Reference
    """The last command as the arm accepted it, where the next one has to start."""
    collision: NDArray[np.bool_]
    """Whether anything touched in the last cycle that may not: the arm itself, the floor or an obstacle, say, (n,)."""
    lost: NDArray[np.bool_]
    """Whether its simulator died in the last cycle, (n,). The rest is then stale until the arm is reset."""
    ball: Ball | None = None
    """Where the scene has one, and the arm's simulator moves it."""
    touch: Touch | None = None
    """Where the scene `touches`."""


class Dynamics(NamedTuple):
    """How n arms differ from the nominal one, whose weight is all that their servos expect."""

    mass_scale: Array
    """Factors on the mass and inertia of the moving links, (n, 6)."""
    payload: Array
    """In kg, at the last link's centre of mass, (n,)."""
    gain_scale: Array
    """Factors on the servos' stiffness, (n, 6)."""


class Arm(ABC):
    """`count` robots, each alone in the `scene`, that advance by `period` seconds a step."""

    real = False
    """Whether its motion can do harm."""

    def __init__(self, scene: Scene, count: int, period: float) -> None:
        self.scene = scene
        self.count = count
        self.period = period
        self.kinematics = scene.robot.kinematics

    @abstractmethod
    def reset(self, ids: NDArray[np.intp], joints: Array) -> ArmState:
        """Brings the arms `ids` (ascending) to rest at `joints`, a row for each. Gives the state of all arms."""

    @abstractmethod
    def step(self, reference: Reference) -> ArmState:
        """Follows the reference for one cycle."""

    def aim(self, targets: Array) -> None:  # noqa: B027
        """Tells where the next steps lead, (n, 3) in `base_link`. A guarded arm holds still if it may not go there."""

    def heed(self, spheres: Spheres | None) -> None:  # noqa: B027
        """Tells where a task's moving obstacles are seen now. A guarded arm does not move into them."""

    def show(self, marker: str, positions: Array) -> None:  # noqa: B027
        """Puts one of the scene's `markers` at (n, 3) in `base_link`, where the arm has a view of its own."""

    def throw(self, flight: Array, anew: bool = False) -> None:  # noqa: B027
        """Gives the free ball an (n, 2, 3) position and velocity.

        One that has touched something is left to itself, until it is thrown `anew` or its arm is reset.
        """

    def place(self, ids: NDArray[np.intp], layout: Layout) -> None:  # noqa: B027
        """Says how these arms' free bodies and grippers are to be after their next resets, a row for each."""

    def grip(self, width: Array) -> None:  # noqa: B027
        """Commands the (n,) widths between the fingers, from the next step on."""

    def close(self) -> None:  # noqa: B027
        pass


class WrappedArm(Arm):
    """Stands before another arm, and passes on whatever it does not change."""

    def __init__(self, arm: Arm) -> None:
        super().__init__(arm.scene, arm.count, arm.period)
        self._arm, self.kinematics = arm, arm.kinematics

    def aim(self, targets: Array) -> None:
        self._arm.aim(targets)

    def heed(self, spheres: Spheres | None) -> None:
        self._arm.heed(spheres)

    def show(self, marker: str, positions: Array) -> None:
        self._arm.show(marker, positions)

    def throw(self, flight: Array, anew: bool = False) -> None:
        self._arm.throw(flight, anew)

    def place(self, ids: NDArray[np.intp], layout: Layout) -> None:
        self._arm.place(ids, layout)

    def grip(self, width: Array) -> None:
        self._arm.grip(width)

    def close(self) -> None:
        self._arm.close()


class PhysicsArm(Arm):
    """An arm whose simulator is ours to change."""

    dynamics: Dynamics | None = None
    """An arm takes on its rows when it is reset."""
    torques: Array | None = None
    """In Nm on top of the servos', (n, 6). They act from the next step on."""
