"""Where a task's policy has learnt to go, for the guard of a real arm."""

from collections.abc import Iterator

import numpy as np

from ur10_reach_env.envs.checks import first_moment
from ur10_reach_env.envs.ideal import on_the_goal
from ur10_reach_env.guard.region import Region
from ur10_reach_env.mdp import regions
from ur10_reach_env.mdp.situation import Goal
from ur10_reach_env.mdp.task import Task
from ur10_reach_env.mdp.terms import is_ours

EPISODES = 2048


def policy_region(task: Task) -> Region:
    rng, up = np.random.default_rng(0), task.scene.mounting.up
    if is_ours(type(task)) or "target" not in task.reset_options:
        targets, drawn = task.region.sample(rng, 2 * EPISODES), task.draw(rng, 64)
        all_round = not isinstance(task.region, regions.Box) and task.scene.mounting.upright
        return Region.around(targets, drawn.get("rotation"), all_round, up)
    # The goals of a user's task need not keep to its region, so this looks at them all through its episodes.
    goals = list(_goals(type(task)(task.settings, task.scene, EPISODES)))
    rotations = [goal.rotation for goal in goals if goal.rotation is not None]
    targets = np.concatenate([goal.position for goal in goals])
    return Region.around(targets, np.concatenate(rotations) if rotations else None, all_round=False, up=up)


def _goals(task: Task) -> Iterator[Goal]:
    """Each arm's until it has succeeded, if that ends its episode."""
    over = np.zeros(task.count, dtype=bool)
    for now in on_the_goal(task, first_moment(task).arm):
        yield now.rows(np.flatnonzero(~over)).goal
        over |= task.success(now) & task.stops_at_success() & bool(task.memory)
