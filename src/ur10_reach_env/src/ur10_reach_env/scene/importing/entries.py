"""From solids to the entries of a cell's `bodies`: primitives only, few enough, and each with a name of its own."""

import re
from collections import Counter
from collections.abc import Collection, Iterator
from itertools import count
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from ur10_reach_env.robots.joints import Array
from ur10_reach_env.robots.model import Robot
from ur10_reach_env.robots.poses import to_numbers
from ur10_reach_env.scene.cell import MAX_COORDINATE, MAX_TOOL_LENGTH
from ur10_reach_env.scene.importing.solids import BASE, ROOM, TOOL, Found, Mesh, Primitive, Solid, box_around

TOLERANCE_M, TOOL_TOLERANCE_M = 0.02, 0.01
"""How far a mesh's primitives may stand off it."""
NEW_PIECES, NEW_TOOL_PIECES = 128, 12
"""The most that are spent to get there. Each costs time in training and in the guard."""
OF_TASKS = ("target", "ball")


def keep_within_reach(found: Found, robot: Robot, base_pose: Array) -> None:
    """Leaves out what the arm cannot come near with any tool, with a note. `base_pose` is a transform in the room."""
    reach, far = np.abs(robot.lengths).sum() + MAX_TOOL_LENGTH, []
    near: list[Solid] = []
    for solid in found.solids:
        base = np.linalg.solve(solid.pose, base_pose if solid.frame == ROOM else np.eye(4))[:3, 3]
        box = solid.points.min(axis=0), solid.points.max(axis=0)
        if solid.frame != TOOL and np.linalg.norm(np.clip(base, *box) - base) > reach:
            far.append(solid.name)
        elif isinstance(solid, Primitive) and solid.shape == "box" and solid.size.max() > MAX_COORDINATE:
            part = box_around("", np.clip([base - reach, base + reach], *box), 0)  # Of a ground without end.
            near.append(solid._replace(size=part.size, pose=solid.pose @ part.pose))
        else:
            near.append(solid)
    found.solids = near
    if far:
        found.notes.append(f"Left out what is far beyond the arm's reach, of: {', '.join(dict.fromkeys(far))}.")


def primitives(found: Found, most: int) -> list[Primitive]:
    """With each mesh enclosed, of which it adds a note."""
    if len(found.solids) > most:
        raise ValueError(f"there are {len(found.solids)} shapes near the arm, and the cell has room for {most}")
    done = [solid for solid in found.solids if isinstance(solid, Primitive)]
    waiting = [solid for solid in found.solids if isinstance(solid, Mesh)]
    for of_tool, tolerance, new in ((True, TOOL_TOLERANCE_M, NEW_TOOL_PIECES), (False, TOLERANCE_M, NEW_PIECES)):
        if meshes := [mesh for mesh in waiting if (mesh.frame == TOOL) == of_tool]:
            from ur10_reach_env.scene.importing.enclosing import enclose  # Its libraries take half a second.

            spare = min(new, most - len(done) - len(waiting))
            waiting = [mesh for mesh in waiting if (mesh.frame == TOOL) != of_tool]
            for mesh, (pieces, excess) in zip(meshes, enclose(meshes, tolerance, len(meshes) + spare), strict=True):
                done += pieces
                loosely = f", up to {100 * excess:.0f} cm off it" if excess > 1.5 * tolerance else ""
                found.notes.append(f"Enclosed '{mesh.name}' in {len(pieces)} shape{'s' * (len(pieces) > 1)}{loosely}.")
    return done


def entries(solids: list[Primitive], taken: Collection[str] = ()) -> Iterator[dict[str, Any]]:
    """Without what goes by default. No name is one of those `taken`."""
    stems = [re.sub(r"[^A-Za-z0-9_]+", "_", solid.name).strip("_")[-60:] or "body" for solid in solids]
    uses, used = Counter(stems), {*taken, *OF_TASKS}
    for stem, solid in zip(stems, solids, strict=True):
        names = (f"{stem}_{number}" if number else stem for number in count(uses[stem] > 1))
        used.add(name := next(name for name in names if name not in used))
        position, rpy = to_numbers(solid.pose).reshape(2, 3)
        entry = {"name": name, "shape": solid.shape, "size": rounded(solid.size.squeeze())}
        entry["position"] = rounded(position)
        if any(turn := rounded(rpy, 6)) and solid.shape != "sphere":
            entry["rpy"] = turn
        yield entry if solid.frame == BASE else entry | {"frame": solid.frame}


def rounded(numbers: ArrayLike, decimals: int = 4) -> Any:
    """As plain numbers, to a tenth of a millimetre, and with no -0."""
    return (np.round(np.asarray(numbers, dtype=float), decimals) + 0.0).tolist()
