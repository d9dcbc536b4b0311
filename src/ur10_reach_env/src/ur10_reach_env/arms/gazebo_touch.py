"""The free bodies and the grippers of arms on Gazebo."""

import numpy as np

from gazebo_lockstep import Gazebo, Gripper, Touching, TouchState
from ur10_reach_env.arms.servo import FINGER_GAIN_PER_S
from ur10_reach_env.arms.touch import Layout, Touch, free_bodies
from ur10_reach_env.robots.geometry import quaternion_of, rotation_of
from ur10_reach_env.robots.joints import LINKS
from ur10_reach_env.scene.scene import FLOOR_NAME, TOOL_NAME, Scene
from ur10_reach_env.scene.sdf import FINGERS, GROUND, model_name

TIMESTEP_S = 0.002
"""A contact begins once the shapes overlap. At 0.16 m/s they do so by up to 0.32 mm."""


class GazeboTouch:
    def __init__(self, scene: Scene, count: int) -> None:
        self._scene = scene
        self.touching = _touching(scene)
        self.layout = Layout.of(scene, count)
        self.grip = self.layout.grip.copy()
        poses, twists = np.tile(np.eye(7)[-1], (len(scene.objects), 1)), np.zeros((len(scene.objects), 6))
        self._states = [TouchState(np.zeros(6), 0.0, 0.0, poses, twists)] * count

    def begin_episode(self, arm: int, server: Gazebo) -> None:
        """Before the server's reset."""
        position, rotation, scale, mass, friction, width, self.grip[arm] = (column[arm] for column in self.layout)
        server.place(np.hstack([position, quaternion_of(rotation)]), scale, mass, friction, width)

    def begin_cycle(self, arm: int, server: Gazebo) -> None:
        if self._scene.gripper:
            server.grip(self.grip[arm])

    def record(self, arm: int, state: TouchState) -> None:
        self._states[arm] = state

    def state(self) -> Touch:
        wrench, peak_force, width, poses, twists = map(np.array, zip(*self._states, strict=True))
        rotation = rotation_of(poses[..., 3:].reshape(-1, 4)).reshape(self.layout.rotation.shape)
        objects = free_bodies(self._scene, self.layout, poses[..., :3], rotation, twists[..., :3], twists[..., 3:])
        return Touch(objects, wrench, peak_force, width, self.grip.copy())


def _touching(scene: Scene) -> Touching:
    names = {body.name: model_name(body) for body in (*scene.obstacles, *scene.objects)}
    names |= {TOOL_NAME: LINKS[-1], FLOOR_NAME: GROUND}
    return Touching(
        LINKS[-1],
        [model_name(body) for body in scene.objects],
        [(names[first], names[second]) for first, second in scene.contacts],
        Gripper(FINGERS, scene.gripper.speed, scene.cell.grip_force, FINGER_GAIN_PER_S) if scene.gripper else None,
    )
