"""Steps a second on Gazebo, directly and through gRPC."""

import time
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from functools import partial
from itertools import cycle
from unittest.mock import patch

import grpc
import numpy as np
import tyro

from benchmarks.environments import REACH, SEED, vector
from benchmarks.timing import calls_per_second
from gazebo_lockstep import STOCK_PHYSICS
from rl_base.tables import TextTable
from ur10_reach_env.arms.gazebo import GazeboArm
from ur10_reach_env.server.messages import ROBO_GYM_SERVICE, Action, State
from ur10_reach_env.server.settings import ServerSettings
from ur10_reach_env.server.worker import Worker
from ur10_reach_env.tasks.registry import TASKS

RATE = TASKS["reach"].defaults["action_cycle_rate"]


@contextmanager
def servers(count: int) -> Iterator[str]:
    """The addresses of robot servers on Gazebo, each in its own process."""
    settings = ServerSettings.parse({"sim": "gazebo", "server_port": 0})
    with ExitStack() as stack:
        workers = [stack.enter_context(closing(Worker(settings))) for _ in range(count)]
        yield ",".join(f"{settings.host}:{worker.wait_for_port()}" for worker in workers)


def robo_gym_speed(seconds: float, address: str) -> float:
    goals = np.random.default_rng(SEED).uniform(-0.5, 0.5, (1000, 6)) + np.array([1.5, -2.5, 0, 0, -1.4, 0])
    actions = cycle(goals.tolist())
    with grpc.insecure_channel(address) as channel:
        act = channel.unary_unary(f"/{ROBO_GYM_SERVICE}/SendActionGetState", Action.SerializeToString, State.FromString)
        return calls_per_second(lambda: act(Action(action=next(actions)), timeout=20), seconds, time.perf_counter)


def speeds(seconds: float) -> Iterator[tuple[str, float]]:
    environment = partial(vector, REACH, seconds=seconds, clock=time.perf_counter)
    with patch("ur10_reach_env.arms.gazebo.GazeboArm", partial(GazeboArm, physics=STOCK_PHYSICS)):
        yield "environment, 1 server, Gazebo's default physics", environment(1, sim="gazebo")
    yield "environment, 1 server", environment(1, sim="gazebo")
    yield "environment, 2 servers", environment(2, sim="gazebo")
    with servers(1) as address:
        yield "robo-gym's protocol, 1 server", robo_gym_speed(seconds, address)
        yield "environment through gRPC, 1 server", environment(1, sim="remote", address=address)
    with servers(2) as address:
        yield "environment through gRPC, 2 servers", environment(2, sim="remote", address=address)


def main(seconds: float = 6) -> None:
    """Times `reach` on each route for so many seconds."""
    rows = [[name, f"{speed:,.0f}", f"{speed / RATE:.0f}"] for name, speed in speeds(seconds)]
    TextTable("reach on Gazebo", ["", "steps/s", "times real time"], rows).print()


if __name__ == "__main__":
    tyro.cli(main)
