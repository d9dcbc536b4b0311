"""From settings to a running robot server."""

from collections.abc import Iterator
from contextlib import closing, contextmanager

import numpy as np

from ur10_reach_env.arms.factory import make_arm
from ur10_reach_env.robots.joints import Array
from ur10_reach_env.scene.contacts import first_contact, is_free
from ur10_reach_env.server.arm_service import ArmService
from ur10_reach_env.server.listener import Listener
from ur10_reach_env.server.messages import ARM_SERVICE, ROBO_GYM_SERVICE
from ur10_reach_env.server.robo_gym_service import RoboGymService
from ur10_reach_env.server.served_arm import ServedArm, Watcher
from ur10_reach_env.server.settings import ServerSettings

WAITING_POSES = 1000


@contextmanager
def serving(settings: ServerSettings, watcher: Watcher = lambda *_: None) -> Iterator[Listener]:
    """Answers both protocols, on threads of its own, until the block ends."""
    with (
        closing(Listener(settings.host, settings.server_port)) as listener,
        closing(make_arm(settings, settings.scene, 1, 1 / settings.action_cycle_rate)) as arm,
    ):
        served = ServedArm(arm, settings, watcher)
        if not arm.real:  # A real one moves only when a client asks.
            served.reset(None, _waiting_pose(settings)[None], {})
        listener.start({ROBO_GYM_SERVICE: RoboGymService(served).methods(), ARM_SERVICE: ArmService(served).methods()})
        with closing(listener):  # Before the arm, so that no command meets a closed one.
            yield listener


def _waiting_pose(settings: ServerSettings) -> Array:
    """The cell's start pose, or else the free pose that is nearest to the task's."""
    scene = settings.scene
    if settings.start_pose:
        if contact := first_contact(scene, np.array(settings.start_pose)):
            raise ValueError(f"at start_pose, {contact}")
        return np.array(settings.start_pose)
    turns = np.random.default_rng(0).uniform(-1, 1, (WAITING_POSES, 6)) * np.linspace(0, np.pi, WAITING_POSES)[:, None]
    poses = np.clip(settings.task_start_pose + turns, scene.lower, scene.upper)
    if not (free := is_free(scene, poses)).any():
        raise ValueError(f"the {scene.robot.title} does not fit in this cell: {first_contact(scene, poses[0])}")
    return poses[free.argmax()]
