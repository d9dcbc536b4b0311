"""What an arm that touches things is given at a reset, and what it tells after a step."""

from collections.abc import Mapping
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from ur10_reach_env.robots.joints import Array
from ur10_reach_env.scene.scene import Scene


class FreeBody(NamedTuple):
    """One beside each of n arms, in `base_link`."""

    position: Array
    """(n, 3)."""
    rotation: Array
    """(n, 3, 3)."""
    velocity: Array
    """(n, 3)."""
    spin: Array
    """Its angular velocity, (n, 3)."""
    scale: Array
    """Its size in this episode over that of the scene's `Body`, (n,)."""


class Touch(NamedTuple):
    objects: Mapping[str, FreeBody]
    """The free bodies, by name."""
    wrench: Array
    """The force and the torque of all contacts on the tool, about `tool0` and in it, (n, 6)."""
    peak_force: Array
    """The size of that force at its largest in the last cycle, (n,)."""
    gripper_width: Array
    """Between the fingers, (n,). It is 0 without a gripper."""
    grip: Array
    """The width that was last commanded, (n,)."""


class Layout(NamedTuple):
    """How the k free bodies beside each of n arms begin an episode, at rest, and how the gripper does."""

    position: Array
    """(n, k, 3)."""
    rotation: Array
    """(n, k, 3, 3)."""
    scale: Array
    """This and the next two are (n, k)."""
    mass: Array
    friction: Array
    width: Array
    """Between the fingers, (n,)."""
    grip: Array
    """The width that is commanded, (n,)."""

    @classmethod
    def of(cls, scene: Scene, count: int) -> Self:
        """As the scene has them, with the gripper open."""
        poses = np.reshape([body.pose for body in scene.objects], (-1, 4, 4))
        numbers = np.reshape([(1.0, body.mass, body.friction) for body in scene.objects], (-1, 3)).T
        stroke = scene.gripper.stroke if scene.gripper else 0.0
        return cls(
            *(
                np.repeat([each], count, axis=0)
                for each in (poses[:, :3, 3], poses[:, :3, :3], *numbers, stroke, stroke)
            )
        )

    def rows(self, ids: NDArray[np.intp]) -> Self:
        return type(self)(*(column[ids] for column in self))

    def with_rows(self, ids: NDArray[np.intp], other: Self) -> Self:
        """A copy in which those at `ids` are the other's."""
        result = type(self)(*(column.copy() for column in self))
        for column, rows in zip(result, other, strict=True):
            column[ids] = rows
        return result


def free_bodies(scene: Scene, layout: Layout, *motion: Array) -> dict[str, FreeBody]:
    """From the first four fields of a `FreeBody`, each as (n, k, ...)."""
    columns = *motion, layout.scale
    return {body.name: FreeBody(*(each[:, k].copy() for each in columns)) for k, body in enumerate(scene.objects)}
