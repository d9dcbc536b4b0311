"""Where a task's policy has learnt to go, for the guard of a real arm."""

import numpy as np

from ur10_reach_env.guard.region import Region
from ur10_reach_env.mdp import regions
from ur10_reach_env.mdp.task import Task
from ur10_reach_env.tasks.registry import is_ours

EPISODES, MOMENTS = 2048, 9


def policy_region(task: Task) -> Region:
    rng, up = np.random.default_rng(0), task.scene.mounting.up
    if is_ours(type(task)) or "target" not in task.reset_options:
        targets, drawn = task.region.sample(rng, 2 * EPISODES), task.draw(rng, 64)
        all_round = not isinstance(task.region, regions.Box) and task.scene.mounting.upright
        return Region.around(targets, drawn.get("rotation"), all_round, up)
    # The goals of a user's task need not keep to its region, so this looks at them all through its episodes.
    many, ids = type(task)(task.settings, task.scene, EPISODES), np.arange(EPISODES)
    many.seed(rng)
    many.resample(ids, {})
    many.begin(ids, np.tile(task.start_pose, (EPISODES, 1)), rng)
    duration = task.settings.max_steps * task.plant.limits.period
    goals = [many.goal(np.full(EPISODES, time)) for time in np.linspace(0, duration, MOMENTS)]
    rotations = [goal.rotation for goal in goals if goal.rotation is not None]
    targets = np.concatenate([goal.position for goal in goals])
    return Region.around(targets, np.concatenate(rotations) if rotations else None, all_round=False, up=up)
