"""The terms that a reward is made of. Each takes a `Step` and gives a number for each arm.

A task lists them with their weights. A cost is positive, and gets a negative weight.
"""

import numpy as np

from ur10_reach_env.mdp.goal_configurations import are_valid, potential
from ur10_reach_env.mdp.settings import COLLISION_COST as COLLISION_COST
from ur10_reach_env.mdp.situation import CLOSE_M, FINEST_GAIN_M, METRES_PER_RADIAN, Situation, Step
from ur10_reach_env.mdp.terms import RewardTerms
from ur10_reach_env.robots.joints import Array

GAIN_PER_METRE = 2
CROWDING_COST_PER_METRE_SECOND = 50


def gain(before: Array, after: Array, *, per_metre: float = GAIN_PER_METRE, finest: float = FINEST_GAIN_M) -> Array:
    """Pays for the metres by which a length shrank, and for the share of it, which still slopes at a millimetre."""
    return per_metre * (before - after) + np.log((before + finest) / (after + finest))


def nearing(step: Step) -> Array:
    """The `gain` in what is left to do, along the arcs that the joints' ranges leave open."""
    size = step.after.plant.size
    return gain(step.before.remaining / size, step.after.remaining / size)


def straight_nearing(step: Step) -> Array:
    """The `gain` in the straight distance, and in the angle where that matters."""
    size = step.after.plant.size
    return gain(*(now.distance / size + METRES_PER_RADIAN * now.angle for now in (step.before, step.after)))


def nearing_configuration(step: Step) -> Array:
    """As `nearing`, but toward the best collision-free goal configuration of a pose that stands."""
    if step.after.goal.configurations is None:
        return nearing(step)
    return np.where(are_valid(step.after), potential(step.after) - potential(step.before), nearing(step))


def haste(step: Step) -> Array:
    """The metres that were gained, for a UR10."""
    return (step.before.remaining - step.after.remaining) / step.after.plant.size


def following(step: Step, *, close: float = CLOSE_M) -> Array:
    """For being on a target that moves, and half as much at `close` m from it.

    It counts the time in which the base could turn by 1 rad, so it weighs the same against `nearing` at any speed.
    """
    now, limits = step.after, step.after.plant.limits
    if now.goal.velocity is None:
        return np.zeros(len(step.success))
    return limits.speed[0] * limits.period * close / (close + now.remaining) * now.goal.velocity.any(axis=1)


def collision(step: Step) -> Array:
    """The setting `collision_cost`, where the arm has collided."""
    return np.where(step.after.collision, step.after.plant.settings.collision_cost, 0.0)


def failure(step: Step) -> Array:
    """The same where the task's `failure` holds. If that were free, it would be a way out of every other cost."""
    return np.where(step.after.failed, step.after.plant.settings.collision_cost, 0.0)


def unrest(step: Step, *, most: float = 2) -> Array:
    """The squared changes of the joints' speeds, each as a share of what is allowed, of at `most` that."""
    before, driven = step.before, slice(step.after.plant.joints)
    change = (step.after.arm.reference.velocity - before.arm.reference.velocity)[:, driven]
    share = np.minimum(np.abs(change) / before.speed_unit, most)
    return np.vecdot(share, share)


def effort(step: Step) -> Array:
    """The squared action. With joints to spare, an arm that pays nothing for it keeps its wrist turning."""
    return np.vecdot(step.action, step.action)


def elbow_lift(step: Step) -> Array:
    """The metres by which a hanging elbow rose. Bent downward, the arm cannot get to low targets."""
    return step.before.elbow_drop - step.after.elbow_drop


def crowding(step: Step, *, margin: float = 0.02, fades: float = 0.2) -> Array:
    """For being within `margin` m of a fixed obstacle. It `fades` toward the target, which may itself lie near one."""
    now = step.after
    if not now.plant.scene.obstacles:
        return np.zeros(len(step.success))
    return _intrusion(now, margin - now.gaps_within(margin).size.min(axis=(0, 1)), fades)


def floor_crowding(step: Step, *, margin: float = 0.03, fades: float = 0.2) -> Array:
    """The same for the floor, and the arm from its elbow on."""
    now, own, scene = step.after, step.after.plant.collision_spheres, step.after.plant.scene
    lowest = (scene.mounting.height(now.collision_centres.T).T - own.radius)[own.part > 1].min(axis=0)
    return _intrusion(now, margin - (lowest + scene.mounting_height), fades)


def _intrusion(now: Situation, depth: Array, fades: float) -> Array:
    fade = np.minimum(now.remaining / (fades * now.plant.size), 1)
    return CROWDING_COST_PER_METRE_SECOND * now.plant.limits.period * np.maximum(depth, 0) * fade


def sphere_crowding(step: Step, *, margin: float = 0.1, inner_margin: float = 0.04, steeper: float = 10) -> Array:
    """The metre-seconds within `margin` of a moving sphere, and `steeper` times those within the `inner_margin`."""
    gap = step.after.sphere_clearance
    return step.after.plant.limits.period * (np.maximum(margin - gap, 0) + steeper * np.maximum(inner_margin - gap, 0))


def total(terms: RewardTerms, step: Step) -> Array:
    return np.sum([weight * term(step) for term, weight in terms.items()], axis=0)


PROGRESS: RewardTerms = {straight_nearing: 1, collision: -1, failure: -1}
APPROACH: RewardTerms = {nearing: 1, following: 4, unrest: -0.003, crowding: -1, collision: -1, failure: -1}


def progress(step: Step) -> Array:
    """The sum of `straight_nearing`, less the cost of a collision or a failure."""
    return total(PROGRESS, step)


def approach(step: Step) -> Array:
    """The sum of `Task.reward_terms`, for a reward that is written as one function."""
    return total(APPROACH, step)
