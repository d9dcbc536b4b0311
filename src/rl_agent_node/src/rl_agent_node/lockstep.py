"""The node's cycle on a simulated arm, without ROS and as fast as that simulates. It is for tests and benchmarks."""

from functools import partial
from typing import Any

import numpy as np

from rl_agent_node.agent import ARM, Agent
from rl_agent_node.places import place_of
from rl_agent_node.pursuit import Pursuit
from rl_agent_node.targets import Gesture, Gestures
from ur10_reach_env.arms.mujoco import MujocoArm
from ur10_reach_env.envs.policy import Policy
from ur10_reach_env.envs.settings import EnvSettings
from ur10_reach_env.guard.guard import Guard
from ur10_reach_env.guard.lockstep import GuardedArm
from ur10_reach_env.guard.reset import move_to
from ur10_reach_env.mdp.situation import Goal
from ur10_reach_env.mdp.task import merged
from ur10_reach_env.robots.joints import Array
from ur10_reach_env.robots.motion import Reference


class LockstepNode:
    def __init__(self, policy: Policy, **settings: Any) -> None:
        """`settings` are the node's. Without `simulator`, the guard has a real arm's limits."""
        live = merged(policy.trained.kind, "live")
        env = EnvSettings.parse(policy.env_settings(sim="ros_control", **live, **settings))
        self.agent = Agent(policy, env)
        self.plant = self.agent.task.plant
        self.guard = Guard(env.arm, env.scene, self.plant.limits.period)
        self._arm = GuardedArm(MujocoArm(env.scene, 1, self.guard.period), self.guard)
        self.start(self.agent.task.start_pose)

    def start(self, joints: Array) -> None:
        self.states = [self._arm.reset(ARM, joints[None])]
        self._gestures = Gestures()
        self.pursuit = Pursuit(self.agent, lambda: self.states[-1], self.guard.acceleration)

    @property
    def time(self) -> float:
        return (len(self.states) - 1) * self.guard.period

    @property
    def path(self) -> Array:
        """The joints since the start, (cycles, 6)."""
        return np.concatenate([state.position for state in self.states])

    def send(self, goal: Goal, oriented: bool = True) -> Gesture:
        """As a message that comes between two cycles."""
        place = place_of(goal.position[0], goal.rotation[0] if oriented and goal.rotation is not None else None)
        if not self._gestures.goes_on(self.time, place):
            self._gestures.begin(self.time, place)
        return Gesture(self._gestures.number, oriented)

    def cycle(self, goal: Goal, oriented: bool = True) -> bool:
        """Tells whether the arm is still on its way, or braking."""
        return self._run(goal, self.send(goal, oriented))

    def play(self, target: Array, episode: int = 0, seconds: float = 60) -> None:
        """The task's own goals for this target, until the arm rests."""
        began, gesture = self.time, self.send(Goal(target[None]))
        while self.time < began + seconds:
            goal = self.pursuit.goal(partial(self.agent.goal, target, None, self.time - began), episode)
            if not self._run(goal, gesture):
                break

    def detour(self) -> bool:
        """As arm/detour. It returns once a joint is unwound, and tells whether a detour had been refused."""
        refused = bool(self.pursuit.leash.refusal)
        self.pursuit.take_detour(lambda joints: move_to(self.guard, joints, self._step(np.zeros(6)), self._step))
        return refused

    def go(self, goal: Goal, oriented: bool = True, seconds: float = 60) -> None:
        """Until the arm rests."""
        end = self.time + seconds
        while self.cycle(goal, oriented) and self.time < end:
            pass

    def _run(self, goal: Goal, gesture: Gesture) -> bool:
        self._arm.heed(goal.spheres)
        command = self.pursuit.cycle(self.time, goal, gesture)
        return bool(self._step(command.velocity[0] if command else np.zeros(6)).velocity.any() or command)

    def _step(self, velocity: Array) -> Reference:
        self.states.append(state := self._arm.step(Reference(self.states[-1].position, velocity[None])))
        return Reference(state.reference.position[0], state.reference.velocity[0])
