"""The system under control, which stays the same from step to step: the arm in its scene, with its limits."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ur10_reach_env.mdp.settings import TWISTS, TaskSettings
from ur10_reach_env.robots.joints import Array
from ur10_reach_env.robots.kinematics import Kinematics
from ur10_reach_env.robots.motion import Limits
from ur10_reach_env.scene.bodies import OUT_OF_SIGHT, Body
from ur10_reach_env.scene.distances import CollisionSpheres
from ur10_reach_env.scene.scene import Scene
from ur10_reach_env.scene.solids import Solids

LOOK_AHEAD_RAD = 0.27


def action_size(settings: TaskSettings, scene: Scene, joints: int) -> int:
    """A twist ends with the gripper's width, where that moves."""
    return TWISTS[settings.action] + bool(scene.gripper and scene.touches) if settings.action in TWISTS else joints


@dataclass(frozen=True)
class Plant:
    settings: TaskSettings
    scene: Scene
    kinematics: Kinematics
    """The scene's, or those that a real arm reports."""
    joints: int
    """How many the policy drives, from the base on."""
    range: float
    """The farthest target from the base, in m. For one beyond, it heads for the point at this distance."""
    floor: float
    """The height of what the task's things lie on, over the base."""

    @cached_property
    def actions(self) -> int:
        """How many numbers an action has."""
        return action_size(self.settings, self.scene, self.joints)

    @cached_property
    def limits(self) -> Limits:
        settings, scene = self.settings, self.scene
        speed = scene.robot.speed * settings.speed_scale
        return Limits(speed, settings.max_acceleration, 1 / settings.action_cycle_rate, scene.lower, scene.upper)

    @cached_property
    def tip(self) -> Array:
        """The point that the policy aims, in tool0."""
        return self.scene.tool_offset * (self.settings.aim == "tip")

    @cached_property
    def _slow_radius(self) -> Array:
        return np.array(self.settings.slow_radius[: self.joints]) * self.size

    @cached_property
    def size(self) -> float:
        """Of the robot, over a UR10's."""
        return self.scene.robot.size

    @cached_property
    def look_ahead(self) -> float:
        """A moving target counts as far off as it gets in this time, in s. That allows the speed to follow it."""
        return LOOK_AHEAD_RAD / float(self.limits.speed[0])

    @cached_property
    def tip_point(self) -> Array:
        return np.append(self.tip, 1)

    @cached_property
    def collision_spheres(self) -> CollisionSpheres:
        return CollisionSpheres.of(self.scene)

    @cached_property
    def obstacles(self) -> Solids:
        """The fixed ones. A policy that observes boxes may run where there are none."""
        return Solids.of(self.scene.obstacles or [Body("nothing", "sphere", 1, OUT_OF_SIGHT)])

    @cached_property
    def tubes(self) -> tuple[Array, Array]:
        """The longest capsule of shoulder, upper arm and forearm: their ends as columns (3, 1, 4, 2), and radii."""
        capsules = self.scene.robot.capsules
        lengths = np.linalg.norm(np.diff(capsules.ends, axis=1), axis=(1, 2))
        longest = [np.where(capsules.link == link, lengths, -1).argmax() for link in range(3)]
        ends = np.pad(capsules.ends[longest], ((0, 0), (0, 0), (0, 1)), constant_values=1)
        return ends.mT[:, None], capsules.radius[longest][:, None]

    def tip_position(self, joints: Array) -> Array:
        return self.kinematics.tool_pose(joints)[:, :3] @ self.tip_point

    def allowed_speed(self, scale: Array) -> Array:
        """What an action of 1 asks of each driven joint at an (n, 1) `Situation.scale`, in rad/s."""
        return np.minimum(scale / self._slow_radius, 1) * self.limits.speed[: self.joints]
