"""The terms that an observation is made of. Each gives (n, k) numbers of about ±1.

The arm sees its target from its own turning base, so what it learns in one direction holds in all. Errors and speeds
are seen in proportion to what is left to do, so the last millimetre looks like the last centimetre. Lengths are in
proportion to the robot's reach. Only `configuration_errors` solves inverse kinematics.
"""

from collections.abc import Sequence

import numpy as np

from ur10_reach_env.mdp.goal_configurations import ELBOW_UP, usual_wrist
from ur10_reach_env.mdp.situation import CLOSE_M, FELT_M, FINEST_M, FORESIGHT_S, METRES_PER_RADIAN, Situation
from ur10_reach_env.mdp.terms import Term, term
from ur10_reach_env.robots.geometry import TINY, cross, length, open_turn, polar, turned, wrapped
from ur10_reach_env.robots.inverse import nominal_solutions
from ur10_reach_env.robots.joints import Array
from ur10_reach_env.scene.scene import Scene
from ur10_reach_env.scene.solids import Gaps

BOUND = 5.0
LEAD_S = 0.05
"""The command delay that is observed as 1 at the allowed speed."""
SPHERE_FELT_M = 0.3
# From the joints to the pitch of upper arm, forearm and wrist, and to the angles of wrist 1 and wrist 2.
_LINK_ANGLES = np.array(
    [[0, 0, 0, 0, 0], [1.0, 1, 1, 0, 0], [0, 1, 1, 0, 0], [0, 0, 1, 1, 0], [0, 0, 0, 0, 1], [0] * 5]
)


@term("reach")
def places(now: Situation) -> Array:
    """The tip's distance from the base's axis, and the target's with its height."""
    radius, _, wanted, _ = now.polar
    return np.concatenate([radius, wanted, now.sought[:, 2:]], axis=1) * (2 / now.plant.size) - 1.3


@term("rad")
def bearings(now: Situation) -> Array:
    """The turn of the base that is left, and the sine and cosine of the target's bearing from the arm's plane."""
    bearing = now.polar[3] - now.arm.position[:, :1]
    return np.concatenate([now.base_turn / 2, np.sin(bearing), np.cos(bearing)], axis=1)


@term("share of what is left")
def position_error(now: Situation) -> Array:
    """The error along its arc as the turning base sees it, and the Jacobian's transpose times that."""
    share = now.arc_error / (now.scale + TINY)
    projected = np.vecdot(now.jacobian[: now.plant.joints], share).T * (2 / now.plant.size)
    return np.concatenate([turned(share, -now.arm.position[:, :1]), projected], axis=1)


@term("reach, and its logarithm")
def remaining(now: Situation) -> Array:
    """How much is left to do."""
    left = now.scale / now.plant.size
    return np.concatenate([left / 2, np.log(left + FINEST_M) / 2 + 1], axis=1)


@term("share of what is left")
def orientation_error(now: Situation) -> Array:
    """The Jacobian's transpose times the swing of the tool's z axis, that swing as the base sees it, and the twist."""
    weight = 2 * METRES_PER_RADIAN * now.plant.size / (now.scale + TINY)
    swing = now.swing * weight
    projected = np.vecdot(now.axes[:5], swing).T
    return np.concatenate([projected, turned(swing, -now.arm.position[:, :1]), now.twist * weight], axis=1)


@term("unit vectors, rad")
def orientations(now: Situation) -> Array:
    """The goal's z axis as seen from a base that faces it, the tool's from its own base, wrist 2's, and the twist."""
    assert now.goal.rotation is not None
    wanted = turned(now.goal.rotation[:, :, 2], -now.polar[3])
    own, wrist = turned(now.axes[5], -now.arm.position[:, :1]), turned(now.axes[4], -now.polar[3])
    return np.concatenate([wanted, own, wrist, now.twist / 2], axis=1)


@term("share of what is left")
def wrist_error(now: Situation) -> Array:
    """The wrist's own: outward, along the arc and upward; and its share along the Jacobian of joints 2 to 4."""
    own, wanted = now.wrists
    (radius, bearing), (far_radius, far_bearing) = polar(own), polar(wanted)
    arc = np.sqrt(radius * far_radius) * (now.base_turn + wrapped(far_bearing - bearing - now.base_turn))
    share = np.concatenate([far_radius - radius, arc, wanted[:, 2:] - own[:, 2:]], axis=1) * (1.5 / (now.scale + TINY))
    jacobian = cross(now.axes[1:4], own - now.frames[1:4, :, :3, 3])
    return np.concatenate([share, (np.vecdot(jacobian, turned(share, bearing)) / (length(jacobian) + TINY)).T], axis=1)


