"""The CPU time of rl_agent_node's cycle, from joint state to guarded command. It runs in lock-step and without ROS."""

import time
from typing import Any

import numpy as np
import tyro

from rl_agent_node.agent import ARM, Agent
from rl_agent_node.pursuit import Pursuit
from rl_agent_node.targets import Gesture
from ur10_reach_env import load_policy
from ur10_reach_env.arms.mujoco import MujocoArm
from ur10_reach_env.driver.controller import Point
from ur10_reach_env.driver.simulated import SimulatedDriver
from ur10_reach_env.envs.policy import Policy
from ur10_reach_env.envs.settings import EnvSettings
from ur10_reach_env.guard.feed import Feed, Sighting
from ur10_reach_env.guard.guard import Guard
from ur10_reach_env.guard.stream import CONTROL_PERIOD_S
from ur10_reach_env.guard.supervisor import Supervisor, Trajectory
from ur10_reach_env.mdp.situation import Goal
from ur10_reach_env.mdp.task import UNSEEN_SEED, merged
from ur10_reach_env.robots.joints import JOINTS


class Node:
    """What the node does in a cycle, before the simulated driver."""

    def __init__(self, policy: Policy, delay: float, **settings: Any) -> None:
        env = EnvSettings.parse(
            policy.env_settings(sim="ros_control", **merged(policy.trained.kind, "live"), **settings)
        )
        self.agent, self.feed = Agent(policy, env), Feed()
        self.guard = Guard(env.arm, env.scene, 1 / env.task.action_cycle_rate)
        self.driver = SimulatedDriver(MujocoArm(env.scene, 1, CONTROL_PERIOD_S), self.agent.task.start_pose, delay)
        self._sent: list[Trajectory] = []
        self.supervisor = Supervisor(self.guard, self._sent.append)
        self.pursuit = Pursuit(self.agent, lambda: self.supervisor.state(self.driver.time), self.guard.acceleration)
        self.gesture = Gesture()
        self.seconds: list[float] = []
        while not self.supervisor.interlock.resting:
            self._tick()
        self.supervisor.watch(self.driver.time)
        self.supervisor.enable(self.driver.time)

    def advance(self, truth: Goal) -> None:
        """By one control cycle, with a command if one is wanted."""
        self._tick()
        now = self.driver.time
        if not self.supervisor.wants_command():
            return
        if truth.spheres:
            seen = zip(truth.spheres.position[0], truth.spheres.radius[0], strict=True)
            self.feed.delete_all("tracker", but=set(truth.spheres.radius[0]))
            self.feed.take("tracker", now, [Sighting(radius, now, place, radius) for place, radius in seen])
        rotation, start = None if truth.rotation is None else truth.rotation[0], time.thread_time()
        self.guard.spheres = self.feed.spheres(now + self.guard.settings.command_lead)
        goal = self.agent.goal(truth.position[0], rotation, 0)._replace(spheres=self.guard.spheres)
        self.guard.check_target(goal.position[0], rotation)
        if command := self.pursuit.cycle(now, goal, self.gesture):
            self.supervisor.command(now, command.velocity[0])
            self.seconds.append(time.thread_time() - start)

    def _tick(self) -> None:
        driver = self.driver
        while self._sent:
            stamp, points = self._sent.pop(0)
            driver.command(JOINTS, [Point(seconds, np.array(point).tolist()) for seconds, point in points], stamp)
        driver.step()
        self.supervisor.measure(driver.time, driver.time, driver.state.position[0], driver.state.velocity[0])
        if driver.controller and driver.controller.publishes:
            self.supervisor.note_set_point(driver.time, driver.controller.desired, driver.state.position[0])


def measure(policy: Policy, targets: int, delay: float, **settings: Any) -> str:
    node, world, rng = Node(policy, delay, **settings), policy.task, np.random.default_rng(UNSEEN_SEED)
    world.seed(rng)
    arrivals = 0
    for number in range(targets):
        node.gesture = Gesture(number)
        world.resample(ARM, {})
        world.begin(ARM, node.driver.state.position, rng)
        for elapsed in np.arange(0, 2 * world.episode_s, CONTROL_PERIOD_S):
            node.advance(world.goal(np.array([elapsed])))
            if elapsed > 1 and node.pursuit.approach and node.pursuit.approach.outcome != "moving":
                break
        arrivals += bool(node.pursuit.approach and node.pursuit.approach.is_there)
    median, p99 = 1000 * np.percentile(node.seconds, [50, 99])
    return f"{arrivals} of {targets} reached; {len(node.seconds)} cycles: median {median:.2f} ms, 99th {p99:.2f} ms"


def main(policies: tuple[str, ...] = ("reach", "pose", "avoid"), targets: int = 10, delay: float = 0.035) -> None:
    """At a simulator's limits, and with a limit on the tool's speed, which costs the guard more."""
    for name in policies:
        for limit in (None, 1.0):
            found = measure(load_policy(name), targets, delay, simulator="robot_server", max_tool_speed=limit)
            print(f"{name}, max_tool_speed {limit}: {found}")


if __name__ == "__main__":
    tyro.cli(main)
