"""What a real arm's `robot_description` tells: its model, its calibration, its joints' limits, and its shapes."""

import math
from dataclasses import replace

import numpy as np

from ur10_reach_env.robots.joints import Array
from ur10_reach_env.robots.model import CALIBRATION_TOLERANCE_M, model_in_words
from ur10_reach_env.robots.poses import to_numbers
from ur10_reach_env.scene.bodies import Body
from ur10_reach_env.scene.cell import MAX_BODIES, ROUNDING_RAD
from ur10_reach_env.scene.importing.entries import entries, keep_within_reach, primitives
from ur10_reach_env.scene.importing.solids import BASE, CORNERS, TOOL, Primitive, moved
from ur10_reach_env.scene.importing.urdf import Urdf
from ur10_reach_env.scene.mounting import ASKEW_RAD
from ur10_reach_env.scene.scene import Scene
from ur10_reach_env.scene.urdf import describe_robot

SAME_M = 0.001


class Description(Urdf):
    def __init__(self, urdf: str, prefix: str = "") -> None:
        """Raises a ValueError unless it is of a supported model."""
        try:
            super().__init__(urdf, prefix=prefix)
        except ValueError as error:
            raise ValueError(f"robot_description is refused: {error}") from None
        if self.prefix is None or not self.has_tool0:
            raise ValueError(f"robot_description has no UR arm from {prefix}{BASE} to {prefix}{TOOL}")

    @property
    def speed(self) -> Array:
        """Each joint's limit, in rad/s. CAD exports write 0 for none."""
        speed = np.array([joint.number("limit", "velocity") for joint in self.joints])
        return np.where(speed > 0, speed, math.inf)

    def applied_to(self, scene: Scene) -> Scene:
        """With this calibration, and within the ranges of both. Refuses another model, mounting or tool."""
        if scene.robot.name not in [robot.name for robot in self.robots]:
            raise ValueError(
                f"robot_description is of {model_in_words(self.kinematics)}, but the policy or the cell is for a "
                f"{scene.robot.title}: set robot to {self.robots[0].name}, with a policy for it"
            )
        self._require_mounting(scene)
        if self.flange != TOOL:
            self._require_tool(scene)
        lower, upper = np.transpose([joint.limits for joint in self.joints])
        cell = scene.cell.replace(kinematics=self.kinematics.calibration)
        if max((lower - scene.lower).max(), (scene.upper - upper).max()) > ROUNDING_RAD:
            ranges = np.column_stack([np.maximum(lower, scene.lower), np.minimum(upper, scene.upper)])
            cell = cell.replace(joint_limits=ranges.tolist())
        return replace(scene, cell=cell)

    def with_shapes(self, scene: Scene) -> tuple[Scene, str]:
        """The scene with the shapes that are not the arm's own and that its cell lacks, and sentences that say so."""
        try:
            found = self.surroundings()
            keep_within_reach(found, scene.robot, np.eye(4))
            left_out = list(found.notes)
            known = [_outline(body, BASE) for body in scene.obstacles]
            known += [_outline(body, TOOL) for body in scene.tool_bodies]
            known += [_outline(s, TOOL) for s in primitives(Urdf(describe_robot(scene)).surroundings(), 2 * MAX_BODIES)]
            new = [solid for solid in primitives(found, MAX_BODIES) if not _among(known, _outline(solid, solid.frame))]
            taken = [body.name for body in (*scene.obstacles, *scene.tool_bodies, *scene.bodies)]
            guarded = replace(scene, cell=scene.cell.replace(bodies=[*scene.cell.bodies, *entries(new, taken)]))
        except (ValueError, OSError) as error:
            raise ValueError(f"the guard cannot keep clear of what robot_description holds: {error}") from None
        names = ", ".join(dict.fromkeys(solid.name for solid in new))
        return guarded, " ".join([f"From robot_description: {names}."] * bool(new) + left_out)

    def _require_mounting(self, scene: Scene) -> None:
        """UR's own description starts at the base, and so says nothing of how that is mounted."""
        base = self._anchors[BASE]
        pose = self.tree.pose(base, self.tree.root)
        if base != self.tree.root and not scene.mounting.agrees(pose[2, :3]):
            tilt, numbers = math.degrees(math.acos(np.clip(pose[2, 2], -1, 1))), to_numbers(pose).round(4) + 0
            raise ValueError(
                f"robot_description has {base} tilted by {tilt:.0f} degrees, at {numbers.tolist()}, unlike the cell's "
                f"base_pose of {list(scene.mounting.base_pose)}: give both the same roll and pitch"
            )

    def _require_tool(self, scene: Scene) -> None:
        pose = self.tree.pose(f"{self.prefix}{TOOL}", self._anchors[TOOL])
        if (turn := math.acos(np.clip((np.trace(pose) - 2) / 2, -1, 1))) > ASKEW_RAD:
            raise ValueError(
                f"robot_description has tool0 turned by {math.degrees(turn):.0f} degrees on the flange: leave tool0 "
                "as UR has it, and give your tool a link of its own"
            )
        if math.dist(offset := pose[:3, 3], scene.tool_offset) > CALIBRATION_TOLERANCE_M:
            raise ValueError(
                f"robot_description has tool0 {1000 * math.hypot(*offset):.0f} mm off the flange. If your tool's tip "
                f"is there, give the cell tool_offset: {(offset.round(4) + 0).tolist()} and a tool_radius"
            )


def _outline(solid: Body | Primitive, frame: str) -> tuple[tuple[str, str], Array]:
    """What tells one shape from another. A sphere's turn does not."""
    corners = CORNERS * solid.half_size
    return (solid.shape, frame), corners + solid.pose[:3, 3] if solid.shape == "sphere" else moved(corners, solid.pose)


def _among(known: list[tuple[tuple[str, str], Array]], outline: tuple[tuple[str, str], Array]) -> bool:
    return any(kind == outline[0] and np.abs(corners - outline[1]).max() < SAME_M for kind, corners in known)
