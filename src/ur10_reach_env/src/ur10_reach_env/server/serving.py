"""From settings to a running robot server."""

from collections.abc import Iterator
from contextlib import closing, contextmanager
from typing import NamedTuple

import numpy as np

from ur10_reach_env.arms.base import Arm
from ur10_reach_env.arms.wire import ARM_SERVICE
from ur10_reach_env.envs.arms import make_arm
from ur10_reach_env.mdp.resets import fitting_start
from ur10_reach_env.server.arm_service import ArmService
from ur10_reach_env.server.listener import Listener
from ur10_reach_env.server.messages import ROBO_GYM_SERVICE
from ur10_reach_env.server.robo_gym_service import RoboGymService
from ur10_reach_env.server.served_arm import ServedArm, Watcher
from ur10_reach_env.server.settings import ServerSettings
from ur10_reach_env.tasks.registry import find_task


class Server(NamedTuple):
    address: str
    port: int
    arm: Arm


@contextmanager
def serving(settings: ServerSettings, watcher: Watcher = lambda *_: None) -> Iterator[Server]:
    """Answers both protocols, on threads of its own, until the block ends."""
    with (
        closing(Listener(settings.host, settings.server_port)) as listener,
        closing(make_arm(settings, settings.scene, 1, 1 / settings.action_cycle_rate)) as arm,
    ):
        served = ServedArm(arm, settings, watcher)
        if not arm.real:  # A real one moves only when a client asks.
            served.reset(None, fitting_start(settings.scene, np.array(find_task(settings.task).start))[None], {})
        listener.start({ROBO_GYM_SERVICE: RoboGymService(served).methods(), ARM_SERVICE: ArmService(served).methods()})
        with closing(listener):  # Before the arm, so that no command meets a closed one.
            yield Server(listener.address, listener.port, arm)
