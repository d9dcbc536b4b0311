"""Steps a second on Gazebo, directly and through gRPC, and the shipped policy on Gazebo against MuJoCo."""

import time
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from functools import partial
from typing import Any
from unittest.mock import patch

import grpc
import numpy as np
import tyro

from gazebo_lockstep import STOCK_PHYSICS
from rl_base.tables import TextTable
from ur10_reach_env.arms.gazebo import GazeboArm
from ur10_reach_env.envs.environments import UR10VectorEnv
from ur10_reach_env.judging.evaluation import evaluate_policy
from ur10_reach_env.server.messages import ROBO_GYM_SERVICE, Action, State
from ur10_reach_env.server.settings import ServerSettings
from ur10_reach_env.server.worker import Worker
from ur10_reach_env.tasks.registry import TASKS

SEED = 4409
RATE = TASKS["reach"].defaults["action_cycle_rate"]


@contextmanager
def servers(count: int) -> Iterator[str]:
    """The addresses of robot servers on Gazebo, each in its own process."""
    settings = ServerSettings.parse({"sim": "gazebo", "server_port": 0})
    with ExitStack() as stack:
        workers = [stack.enter_context(closing(Worker(settings))) for _ in range(count)]
        yield ",".join(f"{settings.host}:{worker.wait_for_port()}" for worker in workers)


def environment_speed(steps: int, arms: int, **settings: Any) -> float:
    """With random actions, so collisions and resets count."""
    actions = np.random.default_rng(SEED).uniform(-1, 1, (steps, arms, 5))
    with closing(UR10VectorEnv(arms, **settings)) as env:
        env.reset(seed=SEED)
        start = time.perf_counter()
        for action in actions:
            env.step(action)
        return steps * arms / (time.perf_counter() - start)


def robo_gym_speed(steps: int, address: str) -> float:
    goals = np.random.default_rng(SEED).uniform(-0.5, 0.5, (steps, 6)) + np.array([1.5, -2.5, 0, 0, -1.4, 0])
    with grpc.insecure_channel(address) as channel:
        act = channel.unary_unary(f"/{ROBO_GYM_SERVICE}/SendActionGetState", Action.SerializeToString, State.FromString)
        start = time.perf_counter()
        for goal in goals.tolist():
            act(Action(action=goal), timeout=20)
        return steps / (time.perf_counter() - start)


def speeds(steps: int) -> Iterator[tuple[str, float]]:
    with patch("ur10_reach_env.arms.gazebo.GazeboArm", partial(GazeboArm, physics=STOCK_PHYSICS)):
        yield "environment, 1 server, Gazebo's default physics", environment_speed(steps // 4, 1, sim="gazebo")
    yield "environment, 1 server", environment_speed(steps, 1, sim="gazebo")
    yield "environment, 2 servers", environment_speed(steps, 2, sim="gazebo")
    with servers(1) as address:
        yield "robo-gym's protocol, 1 server", robo_gym_speed(steps, address)
        yield "environment through gRPC, 1 server", environment_speed(steps, 1, sim="remote", address=address)
    with servers(2) as address:
        yield "environment through gRPC, 2 servers", environment_speed(steps, 2, sim="remote", address=address)


def main(steps: int = 4000, episodes: int = 1000) -> None:
    """Time `reach` on Gazebo, and compare the simulators.

    Args:
        steps: Of each server in each timing.
        episodes: Targets in the comparison; 0 leaves it out.
    """
    rows = [[name, f"{speed:,.0f}", f"{speed / RATE:.0f}"] for name, speed in speeds(steps)]
    TextTable("reach on Gazebo", ["", "steps/s", "times real time"], rows).print()
    if episodes:
        rows = []
        for threshold, hold in ((0.1, False), (0.01, True)):
            evaluate = partial(evaluate_policy, "reach", episodes, SEED, threshold=threshold, hold=hold)
            rates = [evaluate(sim=sim)["success_rate"] for sim in ("mujoco", "gazebo")]
            rows.append([f"{threshold} m{', held' * hold}", *(f"{rate:.1%}" for rate in rates)])
        TextTable(f"The shipped reach policy on {episodes:,} targets", ["within", "mujoco", "gazebo"], rows).print()


if __name__ == "__main__":
    tyro.cli(main)
