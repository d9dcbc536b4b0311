"""How the tool and the goal's body stand to each other, and to the goal."""

import numpy as np

from ur10_reach_env.mdp.situation import Flags, Situation
from ur10_reach_env.robots.geometry import length, wrapped
from ur10_reach_env.robots.joints import Array

STILL_M_S, STILL_RAD_S = 0.01, 0.1
PLACED_M = 0.004
UPRIGHT_COSINE = 0.95
FUNNEL_M = 0.015
"""From this far beside its place, what is lowered onto something should still be above that."""
OVER_M = 0.015
GRASPABLE_M = 0.015
METRES_PER_RADIAN = 0.04


def yaw_of(rotation: Array) -> Array:
    """Of (n, 3, 3) rotations' x axes, (n,). Where that stands upright, as on a cube that has tumbled, of the y axis."""
    axis = np.where(np.abs(rotation[:, 2:, 0]) < UPRIGHT_COSINE, rotation[..., 0], rotation[..., 1])
    return np.arctan2(axis[:, 1], axis[:, 0])


def up_to_symmetry(now: Situation, angle: Array) -> Array:
    """The least turn about the vertical that does as much for the goal's body."""
    symmetry = now.plant.scene.objects_by_name[now.goal.body or ""].symmetry
    return wrapped(symmetry * angle) / symmetry if symmetry else angle * 0


def yaw_error(now: Situation) -> Array:
    """From the body's yaw to the goal's, (n,). It is 0 where the goal has none."""
    if "yaw" not in now.goal.extra:
        return np.zeros(len(now.target))
    return up_to_symmetry(now, now.goal.extra["yaw"] - yaw_of(now.body.rotation))


def grasp_yaw(now: Situation) -> Array:
    """From the fingers' yaw to that of the body's nearest faces, (n,)."""
    return up_to_symmetry(now, yaw_of(now.body.rotation) - now.tool_yaw[:, 0])


def rod_gap(now: Situation) -> Array:
    """From the tool's rod to the body, as seen from above, (n,)."""
    scene, body = now.plant.scene, now.body
    local = (now.tool_position - body.position)[:, None] @ body.rotation / body.scale[:, None, None]
    local[..., 2] = 0
    return scene.object_solids[now.goal.body or ""].gaps(local.T).size.min(axis=(0, 1)) * body.scale - scene.tool_radius


def is_still(now: Situation) -> Flags:
    return (length(now.body.velocity) < STILL_M_S) & (length(now.body.spin) < STILL_RAD_S)


def has_toppled(now: Situation) -> Flags:
    return now.body.rotation[:, 2, 2] < UPRIGHT_COSINE


def is_level(now: Situation) -> Flags:
    """Whether the body lies on one of its faces."""
    return np.abs(now.body.rotation[:, 2]).max(axis=1) >= UPRIGHT_COSINE


def is_placed(now: Situation) -> Flags:
    """Whether the body is where it is to be put down. It never is, unless the goal lies `on` another."""
    return (now.distance <= PLACED_M) & (now.goal.on is not None)


def grasp_error(now: Situation) -> Array:
    """What the tool lacks of a grasp, as one length that leads it down from above. It is 0 once that is done."""
    offset = now.body.position - now.tool_position
    aside = length(offset[:, :2]) + METRES_PER_RADIAN * np.abs(grasp_yaw(now))
    error = _funnelled(aside, offset[:, 2], now.body_size[:, 2] / 2 + OVER_M)
    return np.where(now.holds | is_placed(now), 0, error)


def finger_clearance(now: Situation) -> tuple[Array, Array]:
    """How far the nearer open finger would pass beside the body, and how far its end is above the body's top."""
    if not now.plant.scene.gripper:
        raise ValueError("the room of the fingers needs a gripper")
    offset = now.tool_position - now.body.position
    beside = (now.plant.scene.gripper.stroke - now.body_width) / 2 - np.abs(np.vecdot(offset, now.tool_pose[:, :3, 0]))
    return beside, offset[:, 2] - now.body_size[:, 2] / 2


def is_between_fingers(now: Situation) -> Flags:
    """Whether closing would grasp the body, or does."""
    return (grasp_error(now) < GRASPABLE_M) & ~is_placed(now)


def body_error(now: Situation) -> Array:
    """What the body lacks of its goal, as one length. What a gripper carries, it leads down from above."""
    if not now.plant.scene.gripper:
        return now.distance + 1.5 * METRES_PER_RADIAN * np.abs(yaw_error(now))
    return _funnelled(length(now.error[:, :2]), now.error[:, 2], OVER_M)


def _funnelled(aside: Array, up: Array, clearance: Array | float) -> Array:
    """The length of a way that first rises to the clearance if it is aside, then goes across, and then down."""
    rise = np.maximum(clearance * np.clip(aside / FUNNEL_M - 0.5, 0, 1) + np.minimum(up, 0), 0)
    return aside + np.abs(up) + 2 * rise
