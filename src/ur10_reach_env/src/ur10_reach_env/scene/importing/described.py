"""What a real arm's guard takes from the collision shapes of the driver's `robot_description`."""

from dataclasses import replace

import numpy as np

from ur10_reach_env.robots.joints import Array
from ur10_reach_env.scene.bodies import Body
from ur10_reach_env.scene.cell import MAX_BODIES
from ur10_reach_env.scene.importing.entries import entries, keep_within_reach, primitives
from ur10_reach_env.scene.importing.solids import BASE, CORNERS, TOOL, Primitive, moved
from ur10_reach_env.scene.importing.urdf import Urdf
from ur10_reach_env.scene.scene import Scene
from ur10_reach_env.scene.urdf import describe_robot

SAME_M = 0.001


def with_described_shapes(scene: Scene, description: str, prefix: str = "") -> tuple[Scene, str]:
    """The scene with the shapes that are not the arm's own and that its cell lacks, and sentences that say so."""
    try:
        found = Urdf(description, prefix=prefix).surroundings()
        keep_within_reach(found, scene.robot, np.eye(4))
        left_out = list(found.notes)
        known = [_outline(body, BASE) for body in scene.obstacles]
        known += [_outline(body, TOOL) for body in scene.tool_bodies]
        known += [_outline(s, TOOL) for s in primitives(Urdf(describe_robot(scene)).surroundings(), 2 * MAX_BODIES)]
        new = [solid for solid in primitives(found, MAX_BODIES) if not _among(known, _outline(solid, solid.frame))]
        taken = [body.name for body in (*scene.obstacles, *scene.tool_bodies, *scene.bodies)]
        guarded = replace(scene, cell=scene.cell.replace(bodies=[*scene.cell.bodies, *entries(new, taken)]))
    except (ValueError, OSError) as error:
        raise ValueError(f"the guard cannot keep clear of what robot_description holds: {error}") from None
    names = ", ".join(dict.fromkeys(solid.name for solid in new))
    return guarded, " ".join([f"From robot_description: {names}."] * bool(new) + left_out)


def _outline(solid: Body | Primitive, frame: str) -> tuple[tuple[str, str], Array]:
    """What tells one shape from another. A sphere's turn does not."""
    corners = CORNERS * solid.half_size
    return (solid.shape, frame), corners + solid.pose[:3, 3] if solid.shape == "sphere" else moved(corners, solid.pose)


def _among(known: list[tuple[tuple[str, str], Array]], outline: tuple[tuple[str, str], Array]) -> bool:
    return any(kind == outline[0] and np.abs(corners - outline[1]).max() < SAME_M for kind, corners in known)
