"""`pose` among moving spheres: leave the target to dodge them with the whole arm, and come back."""

from collections.abc import Mapping

import numpy as np
from numpy.typing import NDArray
from pydantic import Field

from ur10_reach_env.mdp import observations
from ur10_reach_env.mdp.crossings import DICE, CrossingSettings, crossing
from ur10_reach_env.mdp.sampler import Rows
from ur10_reach_env.mdp.situation import Goal, Situation, Step
from ur10_reach_env.robots.joints import Array
from ur10_reach_env.scene.bodies import OUT_OF_SIGHT, Body
from ur10_reach_env.scene.distances import MAX_SPHERES, VELOCITY_WINDOW_S, Spheres
from ur10_reach_env.tasks.pose import Pose, PoseSettings

RADII_M = np.linspace(0.05, 0.12, MAX_SPHERES)
"""An episode takes some of these, as Gazebo cannot change a body's size."""
MARGINS_M = np.array([0.1, 0.04])
MARGIN_COSTS_PER_METRE_SECOND = np.array([40, 400])
DODGING_COST = 15
"""A collision costs this much more than in `pose`, or it would be cheaper than to leave the target."""


class AvoidSettings(CrossingSettings, PoseSettings):
    spheres: int = Field(3, ge=0, le=MAX_SPHERES)
    """How many spheres cross the arm's way."""
    sphere_noise: float = Field(0, ge=0, le=0.1)
    """Standard deviation of each coordinate of a seen sphere, in m. Its velocity gets 7 times that, in m/s."""
    sphere_delay: float = Field(0, ge=0, le=1)
    """The spheres are seen where they were this long ago, in s."""


class Avoid(Pose):
    Settings = AvoidSettings
    live = Pose.live | {"spheres": 0}
    training = Pose.training_among_obstacles | {
        "steps": 4_000_000,
        "evaluations": 4,
        "gae_lambda": 0.9,
        "log_std_init": -1.1,
        "train_hold": True,
        "train_start_anywhere": 0.4,
        "train_sphere_noise": 0.003,
        "train_sphere_delay": 0.02,
        "train_sphere_scatter": 0.1,
    }
    training_among_obstacles = {"train_start_anywhere": 0.05}
    trained_as_given = ("sphere_scatter", "sphere_noise", "sphere_delay")
    bodies = tuple(
        Body(f"sphere {number}", "sphere", radius, OUT_OF_SIGHT, "drawn", (0.55, 0.3, 0.75, 1))
        for number, radius in enumerate(RADII_M, 1)
    )
    observation = (*Pose.observation, *observations.SPHERES)  # type: ignore[assignment]

    def draw(self, rng: np.random.Generator, count: int) -> Rows:
        rows = super().draw(rng, count)
        count, spheres = len(rows["target"]), self.settings.spheres
        body = rng.random((count, MAX_SPHERES)).argsort(axis=1)[:, :spheres]
        return rows | {
            "body": body,
            "dice": rng.random((count, spheres, DICE)),
            "lines": np.zeros((count, spheres, 2, 3)),
        }

    def begin(self, ids: NDArray[np.intp], joints: Array, rng: np.random.Generator) -> None:
        target, rotation, body, dice = (self.drawn[name][ids] for name in ("target", "rotation", "body", "dice"))
        self.drawn["lines"][ids] = crossing(
            self.plant, self.settings, joints, Goal(target, rotation), RADII_M[body], dice
        )

    def goal(self, time: Array) -> Goal:
        start, velocity = self.drawn["lines"].transpose(2, 0, 1, 3)
        spheres = Spheres(start + velocity * time[:, None, None], velocity, RADII_M[self.drawn["body"]])
        return super().goal(time)._replace(spheres=spheres)

    def seen(self, goal: Goal, rng: np.random.Generator) -> Goal:
        noise, delay = self.settings.sphere_noise, self.settings.sphere_delay
        if goal.spheres is None or not (noise or delay):
            return goal
        position, velocity, radius = goal.spheres
        latest, earlier = rng.normal(0, noise, (2, *position.shape))
        seen = position - delay * velocity + latest, velocity + (latest - earlier) / VELOCITY_WINDOW_S
        return goal._replace(spheres=Spheres(*seen, radius))

    def shown(self, goal: Goal) -> Mapping[str, Array]:
        assert goal.spheres is not None
        places = np.full((MAX_SPHERES, self.count, 3), OUT_OF_SIGHT, dtype=float)
        places[self.drawn["body"], np.arange(self.count)[:, None]] = goal.spheres.position
        return {body.name: place for body, place in zip(Avoid.bodies, places, strict=True)} | dict(goal.bodies)

    def reward(self, step: Step) -> Array:
        depths = np.maximum(MARGINS_M - step.after.sphere_clearance[:, None], 0)
        crowding = self.plant.limits.period * np.vecdot(depths, MARGIN_COSTS_PER_METRE_SECOND)
        return super().reward(step) - DODGING_COST * step.after.collision - crowding

    def metrics(self, now: Situation) -> Mapping[str, np.ndarray]:
        assert now.goal.spheres is not None
        position, velocity, radius = (each.copy() for each in now.goal.spheres)
        hit = now.sphere_clearance < 0
        return {"hit": hit, "sphere_positions": position, "sphere_velocities": velocity, "sphere_radii": radius}
