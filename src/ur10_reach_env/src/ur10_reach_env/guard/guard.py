"""Decides what becomes of each command.

A command passes only together with a stop that keeps every limit and touches nothing. So when none passes, or none
comes, the stop of the last one is still good. A real arm must also have room for the longer stop of a
controller that its driver resets.
"""

import math
from functools import partial

import numpy as np

from ur10_reach_env.guard.clearance import Clearance
from ur10_reach_env.guard.plan import Plan
from ur10_reach_env.guard.region import Region
from ur10_reach_env.guard.settings import RealArmSettings
from ur10_reach_env.guard.spheres import Encounter, SphereClearance
from ur10_reach_env.guard.strength import Drives, attainable_acceleration
from ur10_reach_env.robots.joints import JOINTS, Array
from ur10_reach_env.robots.motion import Limits, Reference
from ur10_reach_env.scene.distances import Spheres
from ur10_reach_env.scene.scene import Scene

JOINT_MARGIN = 0.02
ATTEMPTS = 4
SPEED_SAMPLE_S = 0.02
INSTANT_S = 1e-4
# Shares of the limits. What is left is for the servo's error, and for the time between two samples of the tool's speed.
JOINT_SPEED_SHARE, ACCELERATION_SHARE = 0.985, 0.98
AIMED_SPEED, ALLOWED_SPEED = 0.94, 0.97
SLOWER = 0.9
"""The share of its speed that a motion tries next, if the drives cannot give its torques."""
SLIDING_CLEARANCE = 1.25
"""A motion along an obstacle aims for this multiple of the clearance, so that a curve does not end it."""
INTO_A_SPHERE = "the arm would come too near a sphere"


