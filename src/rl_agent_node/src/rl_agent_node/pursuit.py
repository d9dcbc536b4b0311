"""What the agent makes of each cycle's goal: a command, or a reason to stand. It knows nothing of ROS."""

from collections.abc import Callable, Hashable
from contextlib import suppress
from typing import Literal

import numpy as np

from rl_agent_node.agent import ARM, Agent
from rl_agent_node.approach import Approach
from rl_agent_node.leash import Leash
from rl_agent_node.places import target_place, tool_place
from rl_agent_node.targets import Gesture
from ur10_reach_env.arms.base import ArmState
from ur10_reach_env.mdp.observations import SPHERE_FELT_M
from ur10_reach_env.mdp.situation import Goal, Situation
from ur10_reach_env.robots.joints import Array
from ur10_reach_env.robots.motion import Reference


class Pursuit:
    def __init__(self, agent: Agent, measure: Callable[[], ArmState], acceleration: float) -> None:
        """`acceleration` is the guard's."""
        self._agent, self._measure = agent, measure
        self.leash = Leash(agent, acceleration)
        self.approach: Approach | None = None
        self.now: Situation | None = None
        """At the last cycle that was run."""
        self.outcome: Literal["", "unfinished", "done", "failed", "run out of time"] = ""
        """Of the episode of a task that has a memory or can fail."""
        self._episode: Hashable = None
        self._steps, self._has_ended = 0, False
        self._before: Situation | None = None
        """Where the last cycle began, if it had a command."""

    @property
    def has_given_up(self) -> bool:
        return self.outcome in ("failed", "run out of time")

    @property
    def has_arrived(self) -> bool:
        return bool(self.approach and self.approach.is_there) and self.outcome in ("", "done")

    def stop(self) -> None:
        """The episode outlasts this, or a target that is refused now and then would start it again and again."""
        self.approach = self.now = self._before = None
        self.leash.interrupt()

    def end_episode(self) -> None:
        self._episode = None

    def goal(self, wanted: Callable[[], Goal], episode: Hashable) -> Goal:
        """For the next cycle, once the task has taken note of the last. Another `episode` clears the memory."""
        if self._agent.takes_note and episode != self._episode:
            self._agent.task.forget(ARM)
            self.approach = self._before = None
            self._episode, self._steps, self._has_ended, self.outcome = episode, 0, False, "unfinished"
        if self._agent.takes_note and self._before:
            self._take_note(self._before, wanted())
        return wanted()

    def _take_note(self, before: Situation, goal: Goal) -> None:
        """Where a simulated episode would end, the memory stops, and so the goal stays the one that it ended with."""
        task, memory = self._agent.task, self._agent.task.memory
        task.update(before, now := Situation(task.plant, self._measure(), goal, memory))
        self._before, self._steps = None, self._steps + 1
        if now.failed[0]:
            self.outcome = "failed"
        elif not self._has_ended:
            succeeds, is_late = bool(task.success(now)[0]), bool(memory) and self._steps >= task.settings.max_steps
            self._has_ended = is_late or (succeeds and bool(np.all(task.stops_at_success())))
            self.outcome = "done" if succeeds else "run out of time" if is_late else "unfinished"
        if self._has_ended:
            task.memory = memory

    def take_detour(self, reset: Callable[[Array], object]) -> None:
        """Unwinds the arm by a `reset` to (6,) joints, where that is enough and can be done. Else the policy may go."""
        if not (self.leash.refusal and self.now):
            return
        if (unwound := self.leash.unwound(self.now)) is not None:
            self.leash.interrupt()
            with suppress(OSError, ValueError):
                reset(unwound)
                return
        self.leash.give_leave()

    def cycle(self, time: float, goal: Goal, gesture: Gesture) -> Reference | None:
        """None once the arm has arrived, is stuck or refuses a detour, until the goal moves or a sphere comes.

        After a failure or a time-out it is None for the rest of the episode.
        """
        self._before = None
        if self.has_given_up:
            return None
        approach, under_way = self.approach, bool(self.approach and self.approach.outcome == "moving")
        if approach and self.now and not under_way:
            standing = self.now.toward(goal)
            if approach.serves(target_place(standing)) and not _is_crowded(standing):
                return None
        self.now = now = Situation(self._agent.task.plant, self._measure(), goal, self._agent.task.memory)
        target = target_place(now)
        if not under_way:
            self._agent.begin(now.arm.position)
        if not (approach and under_way and approach.serves(target)):
            self.approach = approach = Approach(target)
        # A memory may want the tool to stay for a while, so the cycles must go on.
        moves = self.outcome == "unfinished" or (goal.velocity is not None and bool(goal.velocity.any()))
        approach.follow(time, tool_place(now, now.tool_pose[0]), target, moves, _is_crowded(now))
        if approach.outcome == "reached":
            self.leash.arrive()
        if approach.outcome != "moving":
            return None
        command = self._agent.command(now)
        if self._agent.takes_targets and not self.leash.admits(now, command, gesture, not under_way):
            self.approach = None
            return None
        self._before = now
        return command


def _is_crowded(now: Situation) -> bool:
    return now.goal.spheres is not None and bool(now.sphere_clearance[0] < SPHERE_FELT_M or now.alert[0] > 0)
