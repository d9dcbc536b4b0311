"""Hover, tool down, over a part on a conveyor belt. Train it with: ur10-rl train examples/own_task.py"""

import numpy as np

from ur10_reach_env import Body, Goal, Task, observations, regions, term

BELT = Body("belt", "box", (0.3, 1.4, 0.1), position=(0.6, 0, 0.05))
PART = Body("part", "box", (0.08, 0.08, 0.06), kind="moving", colour=(0.2, 0.5, 0.9, 1))
PART_HEIGHT, HOVER_HEIGHT = 0.13, 0.3  # Of the part's middle and of the tip, in m.
DOWN = np.diag([1.0, -1, -1])


@term("m")
def gap(now):
    """How far the tip is above the part."""
    return now.tool_position[:, 2:] - PART_HEIGHT


def shaking(step):
    return np.square(step.after.arm.reference.velocity - step.before.arm.reference.velocity).sum(axis=1)


class Hover(Task):
    defaults = {"threshold": 0.01, "hold": True}
    training = {"steps": 300_000}
    episode_s = 4
    bodies = (BELT, PART)
    start = (1.2, -1.7, 1.5, -1.0, -1.57, 0)
    observation = (*observations.POSITION, *observations.ORIENTATION, observations.target_motion, gap)
    reward_terms = Task.reward_terms | {shaking: -0.03}

    def own_region(self):
        return regions.Box((0.5, -0.5, HOVER_HEIGHT), (0.7, -0.2, HOVER_HEIGHT))

    def draw(self, rng, count):
        """Where each episode's target starts, and the belt's velocity."""
        target = super().draw(rng, count)["target"]
        return {"target": target, "velocity": rng.uniform(0.05, 0.15, (len(target), 1)) * (0, 1, 0)}

    def goal(self, time):
        velocity = self.drawn["velocity"]
        target = self.drawn["target"] + velocity * time[:, None]
        part = target - (0, 0, HOVER_HEIGHT - PART_HEIGHT)
        return Goal(target, np.tile(DOWN, (self.count, 1, 1)), velocity, bodies={"part": part})

    def success(self, now):
        return (now.distance <= self.settings.threshold) & (now.angle <= np.radians(3))

    def metrics(self, now):
        return {"tilt_degrees": np.degrees(now.angle)}

    def rule(self):
        return f"{super().rule()} and 3° of straight down"