class Guard:
    def __init__(
        self,
        settings: RealArmSettings,
        scene: Scene,
        period: float,
        region: Region | None = None,
        joint_speed: Array | float = math.inf,
    ) -> None:
        """`joint_speed` holds where it is below the robot's own limits, in rad/s."""
        real, robot = settings.simulator is None, scene.robot
        self.settings, self.scene, self.period, self.region = settings, scene, period, region
        self._attainable = math.floor(10 * attainable_acceleration(scene)) / 10
        self.acceleration = min(settings.max_joint_acceleration or (5.0 if real else 14.0), self._attainable)
        self.tool_speed = settings.max_tool_speed or (0.25 if real else math.inf)
        self.kinematics, self.joint_speed = robot.kinematics, np.minimum(robot.speed, joint_speed)
        self.reset_speed = np.minimum(robot.speed * (settings.reset_speed or (0.2 if real else 1.0)), joint_speed)
        self.lower, self.upper = scene.lower + JOINT_MARGIN, scene.upper - JOINT_MARGIN
        self.clearance = Clearance(scene, settings.clearance)
        self.spheres: Spheres | None = None
        """The moving obstacles of one arm, as they are at the start of the next command."""
        self.obstacle = ""
        """What stood in the way of the last command, if anything."""
        self._drives = Drives(scene)
        self._sphere_clearance = SphereClearance(scene, settings.clearance)
        self._tool_points = np.array([[0, 0, 0, 1], [*scene.tool_offset, 1]], dtype=float).T
        d1, a2, a3, d4, d5, d6 = np.abs(robot.lengths)
        self._shoulder = 0, 0, d1
        # Only a tenth of the flange's length counts: more would need every joint stretched out.
        self._reach = math.hypot(a2 + a3 + d5, d4) + d6 / 10 + math.hypot(*scene.tool_offset)

    def admit(self, start: Reference, velocity: Array) -> Plan | None:
        """The plan from `start` that comes nearest to `velocity`, or None if the arm has to go on braking.

        A motion that is too fast keeps its direction. One that is in the way of something goes along it.
        """
        self.obstacle = ""
        velocity = self._within_speed(start.position, velocity)
        for _ in range(ATTEMPTS):
            plan = Plan.toward(start, velocity, ACCELERATION_SHARE * self.acceleration, self.period)
            coasting = plan if self.settings.simulator else plan.coasting  # Our simulator has no connection to lose.
            if (beyond := self._beyond_range(coasting)).any():
                self.obstacle = f"{JOINTS[beyond.argmax()]} would leave its range"
                velocity = self._within_speed(start.position, velocity * ~beyond)
            elif (share := self._tool_speed_share(plan)) > ALLOWED_SPEED:
                velocity = plan.end.velocity * (AIMED_SPEED / share)
            elif not self._drives.can_follow(plan):
                velocity = plan.end.velocity * SLOWER
            elif obstruction := self.clearance.along_plan(coasting):
                self.obstacle = self.clearance.describe(obstruction.pair)
                gradient, wanted = self.clearance.gradient(obstruction), self.clearance.wanted[obstruction.pair]
                velocity = self._slide(plan, coasting, gradient, obstruction.distance, wanted)
            elif encounter := self._encounter(plan, coasting):
                self.obstacle = INTO_A_SPHERE
                velocity = self._slide(plan, coasting, encounter.gradient, encounter.distance, self.settings.clearance)
            else:
                return plan
        return None

    def in_the_way(self, start: Array, goal: Array, spare: float = 1) -> str:
        """What blocks a straight line in joint space, if anything. Spheres count where they are now."""
        if obstruction := self.clearance.along_line(start, goal, spare):
            return self.clearance.describe(obstruction.pair)
        if self.spheres:
            line, standing = goal - start, self.spheres._replace(velocity=self.spheres.velocity * 0)
            if self._sphere_clearance.along(lambda share: start + share[:, None] * line, 1, np.abs(line), standing):
                return INTO_A_SPHERE
        return ""

    def check_target(self, target: Array, rotation: Array | None = None) -> None:
        """Raises a ValueError if the tool may not go to this point of `base_link`, or not so turned."""
        margin, height = self.settings.clearance, self.scene.mounting_height
        if not np.isfinite(target).all():
            reason = "is not finite"
        elif math.dist(target, self._shoulder) > self._reach:
            reason = "is out of reach"
        elif self.scene.mounting.height(target) < margin - height:
            reason = f"is too near the floor, or below it, at a mounting_height of {height:g} m"
        elif (near := self.scene.solids.gaps(target[:, None, None]).size < margin).any():
            reason = f"is in {self.scene.obstacles[near.argmax()].name}, or too near it"
        elif self.region and (objection := self.region.objection(target, rotation)):
            reason = f"is out of the policy's reach: {objection}"
        else:
            return
        raise ValueError(f"the target {target.round(3).tolist()} {reason}")

    def check_pose(self, joints: Array) -> None:
        """Raises a ValueError if the arm may not stand so."""
        if not (inside := (self.lower <= joints) & (joints <= self.upper)).all():
            reason = f"{JOINTS[inside.argmin()]} would leave its range"
        elif (near := self.clearance.distances(joints) < self.clearance.wanted).any():
            height = self.scene.mounting_height
            reason = f"{self.clearance.describe(int(near.argmax()))} (mounting_height is {height:g} m)"
        else:
            return
        raise ValueError(f"the guard refuses the pose {joints.round(3).tolist()}: {reason}")

    def summary(self) -> str:
        """The cell and the limits in force, for whoever is about to let the arm move."""
        scene = self.scene
        tool = f"a {scene.cell.gripper or 'tool'} to {scene.tool_offset.tolist()}"
        tool += f" of radius {scene.tool_radius:g} m" if scene.tool_radius else ""
        tool += f" with {len(scene.cell.tool_parts)} bodies" if scene.cell.tool_parts else ""
        tilt = "" if scene.mounting.upright else f"tilted by {math.degrees(scene.mounting.tilt):.0f} degrees, "
        boxes = len(scene.cell.boxes)
        slowed = (self.joint_speed < JOINT_SPEED_SHARE * scene.robot.speed).any()
        return (
            f"a {scene.robot.title}, {tool if scene.tool else 'no tool'}, "
            f"boxes: {boxes}, bodies: {len(scene.obstacles) - boxes}, "
            f"tool_mass {scene.tool_mass:g} kg, mounting_height {scene.mounting_height:g} m, {tilt}"
            f"clearance {self.settings.clearance:g} m, max_tool_speed {self.tool_speed:g} m/s, "
            f"max_joint_acceleration {self.acceleration:g} rad/s^2"
            + (f", joint speeds {self.joint_speed.round(2).tolist()} rad/s" if slowed else "")
        )

    def shortfall(self, trained: Limits) -> str:
        """A warning if the limits are below those that a policy was trained with."""
        fastest_tool = trained.speed[0] * self._reach
        lower = []
        if self.acceleration < min(trained.acceleration, self._attainable):
            lower.append(f"max_joint_acceleration is {self.acceleration:g} rad/s^2, not {trained.acceleration:g}")
        if self.tool_speed < fastest_tool:
            lower.append(f"max_tool_speed is {self.tool_speed:g} m/s, where the base alone gave {fastest_tool:.2f}")
        if (self.joint_speed < JOINT_SPEED_SHARE * trained.speed).any():
            lower.append(f"robot_description limits the joints to {self.joint_speed.round(2).tolist()} rad/s")
        effect = "It will take longer, and be late for what moves"
        return f"the guard's limits are below the policy's: {'; '.join(lower)}. {effect}" if lower else ""

    def _within_speed(self, position: Array, velocity: Array) -> Array:
        share = (np.abs(velocity) / self.joint_speed).max() / JOINT_SPEED_SHARE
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
        # The first sample is left out: it was checked with the last plan, and this one cannot change it.
        return self._longest_tool_step(pairs[:, 1:]) / (INSTANT_S * self.tool_speed)

    def _longest_tool_step(self, pairs: Array) -> float:
        """How far flange or tip move at most from the poses `pairs[0]` to `pairs[1]`."""
        before, after = (self.kinematics.tool_pose(pairs.reshape(-1, 6)) @ self._tool_points).reshape(2, -1, 4, 2)
        return math.sqrt(np.square(after - before).sum(axis=1).max())

    def _encounter(self, plan: Plan, coasting: Plan) -> Encounter | None:
        """The coast covers the stop's way, but is later at each place of it. So a sphere may miss only one of them."""
        if not self.spheres:
            return None
        speed = np.maximum(np.abs(plan.start.velocity), np.abs(plan.end.velocity))
        along = partial(self._sphere_clearance.along, speed=speed, spheres=self.spheres)
        if (encounter := along(plan.positions, plan.duration)) or coasting is plan:
            return encounter
        return along(coasting.positions, coasting.duration)

    def _slide(self, plan: Plan, coasting: Plan, gradient: Array, gap: float, wanted: float) -> Array:
        """The plan's velocity, with no more of an approach than there is room for."""
        velocity = plan.end.velocity
        gradient[5] *= velocity[5] != 0  # Many policies leave wrist 3 alone, and would never turn it back.
        seconds = 2 * self.period + max(plan.braking_time, coasting.braking_time / 2)
        excess = (SLIDING_CLEARANCE * wanted - gap) / seconds - gradient @ velocity
        if excess <= 0 or gradient @ gradient < 1e-4:
            along = velocity / 2
        else:
            along = velocity + gradient * (excess / (gradient @ gradient))
            along *= min(1, math.hypot(*velocity) / (math.hypot(*along) or 1))
        return self._within_speed(plan.start.position, along)
