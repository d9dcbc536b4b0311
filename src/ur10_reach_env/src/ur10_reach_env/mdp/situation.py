"""What observations, commands and rewards are computed from. Everything is in `base_link`, for n arms at once."""

from collections.abc import Mapping
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from rl_base.caching import cached_property
from ur10_reach_env.arms.base import ArmState
from ur10_reach_env.arms.touch import FreeBody, Touch
from ur10_reach_env.mdp.plant import Plant
from ur10_reach_env.robots.geometry import TINY, angle_between, cross, length, open_turn, polar, quaternion_of, turned
from ur10_reach_env.robots.joints import Array
from ur10_reach_env.scene.distances import Spheres
from ur10_reach_env.scene.solids import Gaps, Solids

Flags = NDArray[np.bool_]
Ids = NDArray[np.intp]
"""Of some of the arms, ascending."""

METRES_PER_RADIAN = 0.2
"""How much an error of orientation counts on a UR10."""
FINEST_M = 0.001
"""Below this distance, speeds are magnified no further."""
FINEST_GAIN_M = 0.003
"""Halving the distance pays alike down to about here."""
CLOSE_M = 0.01
"""The gap behind a moving target is measured by this."""
FELT_M = 0.15
"""An obstacle is felt from this distance on, by a UR10."""
FORESIGHT_S = 1.5
"""A sphere's path is looked at this far ahead."""
ALERT_M, ALERT_S = 0.04, 0.4
"""A sphere alerts an arm that it will miss by less than this length, and what it travels in this time."""
GRASP_M = 0.003
"""Fingers count as on a body within this."""
WRIST_SPARE_RAD = 1.5
"""Wrist 1 wants this much more room for each metre that is left, as shoulder and elbow are still to turn."""


class GoalConfigurations(NamedTuple):
    """The k joint positions that attain each of n poses."""

    pose: Array
    """The tip's position and the rotation's nine numbers, (n, 12)."""
    joints: Array
    """(n, k, 6)."""
    detour: Array
    """How much farther each counts than it is, in m, (n, k)."""


class Goal(NamedTuple):
    """What a task asks of n arms at one moment, and what else it puts before them."""

    position: Array
    """(n, 3)."""
    rotation: Array | None = None
    """Of tool0, (n, 3, 3), where the orientation matters."""
    velocity: Array | None = None
    """(n, 3), where the target moves."""
    bodies: Mapping[str, Array] = {}
    """Where the scene's moving bodies are, each (n, 3)."""
    waiting: Flags | None = None
    """The arms that have no target yet. They stand, whatever their action."""
    extra: Mapping[str, Array] = {}
    """Whatever else the task's own observations need, a row for each arm."""
    spheres: Spheres | None = None
    """Moving obstacles, where there are any."""
    flight: Array | None = None
    """The free ball's position and velocity while nothing has touched it, (n, 2, 3). See `Arm.throw`."""
    configurations: GoalConfigurations | None = None
    """An environment adds them for `rewards.nearing_configuration`. A running policy does not have them."""
    body: str | None = None
    """The free body that is to get to the position, in place of the tip."""
    on: str | None = None
    """Another one, on whose top that body is to stand. The position then follows it."""


