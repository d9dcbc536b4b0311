"""What the agent makes of each cycle's goal: a command, or a reason to stand. It knows nothing of ROS."""

import math
from collections.abc import Callable

import numpy as np

from rl_agent_node.agent import Agent
from rl_agent_node.approach import Approach
from ur10_reach_env.arms.base import ArmState
from ur10_reach_env.robots.joints import Array
from ur10_reach_env.robots.motion import Reference
from ur10_reach_env.tasks.observations import SPHERE_FELT_M
from ur10_reach_env.tasks.situation import METRES_PER_RADIAN, Goal, Situation


class Pursuit:
    def __init__(self, agent: Agent, measure: Callable[[], ArmState]) -> None:
        self._agent, self._measure = agent, measure
        self.approach: Approach | None = None
        self.now: Situation | None = None
        """At the last cycle that was run."""

    def stop(self) -> None:
        self.approach = self.now = None

    def cycle(self, time: float, goal: Goal) -> Reference | None:
        """None once the arm has arrived or is stuck, until the goal moves or a sphere comes."""
        approach, rig = self.approach, self._agent.task.rig
        target = _place(goal.position, goal.rotation, goal, rig.joints)
        under_way = approach and approach.outcome == "moving"
        is_over = approach and not under_way and approach.serves(target)
        if is_over and self.now and not _is_crowded(self.now.toward(goal)):
            return None
        self.now = now = Situation(rig, self._measure(), goal)
        if not under_way:
            self._agent.begin(now.arm.position)
        if not (approach and under_way and approach.serves(target)):
            self.approach = approach = Approach(target)
        moves = goal.velocity is not None and bool(goal.velocity.any())
        tool = _place(now.tool_position, now.tool_pose[:, :3, :3], goal, rig.joints)
        approach.follow(time, tool, target, moves, _is_crowded(now))
        return self._agent.command(now) if approach.outcome == "moving" else None


def _place(position: Array, rotation: Array | None, goal: Goal, joints: int) -> Array:
    """As one point, whose distances count a turn as the task does. Five joints only point the z axis."""
    if goal.rotation is None or rotation is None:
        return position[0]
    turn = rotation[0, :, 2] if joints < 6 else rotation[0].ravel() / math.sqrt(2)
    return np.concatenate([position[0], METRES_PER_RADIAN * turn])


def _is_crowded(now: Situation) -> bool:
    return now.goal.spheres is not None and bool(now.sphere_clearance[0] < SPHERE_FELT_M or now.alert[0] > 0)
