"""Decides what becomes of each command.

A command passes only together with a stop that keeps every limit and touches nothing. So when none passes, or none
comes, the stop of the last one is still good.
"""

import math

import numpy as np

from ur10_reach_env.guard.clearance import Clearance, Obstruction
from ur10_reach_env.guard.description import Description
from ur10_reach_env.guard.plan import Plan
from ur10_reach_env.guard.region import Region
from ur10_reach_env.guard.settings import RealArmSettings
from ur10_reach_env.robots.motion import Limits, Reference
from ur10_reach_env.robots.ur10 import FULL_SPEED, JOINTS, MOVING, Array

SHOULDER = np.array([0, 0, 0.1273])
REACH = 1.32
"""Of the flange from the shoulder, in m. The last 8 cm beyond it would need every joint stretched out."""
JOINT_MARGIN = 0.02
ATTEMPTS = 4
SPEED_SAMPLE_S = 0.02
INSTANT_S = 1e-4
# Shares of the limits. What is left is for the servo's error, and for the time between two samples of the tool's speed.
JOINT_SPEED_SHARE, ACCELERATION_SHARE = 0.985, 0.98
AIMED_SPEED, ALLOWED_SPEED = 0.94, 0.97
SLIDING_CLEARANCE = 1.25
"""A motion along an obstacle aims for this multiple of the clearance, so that a curve does not end it."""


