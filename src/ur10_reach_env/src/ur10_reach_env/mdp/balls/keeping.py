"""What becomes of the physical ball."""

import numpy as np

from ball_trajectory.ballistics import GRAVITY
from rl_base.tables import TextEnum
from ur10_reach_env.mdp.balls.meeting import BALL_RADIUS_M
from ur10_reach_env.mdp.sampler import Rows, with_rows
from ur10_reach_env.mdp.situation import Flags, Situation
from ur10_reach_env.robots.geometry import TINY, length
from ur10_reach_env.robots.joints import Array
from ur10_reach_env.robots.motion import Reference, interpolate
from ur10_reach_env.scene.cup import Cup, seen_from
from ur10_reach_env.scene.distances import CollisionSpheres

KEEP_S = 1.5
RESTING_RAD_S = 0.02
BOUNCE_S = 0.4
"""A ball that leaves the cup later than this after the first contact is spilt."""
INSTANTS = 65
LAST_LINK_IN_THE_WAY = 4
NO_FATE = -1
_NOWHERE = np.full(3, np.inf)
_CONTACT = {"contact_time": np.inf, "contact_position": _NOWHERE, "contact_velocity": _NOWHERE, "impact_speed": np.inf}
MEMORY = {"outcome": NO_FATE, "struck": False, "last_inside": np.inf, **_CONTACT}
"""What has not happened is infinite: Gymnasium's checker takes two NaN for a difference."""


class Fate(TextEnum):
    KEPT = 0
    NOT_REACHED = 1
    RIM = 2
    BOUNCED_OUT = 3
    SPILT = 4
    HIT_THE_ARM = 5
    NOT_AT_REST = 6
    COLLISION = 7
    UNSEEN = 8
    """A tracker lost the ball before its fate was clear."""


def how_lost(stayed: Array) -> np.ndarray:
    """For balls that were last in the cup so many seconds after the first contact, which is infinite for never."""
    return np.select([np.isinf(stayed), stayed < BOUNCE_S], [Fate.RIM, Fate.BOUNCED_OUT], Fate.SPILT)


def struck(before: Situation, now: Situation, flying: Flags) -> Flags:
    """Which balls have flown into the arm so far. Those that are `flying` are still on their free flight."""
    assert before.goal.flight is not None and now.goal.flight is not None
    found, balls = now.memory["struck"].copy(), np.array([before.goal.flight[:, 0], now.goal.flight[:, 0]])
    if len(ids := np.flatnonzero(flying & (length(balls[1]) < now.plant.range))):
        frames = np.array([before.frames[:, ids], now.frames[:, ids]])
        found[ids] |= strikes(now.plant.collision_spheres, frames, balls[:, ids])
    return found


def keeping(before: Situation, now: Situation, cup: Cup, struck: Flags, over: Flags) -> Rows:
    """What this cycle changes in the `MEMORY`. For the balls that are `over`, the free flight has ended."""
    arm, ball, time, memory = now.arm, now.arm.ball, now.goal.extra["time"], now.memory
    assert ball
    if not np.count_nonzero(ball.touched | arm.collision | over):
        return {}
    if len(ids := np.flatnonzero(ball.touched & np.isinf(memory["contact_time"]))):
        memory = with_rows(memory, len(time), ids, _contact(before.rows(ids), now.rows(ids), cup))
    inside, touched = cup.holds(seen_from(now.tool_pose, ball.position)), ball.touched
    last_inside = np.where(inside & touched, time, memory["last_inside"])
    fallen = ball.position[:, 2] < BALL_RADIUS_M - now.plant.scene.mounting_height
    due = time >= memory["contact_time"] + KEEP_S
    rules = (
        (memory["outcome"] != NO_FATE, memory["outcome"]),
        (arm.collision, Fate.COLLISION),
        (struck & over, Fate.HIT_THE_ARM),
        (~touched & over, Fate.NOT_REACHED),
        (touched & ~inside & (due | fallen), how_lost(last_inside - np.where(touched, memory["contact_time"], 0))),
        (due & (np.abs(arm.velocity).max(axis=1) > RESTING_RAD_S), Fate.NOT_AT_REST),
        (due, Fate.KEPT),
    )
    outcome = np.select([holds for holds, _ in rules], [fate for _, fate in rules], NO_FATE)
    return {name: memory[name] for name in _CONTACT} | {"outcome": outcome, "last_inside": last_inside}


def _contact(before: Situation, now: Situation, cup: Cup) -> Rows:
    """Of the instant in the cycle at which the free flight met the cup."""
    assert before.goal.flight is not None
    period, (start, start_velocity) = now.plant.limits.period, before.goal.flight.swapaxes(0, 1)
    elapsed = np.linspace(0, period, INSTANTS)[:, None, None]
    joints = interpolate(Reference(*before.arm[:2]), Reference(*now.arm[:2]), period, elapsed).position
    poses = now.plant.kinematics.tool_pose(joints.reshape(-1, 6)).reshape(INSTANTS, -1, 4, 4)
    velocity = start_velocity + elapsed * GRAVITY
    position = start + elapsed * (start_velocity + velocity) / 2
    place = seen_from(poses, position)
    first = np.maximum(cup.distance(place[1:]), BALL_RADIUS_M).argmin(axis=0), np.arange(len(start))
    return {
        "contact_time": before.goal.extra["time"] + elapsed.ravel()[first[0]],
        "contact_position": position[first],
        "contact_velocity": velocity[first],
        "impact_speed": length(np.diff(place, axis=0)[first]) * (INSTANTS - 1) / period,
    }


def strikes(own: CollisionSpheres, frames: Array, ball: Array) -> Flags:
    """Whether n balls pass through their arms' collision spheres, from one moment's (6, n, 4, 4) frames and (n, 3)
    places to the next one's. Each argument holds both moments."""
    before, after = (place.T[:, None] - own.centres(links) for links, place in zip(frames, ball, strict=True))
    path = after - before
    nearest = before + path * np.clip(-(before * path).sum(axis=0) / ((path * path).sum(axis=0) + TINY), 0, 1)
    hits = (nearest * nearest).sum(axis=0) < (own.radius + BALL_RADIUS_M) ** 2
    return hits[own.part <= LAST_LINK_IN_THE_WAY].any(axis=0)
