"""From settings to a running robot server."""

from collections.abc import Iterator
from contextlib import closing, contextmanager

import numpy as np

from ur10_reach_env.arms.base import Arm
from ur10_reach_env.arms.factory import make_arm
from ur10_reach_env.scene.bodies import Body
from ur10_reach_env.scene.cell import Cell
from ur10_reach_env.scene.scene import Scene
from ur10_reach_env.server.arm_service import ArmService
from ur10_reach_env.server.listener import Listener
from ur10_reach_env.server.messages import ARM_SERVICE, ROBO_GYM_SERVICE
from ur10_reach_env.server.robo_gym_service import RoboGymService
from ur10_reach_env.server.robot import Robot, Watcher
from ur10_reach_env.server.settings import ServerSettings
from ur10_reach_env.tasks import TASKS


@contextmanager
def serving(settings: ServerSettings, watcher: Watcher = lambda *_: None) -> Iterator[Listener]:
    """Answers both protocols, on threads of its own, until the block ends."""
    with closing(Listener(settings.host, settings.server_port)) as listener, closing(_make_arm(settings)) as arm:
        robot = Robot(arm, settings, watcher)
        if not arm.real:  # A real one moves only when a client asks.
            robot.reset(None, np.array([TASKS[settings.task].start_pose], dtype=float), {})
        listener.start({ROBO_GYM_SERVICE: RoboGymService(robot).methods(), ARM_SERVICE: ArmService(robot).methods()})
        with closing(listener):  # Before the arm, so that no command meets a closed one.
            yield listener


def _make_arm(settings: ServerSettings) -> Arm:
    table = [Body.between("table", (-0.5, -0.5, -0.101, 0.5, 0.5, -0.001))] * settings.table
    return make_arm(settings, Scene.of(Cell(mounting_height=settings.z), table), 1, settings.limits.period)
