"""A checked motion to a pose."""

import math
from collections.abc import Callable

import numpy as np

from ur10_reach_env.guard.guard import SLIDING_CLEARANCE, Guard
from ur10_reach_env.guard.route import find_route
from ur10_reach_env.robots.joints import Array
from ur10_reach_env.robots.motion import Reference

BRAKING_SHARE = 0.9
ARRIVED_RAD = 1e-6


def move_to(
    guard: Guard, goal: Array, start: Reference, step: Callable[[Array], Reference], acceleration: float = math.inf
) -> None:
    """Calls `step` with the velocity for each cycle until the reference that it gives back rests at `goal`.

    An `acceleration` below the guard's, in rad/s², makes the motion gentler.
    """
    guard.check_pose(goal)
    cycles = iter(range(math.ceil(guard.settings.reset_timeout / guard.period)))

    def timed_step(velocity: Array) -> Reference:
        if next(cycles, None) is None:
            cause = guard.obstacle or "raise reset_timeout"
            raise TimeoutError(f"the reset took over {guard.settings.reset_timeout:g} s: {cause}")
        return step(velocity)

    now = start
    while now.velocity.any():
        now = timed_step(np.zeros(6))
    for corner in _route(guard, now.position, goal):
        while (velocity := _velocity(guard, now, corner, acceleration)).any() or now.velocity.any():
            now = timed_step(velocity)


def _route(guard: Guard, start: Array, goal: Array) -> list[Array]:
    """The ends of straight lines in joint space. A detour leaves room to spare, so that the guard does not bend it."""
    if not (cause := guard.in_the_way(start, goal)):
        return [goal]
    lower, upper = guard.lower, guard.upper
    if route := find_route(start, goal, lower, upper, lambda a, b: not guard.in_the_way(a, b, SLIDING_CLEARANCE)):
        return route
    raise OSError(f"found no free way to the pose {goal.round(3).tolist()}, as {cause}: move the arm by hand")


def _velocity(guard: Guard, now: Reference, goal: Array, acceleration: float) -> Array:
    offset = goal - now.position - now.velocity * (guard.period / 2)
    if (longest := np.abs(offset).max()) < ARRIVED_RAD:
        return np.zeros(6)
    braking = BRAKING_SHARE * min(guard.acceleration, acceleration)
    half = braking * guard.period / 2
    stoppable = math.sqrt(half * half + 2 * braking * longest) - half
    speed = min(stoppable, np.abs(now.velocity).max() + acceleration * guard.period)
    return offset / max(guard.period, longest / speed, (np.abs(offset) / guard.reset_speed).max())
