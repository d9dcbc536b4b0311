"""`pose` among moving spheres: leave the target to dodge them with the whole arm, and come back."""

from collections.abc import Mapping

import numpy as np
from pydantic import Field

from ur10_reach_env.mdp import observations, rewards
from ur10_reach_env.mdp.crossings import DICE, CrossingSettings, crossing
from ur10_reach_env.mdp.sampler import Rows
from ur10_reach_env.mdp.settings import overlaid
from ur10_reach_env.mdp.situation import Goal, Ids, Situation
from ur10_reach_env.robots.joints import Array
from ur10_reach_env.scene.bodies import OUT_OF_SIGHT, Body
from ur10_reach_env.scene.distances import MAX_SPHERES, VELOCITY_WINDOW_S, Spheres
from ur10_reach_env.tasks.pose import Pose, PoseSettings

RADII_M = np.linspace(0.05, 0.12, MAX_SPHERES)
"""An episode takes some of these, as Gazebo cannot change a body's size."""


class AvoidSettings(CrossingSettings, PoseSettings):
    spheres: int = Field(3, ge=0, le=MAX_SPHERES)
    """How many spheres cross the arm's way."""
    sphere_noise: float = Field(0, ge=0, le=0.1)
    """Standard deviation of each coordinate of a seen sphere, in m. Its velocity gets 7 times that, in m/s."""
    sphere_delay: float = Field(0, ge=0, le=1)
    """The spheres are seen where they were this long ago, in s."""


class Avoid(Pose):
    Settings = AvoidSettings
    observation = (*Pose.observation, *observations.SPHERES)  # type: ignore[assignment]
    reward_terms = Pose.reward_terms | {rewards.sphere_crowding: -40}
    live = {"spheres": 0}
    training = overlaid(
        Pose.training_among_obstacles,
        {"steps": 4_000_000, "evaluations": 4, "gae_lambda": 0.9, "log_std_init": -1.1},
        {"in_training": {"hold": True, "start_anywhere": 0.4}},
        {"in_training": {"sphere_noise": 0.003, "sphere_delay": 0.02, "sphere_scatter": 0.1}},
    )
    training_among_obstacles = {"in_training": {"start_anywhere": 0.05}}
    trained_as_given = ("sphere_scatter", "sphere_noise", "sphere_delay")
    bodies = tuple(
        Body(f"sphere {number}", "sphere", radius, OUT_OF_SIGHT, "drawn", (0.55, 0.3, 0.75, 1))
        for number, radius in enumerate(RADII_M, 1)
    )

    def draw(self, rng: np.random.Generator, count: int) -> Rows:
        rows = super().draw(rng, count)
        count, spheres = len(rows["target"]), self.settings.spheres
        body = rng.random((count, MAX_SPHERES)).argsort(axis=1)[:, :spheres]
        return rows | {
            "body": body,
            "dice": rng.random((count, spheres, DICE)),
            "lines": np.zeros((count, spheres, 2, 3)),
        }

    def begin(self, ids: Ids, joints: Array, rng: np.random.Generator) -> None:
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

    def metrics(self, now: Situation) -> Mapping[str, np.ndarray]:
        assert now.goal.spheres is not None
        position, velocity, radius = now.goal.spheres
        hit = now.sphere_clearance < 0
        return {"hit": hit, "sphere_positions": position, "sphere_velocities": velocity, "sphere_radii": radius}