@term("rad")
def configuration_errors(now: Situation) -> Array:
    """For each of the goal's four configurations with the elbow up, free or not: five joints' errors, and the bend."""
    assert now.goal.rotation is not None
    plant, own = now.plant, now.arm.position[:, None]
    flange = now.sought - np.vecdot(now.goal.rotation, plant.tip)
    poses = np.concatenate([now.goal.rotation, flange[..., None]], axis=2)
    goals, found = nominal_solutions(plant.scene.robot.lengths, poses, ELBOW_UP)
    error, usual = goals - own, usual_wrist(plant.scene)[0]
    base = open_turn(error[..., 0], own[..., 0], plant.limits.lower[0], plant.limits.upper[0])
    wrist_1 = usual + wrapped(goals[..., 3] - usual) - own[..., 3]
    columns = [base, wrapped(error[..., 1]), error[..., 2], wrist_1, error[..., 4], np.abs(goals[..., 2]) + 0.5]
    return np.concatenate([each * found for each in columns], axis=1) / 1.5


@term("share of what is left")
def target_motion(now: Situation, *, close: float = CLOSE_M) -> Array:
    """The target's velocity, and the Jacobian's transpose times it, times what the tip lacks of it, and the gap."""
    velocity = now.arc_error * 0 if now.goal.velocity is None else now.goal.velocity
    weight, jacobian = now.plant.look_ahead / (now.scale + FINEST_M), now.jacobian[:5] * (2 / now.plant.size)
    own, lacking = velocity * weight, (velocity - now.tool_velocity) * weight
    gap = now.arc_error * (length(own) / (now.remaining + close))[:, None]
    projected = [np.vecdot(jacobian, each).T for each in (own, lacking, gap)]
    return np.concatenate([turned(own, -now.arm.position[:, :1]), *projected], axis=1)


@term("sines and cosines, rad")
def posture(now: Situation) -> Array:
    """The angles of the links, the same however a joint is wound, and the elbow's."""
    angles = now.arm.position @ _LINK_ANGLES
    return np.concatenate([np.sin(angles), np.cos(angles), now.arm.position[:, 2:3] / 2], axis=1)


@term("logarithm of reach")
def heights(now: Situation) -> Array:
    """Of the elbow, both wrist joints and the tip, above the floor."""
    scene = now.plant.scene
    joints, tip = scene.mounting.height(now.frames[2:5, :, :3, 3]), scene.mounting.height(now.tool_position)
    above = np.concatenate([joints.T, tip[:, None]], axis=1) + scene.mounting_height
    return np.log(np.maximum(above / now.plant.size, 0.02)) + 1


@term("logarithm of reach")
def folding(now: Situation) -> Array:
    """How far wrist 2, the flange and the tip are from the arm's own shoulder, upper arm and forearm."""
    ends, radii = now.plant.tubes
    placed = now.frames[:3, :, :3] @ ends
    start, along = placed[..., 0], placed[..., 1] - placed[..., 0]
    offset = np.stack([now.frames[4, :, :3, 3], now.tool_pose[:, :3, 3], now.tool_position])[:, None] - start
    share = np.minimum(np.maximum(np.vecdot(offset, along) / (np.vecdot(along, along) + TINY), 0), 1)
    gaps = length(offset - share[..., None] * along) - radii
    return np.log(np.maximum(gaps.reshape(9, -1).T / now.plant.size, 0.02)) + 1.5


@term("share")
def joint_room(now: Situation) -> Array:
    """0 for a joint in the middle half of its range, 1 at the upper end and -1 at the lower. Wrist 3 is left out."""
    lower, upper = now.plant.limits.lower, now.plant.limits.upper
    place = ((now.arm.position - (lower + upper) / 2) * (4 / (upper - lower)))[:, :5]
    return place - np.minimum(np.maximum(place, -1), 1)


@term("share of the allowed speed")
def command(now: Situation, *, lead_s: float = LEAD_S) -> Array:
    """The commanded joint speeds, and how far the command leads the measured joints."""
    (position, velocity), driven = now.arm.reference, slice(now.plant.joints)
    lead = (position - now.arm.position)[:, driven] / (now.speed_unit * lead_s)
    return np.concatenate([velocity[:, driven] / now.speed_unit, lead], axis=1)


@term("reach")
def whereabouts(now: Situation) -> Array:
    """The tip and the target in the cell, and the sine and cosine of the base's angle."""
    base, points = now.arm.position[:, :1], np.concatenate([now.tool_position[:, :2], now.sought[:, :2]], axis=1)
    return np.concatenate([points * (2 / now.plant.size), np.sin(base), np.cos(base)], axis=1)


@term("share of `felt`")
def boxes(now: Situation, *, felt: float = FELT_M) -> Array:
    """How near each link is to a fixed obstacle, and the Jacobian's transpose times their repulsion."""
    return repelled(now, now.gaps_within(felt * now.plant.size), felt * now.plant.size)