class Situation:
    """The arms and their goal at one moment. Each quantity is computed when it is first asked for."""

    def __init__(
        self, plant: Plant, arm: ArmState, goal: Goal, memory: Mapping[str, Any] = {}, frames: Array | None = None
    ) -> None:
        self.plant, self.arm, self.goal = plant, arm, goal
        self.target = goal.position
        """(n, 3)."""
        if goal.on:
            heights = self.body_size[:, 2] + self.size_of(goal.on)[:, 2]
            self.target = self.objects[goal.on].position + np.outer(heights / 2, (0, 0, 1))
        self.memory = memory
        """The task's."""
        if frames is not None:
            self.frames = frames

    def toward(self, goal: Goal) -> Self:
        """The same arms with another goal."""
        return type(self)(self.plant, self.arm, goal, self.memory, self.frames)

    def rows(self, ids: Ids) -> Self:
        arm, goal, memory = (_rows(each, ids) for each in (self.arm, self.goal, self.memory))
        return type(self)(self.plant, arm, goal, memory, self.frames[:, ids])

    @cached_property
    def frames(self) -> Array:
        """The six links, (6, n, 4, 4). Each joint turns about its frame's z."""
        return self.plant.kinematics.frames(self.arm.position)

    @cached_property
    def tool_pose(self) -> Array:
        """Of tool0, (n, 4, 4)."""
        return self.frames[5]

    @cached_property
    def tool_position(self) -> Array:
        """Of the aimed tip, (n, 3)."""
        return np.vecdot(self.tool_pose[:, :3], self.plant.tip_point)

    @cached_property
    def tool_orientation(self) -> Array:
        """Of tool0, as quaternions x, y, z, w, (n, 4)."""
        return quaternion_of(self.tool_pose[:, :3, :3])

    @cached_property
    def target_orientation(self) -> Array:
        """The same of a goal that has a rotation."""
        assert self.goal.rotation is not None
        return quaternion_of(self.goal.rotation)

    @cached_property
    def error(self) -> Array:
        """To the target from the tip, or from the goal's body, (n, 3)."""
        return self.target - (self.body.position if self.goal.body else self.tool_position)

    @cached_property
    def distance(self) -> Array:
        """That error's length, (n,)."""
        return length(self.error)

    @cached_property
    def angle(self) -> Array:
        """Between the tool's orientation and the goal's, in rad, (n,). It is 0 where the goal has none."""
        if self.goal.rotation is None:
            return np.zeros(len(self.target))
        if self.plant.joints < 6:  # Wrist 3 stands, so only the direction of the z axis counts.
            return length(self.swing)
        return angle_between(self.goal.rotation.reshape(-1, 9), self.tool_pose[:, :3, :3].reshape(-1, 9))

    @cached_property
    def sought(self) -> Array:
        """The target, drawn in to the plant's range, (n, 3)."""
        return self.target / np.maximum(length(self.target)[:, None] / self.plant.range, 1)

    @cached_property
    def polar(self) -> tuple[Array, Array, Array, Array]:
        """The tip's distance from the base's axis and its bearing, and the target's. Each is (n, 1)."""
        return *polar(self.tool_position), *polar(self.sought)

    @cached_property
    def base_turn(self) -> Array:
        """What would bring the tip to the target's bearing within the base joint's range, (n, 1)."""
        _, bearing, _, wanted = self.polar
        limits = self.plant.limits
        return open_turn(wanted - bearing, self.arm.position[:, :1], limits.lower[0], limits.upper[0])

    @cached_property
    def arc_error(self) -> Array:
        """Like `error`, but round the base and not through it: outward, along the arc, and upward. (n, 3)."""
        radius, bearing, wanted, _ = self.polar
        up = self.sought[:, 2:] - self.tool_position[:, 2:]
        return turned(np.concatenate([wanted - radius, np.sqrt(wanted * radius) * self.base_turn, up], axis=1), bearing)

    @cached_property
    def swing(self) -> Array:
        """What would point the tool's z axis as the goal's, as a rotation vector, (n, 3).

        Like `arc_error`, it goes along an arc: round wrist 1's axis, in the direction that its range leaves open.
        """
        assert self.goal.rotation is not None
        pole, own, wanted = self.axes[3], self.axes[5], self.goal.rotation[:, :, 2]
        normal, far_normal = cross(pole, own), cross(pole, wanted)
        sine, far_sine, limits = length(normal), length(far_normal), self.plant.limits
        tilt = np.arctan2(far_sine, np.vecdot(pole, wanted)) - np.arctan2(sine, np.vecdot(pole, own))
        turn = np.arctan2(np.vecdot(normal, wanted), np.vecdot(normal, far_normal))
        spare = WRIST_SPARE_RAD * np.minimum(length(self.arc_error) / self.plant.size, 1)
        turn = open_turn(turn, self.arm.position[:, 3], limits.lower[3] + spare, limits.upper[3] - spare)
        return pole * (turn * np.sqrt(sine * far_sine))[:, None] + normal * (tilt / (sine + TINY))[:, None]

    @cached_property
    def twist(self) -> Array:
        """The turn about that axis that is then left, within wrist 3's range, (n, 1). It is 0 if that joint stands."""
        assert self.goal.rotation is not None
        if self.plant.joints < 6:
            return self.distance[:, None] * 0
        seen, limits = self.tool_pose[:, :3, :2].mT @ self.goal.rotation[:, :, :2], self.plant.limits
        turn = np.arctan2(seen[:, 1, :1] - seen[:, 0, 1:], seen[:, 0, :1] + seen[:, 1, 1:])
        return open_turn(turn, self.arm.position[:, 5:], limits.lower[5], limits.upper[5])

    @cached_property
    def wrists(self) -> tuple[Array, Array]:
        """Where the axes of wrist 2 and wrist 3 meet, and where they will with the tool on its target. Each (n, 3)."""
        assert self.goal.rotation is not None
        lever = self.plant.tip + np.array([0, 0, self.plant.scene.robot.lengths[5]])
        own, wanted = (np.vecdot(rotation, lever) for rotation in (self.tool_pose[:, :3, :3], self.goal.rotation))
        return self.tool_position - own, self.sought - wanted

    @cached_property
    def remaining(self) -> Array:
        """What is left to do, as one length: the error along its arc, and the swing and twist where they matter."""
        if self.goal.rotation is None:
            return length(self.arc_error)
        return length(self.arc_error) + METRES_PER_RADIAN * self.plant.size * np.hypot(
            length(self.swing), self.twist[:, 0]
        )

    @cached_property
    def scale(self) -> Array:
        """The length by which errors are observed and speeds allowed, (n, 1). It is 0 for an arm that should rest."""
        left = self.remaining if self.goal.spheres is None else self.remaining + self.alert
        return (left if self.goal.velocity is None else left + self.plant.look_ahead * length(self.goal.velocity))[
            :, None
        ]

    @cached_property
    def speed_unit(self) -> Array:
        """The allowed speed of each driven joint, but never 0, (n, joints). Speeds are seen as shares of it."""
        return self.plant.allowed_speed(self.scale + FINEST_M)

    @cached_property
    def elbow_drop(self) -> Array:
        """How far the elbow hangs below the line from shoulder to wrist, in m for a UR10, (n,)."""
        shoulder, elbow, wrist = self.frames[1:4, :, 2, 3]
        return np.maximum((shoulder + wrist) / 2 - elbow, 0) / self.plant.size

    @cached_property
    def axes(self) -> Array:
        """Of the joints, which are the angular Jacobian, (6, n, 3)."""
        return self.frames[:, :, :3, 2]

    @cached_property
    def jacobian(self) -> Array:
        """The linear Jacobian: how the tip moves with each joint, in m/rad, (6, n, 3)."""
        return cross(self.axes, self.tool_position - self.frames[:, :, :3, 3])

    @cached_property
    def tool_velocity(self) -> Array:
        """Of the tip, as commanded, (n, 3)."""
        return (self.jacobian * self.arm.reference.velocity.T[..., None]).sum(axis=0)

    @cached_property
    def collision_centres(self) -> Array:
        """The centres of the arm's collision spheres, (3, b, n)."""
        return self.plant.collision_spheres.centres(self.frames)

    @cached_property
    def box_gaps(self) -> Gaps:
        """To the scene's fixed obstacles."""
        return self.plant.collision_spheres.gaps(self.collision_centres, self.plant.obstacles)

    @cached_property
    def _near_gaps(self) -> Gaps:
        return self.plant.collision_spheres.gaps(self.collision_centres, self.plant.obstacles, FELT_M * self.plant.size)

    def gaps_within(self, distance: float) -> Gaps:
        """The same to at least those that are so near, in any order. Among many obstacles, that is far quicker."""
        return self._near_gaps if distance <= FELT_M * self.plant.size else self.box_gaps

    @cached_property
    def spheres(self) -> Spheres:
        """The goal's, or an absent one where it has none."""
        if self.goal.spheres is not None and self.goal.spheres.radius.shape[1]:
            return self.goal.spheres
        nowhere = self.target[:, None] * 0
        return Spheres(nowhere, nowhere, nowhere[..., 0])

    @cached_property
    def sphere_gaps(self) -> Gaps:
        return self.plant.collision_spheres.passing(self.collision_centres, self.spheres)[0]

    @cached_property
    def sphere_clearance(self) -> Array:
        """The smallest gap between the arm and a sphere, (n,)."""
        return self.sphere_gaps.size.min(axis=(0, 1))

    @cached_property
    def passing(self) -> tuple[Gaps, Array]:
        """By how much the spheres will miss an arm that stands, and in how many seconds."""
        return self.plant.collision_spheres.passing(self.collision_centres, self.spheres, FORESIGHT_S)

    @cached_property
    def alert(self) -> Array:
        """About how far the arm has to dodge, (n,). It keeps the allowed speed up at the target."""
        wanted = ALERT_M + ALERT_S * length(self.spheres.velocity).T
        return np.maximum((wanted - self.passing[0].size.min(axis=1)).max(axis=0), 0)

    @cached_property
    def collision(self) -> Flags:
        """Whether the arm or a free body touched what it may not in the last cycle, or what moves does now. (n,)."""
        touched = self.arm.collision if self.goal.spheres is None else self.arm.collision | (self.sphere_clearance < 0)
        if not (bodies := [body for body in self.plant.scene.bodies if body.kind == "moving"]):
            return touched
        middles = np.array([self.goal.bodies[body.name] for body in bodies]).transpose(2, 0, 1)[:, :, None]
        solids = Solids.of(bodies)._replace(middle=middles)
        return touched | (self.plant.collision_spheres.gaps(self.collision_centres, solids).size.min(axis=(0, 1)) < 0)

    @cached_property
    def failed(self) -> Flags:
        """Whether the task's `failure` holds, (n,)."""
        return np.zeros(len(self.target), dtype=bool)

    @cached_property
    def commanded(self) -> Self:
        """The same with the arms at their references."""
        arm = self.arm._replace(position=self.arm.reference.position, velocity=self.arm.reference.velocity)
        return type(self)(self.plant, arm, self.goal, self.memory)

    @cached_property
    def tool_yaw(self) -> Array:
        """Of `tool0`'s x axis, (n, 1)."""
        return np.arctan2(self.tool_pose[:, 1, :1], self.tool_pose[:, 0, :1])

    @cached_property
    def tool_height(self) -> Array:
        """Of the tip above the floor, or above the task's table, (n,)."""
        return self.plant.scene.mounting.height(self.tool_position) - self.plant.floor

    # Where the scene touches.

    @property
    def _touch(self) -> Touch:
        if not self.arm.touch:
            raise ValueError("nothing touches in this task: it has no free bodies and no contacts")
        return self.arm.touch

    @property
    def objects(self) -> Mapping[str, FreeBody]:
        """The free bodies, by name."""
        return self._touch.objects

    @property
    def wrench(self) -> Array:
        """The force and the torque of all contacts on the tool, in `tool0`, (n, 6)."""
        return self._touch.wrench

    @property
    def peak_force(self) -> Array:
        """The size of that force at its largest in the last cycle, (n,)."""
        return self._touch.peak_force

    @property
    def gripper_width(self) -> Array:
        """Between the fingers, (n,)."""
        return self._touch.gripper_width

    @property
    def grip(self) -> Array:
        """The width that was last commanded, (n,)."""
        return self._touch.grip

    @property
    def body(self) -> FreeBody:
        """The goal's."""
        if not self.goal.body:
            raise ValueError("this task's goal names no body")
        return self.objects[self.goal.body]

    def size_of(self, name: str) -> Array:
        """The edges of the box around a free body's own shape, in this episode, (n, 3)."""
        return 2 * self.plant.scene.objects_by_name[name].half_size * self.objects[name].scale[:, None]

    @cached_property
    def body_size(self) -> Array:
        return self.size_of(self.goal.body or "")

    @cached_property
    def body_bearing(self) -> Array:
        """Of the goal's body from the tip, (n, 1)."""
        return polar(self.body.position - self.tool_position)[1]

    @cached_property
    def body_width(self) -> Array:
        """Of the goal's body, along the axis on which the fingers close, (n,)."""
        along = np.abs(np.vecdot(self.body.rotation.mT, self.tool_pose[:, None, :3, 0])) * self.body_size
        shape = self.plant.scene.objects_by_name[self.goal.body or ""].shape
        if shape == "cylinder":
            return length(along[:, :2]) + along[:, 2]
        return along.sum(axis=1) if shape == "box" else self.body_size[:, 0]

    @cached_property
    def holds(self) -> Flags:
        """Whether the goal's body is between fingers that press on it, (n,)."""
        near = length(self.body.position - self.tool_position) < length(self.body_size) / 2
        least, most = self.body_size.min(axis=1) - GRASP_M, self.body_width + GRASP_M  # Noise only widens a body.
        return near & (self.grip < least) & (least < self.gripper_width) & (self.gripper_width < most)

    @cached_property
    def to_go(self) -> Array:
        """How far the tip has to go next: to the goal's body, or with it or without any to the target, (n,)."""
        if not self.goal.body:
            return self.distance
        return np.where(self.holds, self.distance, length(self.body.position - self.tool_position))


class Step(NamedTuple):
    """One action cycle of n arms: the argument of a reward, which gives (n,) numbers for it."""

    before: Situation
    """The `Situation` in which the action was chosen."""
    action: Array
    """(n, joints)."""
    after: Situation
    """The `Situation` one cycle later."""
    success: Flags
    """Whether the episode ends here as a success, (n,)."""


def _rows(value: Any, ids: Ids) -> Any:
    if isinstance(value, tuple):
        return type(value)(*(_rows(each, ids) for each in value))
    if isinstance(value, Mapping):
        return {name: _rows(each, ids) for name, each in value.items()}
    return value if isinstance(value, str | None) else value[ids]
