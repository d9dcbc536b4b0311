"""Pass three waypoints in order, the last of which is the target. Train it with: ur10-rl train examples/waypoints.py"""

import numpy as np

from ur10_reach_env import Goal, Task, regions, rewards

ROUTE = np.array([(0, -0.3, 0.25), (0.15, 0.2, 0.15), (0, 0, 0)])  # From the target, in m.
TOO_LOW = 0.1  # For the tip, in m above the base.


def passing(step):
    return step.after.memory["passed"] - step.before.memory["passed"]


class Waypoints(Task):
    defaults = {"threshold": 0.02}
    training = {"steps": 200_000}
    initial_memory = {"passed": 0}
    reward_terms = Task.reward_terms | {passing: 1, rewards.unrest: -0.03}
    metrics_over_episode = {"lowest": "min"}

    def own_region(self):
        return regions.Box((0.5, -0.4, 0.2), (0.85, 0.4, 0.6))

    def goal(self, time):
        return Goal(self.drawn["target"] + ROUTE[np.minimum(self.memory["passed"], len(ROUTE) - 1)])

    def remember(self, before, now):
        return {"passed": now.memory["passed"] + (now.distance <= self.settings.threshold)}

    def success(self, now):
        return now.memory["passed"] >= len(ROUTE)

    def failure(self, now):
        return now.tool_position[:, 2] < TOO_LOW

    def metrics(self, now):
        return {"passed": np.minimum(now.memory["passed"], len(ROUTE)), "lowest": now.tool_position[:, 2]}

    def rule(self):
        return f"passing {len(ROUTE)} waypoints in order, within {self.settings.threshold:g} m"