@term("share of `felt`")
def boxes_close(now: Situation, *, felt: float = 0.07, spare: float = 0.02) -> Array:
    """The same for the last centimetres. The collision spheres stand out, so a gap counts as `spare` more."""
    gaps = now.gaps_within(felt - spare)
    return repelled(now, gaps._replace(size=gaps.size + spare), felt)


@term("share of `felt`, reach")
def wrist_room(now: Situation, *, felt: float = 0.2) -> Array:
    """How near a box is to 18 points around and behind the wrist's place at the target; that place, and its lean."""
    assert now.goal.rotation is not None
    size, (*_, aside, ahead, _) = now.plant.size, now.plant.scene.robot.lengths
    wrist, pointing, up = now.wrists[1], now.goal.rotation[:, :, 2], np.array([0, 0, size])
    (radius, bearing), points = polar(wrist), []
    for offset in (-aside, aside):  # The arm may come from either side of the wrist, and from before or behind it.
        heading = bearing + offset / np.maximum(radius, aside)
        sine, cosine, zero = np.sin(heading), np.cos(heading), heading * 0
        out, side = np.concatenate([cosine, sine, zero], axis=1), np.concatenate([-sine, cosine, zero], axis=1)
        front = cross(side, pointing)
        front = front * (ahead / (length(front) + TINY))[:, None]
        for near in (wrist - front, wrist + front):
            beside = near + side * (0.8 * offset)
            points += [*(beside + share * (0.85 * up - beside) for share in (0, 0.2, 0.4)), near]
        points.append((out * radius + up) / 2 - side * offset)
    probes = np.stack(points).transpose(2, 0, 1).astype(np.float32)
    gaps = now.plant.obstacles.near(probes, felt * size).size.min(axis=0)
    place = np.concatenate([radius, wrist[:, 2:]], axis=1) * (4 / size) - 2
    return np.concatenate([3 * np.maximum(1 - gaps.T / (felt * size), 0), place, 2 * pointing[:, :2]], axis=1)


@term("share of `felt`")
def spheres(now: Situation, *, felt: float = SPHERE_FELT_M) -> Array:
    """As `boxes`, for the moving spheres."""
    return repelled(now, now.sphere_gaps, felt)


@term("share of `felt`")
def sphere_paths(now: Situation, *, felt: float = SPHERE_FELT_M) -> Array:
    """The same for the paths that they are about to take. What comes later counts less."""
    gaps, seconds = now.passing
    return repelled(now, gaps._replace(size=gaps.size + seconds * (felt / 2 / FORESIGHT_S)), felt)


@term("share of `felt`")
def spheres_close(now: Situation, *, felt: float = 0.1) -> Array:
    """As `spheres`, for the last centimetres."""
    return repelled(now, now.sphere_gaps, felt)


def repelled(now: Situation, gaps: Gaps, felt: float) -> Array:
    """Each link's nearness to obstacles that are `felt` from that far, and the torques of their repulsion."""
    nearness = np.maximum(1 - gaps.size / felt, 0)
    forces = (gaps.direction * (nearness * nearness)).sum(axis=1)
    return np.concatenate(
        [-2 * now.plant.collision_spheres.least(-nearness.max(axis=0)), joint_torques(now, forces)], axis=1
    )


def joint_torques(now: Situation, forces: Array) -> Array:
    """The Jacobian's transpose times (3, b, n) forces on the collision spheres, softly bounded, for five joints."""
    (x, y, z), (fx, fy, fz) = now.collision_centres, forces
    carried = (np.arange(5)[:, None] <= now.plant.collision_spheres.part).astype(np.float32)
    moments = np.stack([y * fz - z * fy, z * fx - x * fz, x * fy - y * fx])
    force, moment = (carried @ forces).transpose(1, 2, 0), (carried @ moments).transpose(1, 2, 0)
    torque = np.vecdot(now.axes[:5], moment - cross(now.frames[:5, :, :3, 3], force))
    return np.arcsinh(torque.T * (2 / now.plant.size))


POSITION = (places, bearings, position_error, remaining, posture, heights, folding, joint_room, command)
"""What an arm needs to bring its tip to a point."""
ORIENTATION = (orientation_error, orientations, wrist_error)
CELL = (whereabouts, boxes, boxes_close)
"""Every task's policy sees these too, where the scene has boxes."""
SPHERES = (spheres, sphere_paths, spheres_close)
"""Their size is the same for any number of spheres."""
ALL = (*POSITION, *ORIENTATION, target_motion, *CELL, wrist_room, configuration_errors, *SPHERES)


def for_scene(terms: Sequence[Term], scene: Scene) -> tuple[Term, ...]:
    """What a policy with these terms lacks among obstacles, and on a tilted base, where its wrist is often singular."""
    wanted = [*CELL] if scene.obstacles else []
    if orientation_error in terms:
        wanted += [wrist_room] if scene.obstacles else []
        wanted += [] if scene.mounting.upright else [configuration_errors]
    return tuple(each for each in wanted if each not in terms)
