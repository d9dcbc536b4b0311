"""Where a task's policy has learnt to go, for the guard of a real arm."""

from collections.abc import Iterator

import numpy as np

from ur10_reach_env.arms.base import ArmState
from ur10_reach_env.guard.region import Region
from ur10_reach_env.mdp import regions
from ur10_reach_env.mdp.sampler import with_rows
from ur10_reach_env.mdp.situation import Goal, Situation
from ur10_reach_env.mdp.task import Task
from ur10_reach_env.mdp.terms import is_ours
from ur10_reach_env.robots.motion import Reference

EPISODES, MOMENTS, MOST_CYCLES = 2048, 9, 500


def policy_region(task: Task) -> Region:
    rng, up = np.random.default_rng(0), task.scene.mounting.up
    if is_ours(type(task)) or "target" not in task.reset_options:
        targets, drawn = task.region.sample(rng, 2 * EPISODES), task.draw(rng, 64)
        all_round = not isinstance(task.region, regions.Box) and task.scene.mounting.upright
        return Region.around(targets, drawn.get("rotation"), all_round, up)
    # The goals of a user's task need not keep to its region, so this looks at them all through its episodes.
    goals = list(_goals(type(task)(task.settings, task.scene, EPISODES), rng))
    rotations = [goal.rotation for goal in goals if goal.rotation is not None]
    targets = np.concatenate([goal.position for goal in goals])
    return Region.around(targets, np.concatenate(rotations) if rotations else None, all_round=False, up=up)


def _goals(task: Task, rng: np.random.Generator) -> Iterator[Goal]:
    """For the memory's sake, the tool is on its goal in every cycle, until it has succeeded."""
    ids, joints, calm = np.arange(EPISODES), np.tile(task.start_pose, (EPISODES, 1)), np.zeros(EPISODES, dtype=bool)
    task.seed(rng)
    task.resample(ids, {})
    task.begin(ids, joints, rng)
    steps, period = task.settings.max_steps, task.plant.limits.period
    arm = ArmState(joints, joints * 0, Reference.at_rest(joints), calm, calm)
    before, done = Situation(task.plant, arm, task.goal(np.zeros(EPISODES)), task.memory), calm
    for time in np.linspace(0, steps * period, min(steps + 1, MOST_CYCLES) if task.memory else MOMENTS):
        goal = task.goal(np.full(EPISODES, time))
        yield goal
        if task.memory:
            now = Situation(task.plant, arm, goal, task.memory, before.frames)
            now.tool_position, now.angle = goal.position, np.zeros(EPISODES)
            task.update(before, now)
            task.memory = with_rows(task.memory, EPISODES, ids[done], before.rows(ids[done]).memory)
            before, done = (
                Situation(task.plant, arm, goal, task.memory, now.frames),
                done | (task.success(now) & task.stops_at_success()),
            )