class Guard:
    def __init__(
        self,
        settings: RealArmSettings,
        period: float,
        base_height: float,
        description: Description | None = None,
        region: Region | None = None,
    ) -> None:
        """`base_height` counts only for a simulator's arm: a real one's must be stated as `mounting_height`."""
        real = settings.simulator is None
        self.settings, self.period, self.region = settings, period, region
        self.acceleration = settings.max_joint_acceleration or (5.0 if real else 14.0)
        self.tool_speed = settings.max_tool_speed or (0.25 if real else math.inf)
        self.reset_speed = FULL_SPEED * (settings.reset_speed or (0.2 if real else 1.0))
        self.mounting_height = 0.0 if real else base_height
        if settings.mounting_height is not None:
            self.mounting_height = settings.mounting_height
        self.kinematics, lower, upper = description or Description.nominal()
        self.lower, self.upper = lower + JOINT_MARGIN, upper - JOINT_MARGIN
        self.clearance = Clearance(settings, self.mounting_height)
        self.obstacle = ""
        """What stood in the way of the last command, if anything."""
        self._tool_points = np.array([[0, 0, 0, 1], [*settings.tool_offset, 1]], dtype=float).T

    def admit(self, start: Reference, velocity: Array) -> Plan | None:
        """The plan from `start` that comes nearest to `velocity`, or None if the arm has to go on braking.

        A motion that is too fast keeps its direction. One that is in the way of something goes along it.
        """
        self.obstacle = ""
        velocity = self._within_speed(start.position, velocity)
        for _ in range(ATTEMPTS):
            plan = Plan.toward(start, velocity, ACCELERATION_SHARE * self.acceleration, self.period)
            if (beyond := self._beyond_range(plan)).any():
                self.obstacle = f"{JOINTS[beyond.argmax()]} would leave its range"
                velocity = self._within_speed(start.position, velocity * ~beyond)
            elif (share := self._tool_speed_share(plan)) > ALLOWED_SPEED:
                velocity = plan.end.velocity * (AIMED_SPEED / share)
            elif obstruction := self.clearance.along_plan(plan):
                self.obstacle = self.clearance.describe(obstruction.pair)
                velocity = self._within_speed(start.position, self._along(plan, obstruction))
            else:
                return plan
        return None

    def check_target(self, target: Array) -> None:
        """Raises a ValueError if the flange may not go to this point of `base_link`."""
        margin = self.settings.clearance
        low, high = np.reshape(self.settings.boxes, (-1, 2, 3)).swapaxes(0, 1)
        inside = ((low - margin < target) & (target < high + margin)).all(axis=1)
        if not np.isfinite(target).all():
            reason = "is not finite"
        elif math.dist(target, SHOULDER) > REACH:
            reason = "is out of reach"
        elif target[2] < margin - self.mounting_height:
            reason = f"is too near the floor, or below it, at a mounting_height of {self.mounting_height:g} m"
        elif inside.any():
            reason = f"is in box {inside.argmax() + 1}, or too near it"
        elif self.region and (objection := self.region.objection(target)):
            reason = f"is out of the policy's reach: {objection}"
        else:
            return
        raise ValueError(f"the target {target.round(3).tolist()} {reason}")

    def check_pose(self, joints: Array) -> None:
        """Raises a ValueError if the arm may not stand so."""
        if not (inside := (self.lower <= joints) & (joints <= self.upper)).all():
            reason = f"{JOINTS[inside.argmin()]} would leave its range"
        elif (near := self.clearance.distances(joints) < self.clearance.wanted).any():
            reason = f"{self.clearance.describe(int(near.argmax()))} (mounting_height is {self.mounting_height:g} m)"
        else:
            return
        raise ValueError(f"the guard refuses the pose {joints.round(3).tolist()}: {reason}")

    def summary(self) -> str:
        """The cell and the limits in force, for whoever is about to let the arm move."""
        settings = self.settings
        tool = f"a tool to {list(settings.tool_offset)} of radius {settings.tool_radius:g} m"
        return (
            f"{tool if settings.tool_radius else 'no tool'}, boxes: {len(settings.boxes)}, "
            f"mounting_height {self.mounting_height:g} m, clearance {settings.clearance:g} m, "
            f"max_tool_speed {self.tool_speed:g} m/s, max_joint_acceleration {self.acceleration:g} rad/s^2"
        )

    def shortfall(self, trained: Limits) -> str:
        """A warning if the limits are below those that a policy was trained with."""
        fastest_tool = trained.speed[0] * REACH
        lower = []
        if self.acceleration < trained.acceleration:
            lower.append(f"max_joint_acceleration is {self.acceleration:g} rad/s^2, not {trained.acceleration:g}")
        if self.tool_speed < fastest_tool:
            lower.append(f"max_tool_speed is {self.tool_speed:g} m/s, where the base alone gave {fastest_tool:.2f}")
        effect = "It will take longer, and miss balls that it could catch"
        return f"the guard's limits are below the policy's: {'; '.join(lower)}. {effect}" if lower else ""

    def _within_speed(self, position: Array, velocity: Array) -> Array:
        share = (np.abs(velocity) / FULL_SPEED).max() / JOINT_SPEED_SHARE
        if self.tool_speed < math.inf:
            step = self._longest_tool_step(np.array([position, position + INSTANT_S * velocity]))
            share = max(share, step / (INSTANT_S * self.tool_speed * AIMED_SPEED))
        return velocity / max(share, 1)

    def _beyond_range(self, plan: Plan) -> np.ndarray:
        position, velocity = plan.start
        # The path lies between its start and these.
        corners = np.array([position + velocity * (self.period / 2), plan.rest])
        beyond = (corners < np.minimum(self.lower, position)) | (corners > np.maximum(self.upper, position))
        return beyond[0] | beyond[1]

    def _tool_speed_share(self, plan: Plan) -> float:
        """The stop counts too: an arm that unfolds can speed its tool up while its joints slow down."""
        if self.tool_speed == math.inf:
            return 0.0
        step = self.period / math.ceil(self.period / SPEED_SAMPLE_S)
        times = np.arange(round(plan.duration / step) + 1) * step
        pairs = plan.positions(np.concatenate([times, times + INSTANT_S])).reshape(2, -1, 6)
        # The speed at the start is the last plan's affair.
        return self._longest_tool_step(pairs[:, 1:]) / (INSTANT_S * self.tool_speed)

    def _longest_tool_step(self, pairs: Array) -> float:
        """How far flange or tip move at most from the poses `pairs[0]` to `pairs[1]`."""
        before, after = (self.kinematics.tool_pose(pairs.reshape(-1, 6)) @ self._tool_points).reshape(2, -1, 4, 2)
        return math.sqrt(np.square(after - before).sum(axis=1).max())

    def _along(self, plan: Plan, obstruction: Obstruction) -> Array:
        """The plan's velocity, with no more of an approach than there is room for."""
        velocity, slope = plan.end.velocity, self.clearance.slope(obstruction)
        slope[MOVING:] = 0
        room = obstruction.distance - SLIDING_CLEARANCE * self.clearance.wanted[obstruction.pair]
        excess = -room / (plan.duration + self.period) - slope @ velocity
        if excess <= 0 or slope @ slope < 1e-4:
            return velocity / 2
        along = velocity + slope * (excess / (slope @ slope))
        return along * min(1, np.linalg.norm(velocity) / (np.linalg.norm(along) or 1))
