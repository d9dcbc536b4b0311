"""What a real arm's `robot_description` tells: its model, its calibration, and its joints' ranges and speeds."""

import math
from dataclasses import replace
from xml.etree import ElementTree

import numpy as np

from ur10_reach_env.robots.joints import JOINTS, Array
from ur10_reach_env.robots.kinematics import Kinematics, pose_in_root
from ur10_reach_env.robots.model import CALIBRATION_TOLERANCE_M, identify, model_in_words
from ur10_reach_env.robots.poses import to_numbers
from ur10_reach_env.scene.cell import ROUNDING_RAD
from ur10_reach_env.scene.mounting import ASKEW_RAD
from ur10_reach_env.scene.scene import Scene


class Description:
    def __init__(self, urdf: str, prefix: str = "") -> None:
        """Raises a ValueError unless it is of a supported model."""
        self._urdf, self._prefix = urdf, prefix
        # People move tool0 to their tool's tip. UR's description has wrist_3_link on the flange too.
        self.flange = "tool0" if identify(Kinematics.from_urdf(urdf, prefix)) else "wrist_3_link"
        """The link that lies where UR has `tool0`."""
        self.kinematics = Kinematics.from_urdf(urdf, prefix, self.flange)
        self.robots = identify(self.kinematics)
        """The models that it can be of. Some share their kinematics."""
        if not self.robots:
            raise ValueError(f"robot_description is of {model_in_words(self.kinematics)}")

    @property
    def speed(self) -> Array:
        """Each joint's limit, in rad/s. CAD exports write 0 for none."""
        speed = self._of_joints("limit", "velocity", math.inf)
        return np.where(speed > 0, speed, math.inf)

    def applied_to(self, scene: Scene) -> Scene:
        """With this calibration, and within the ranges of both. Refuses another model, mounting or tool."""
        if scene.robot.name not in [robot.name for robot in self.robots]:
            raise ValueError(
                f"robot_description is of {model_in_words(self.kinematics)}, but the policy or the cell is for a "
                f"{scene.robot.title}: set robot to {self.robots[0].name}, with a policy for it"
            )
        self._require_mounting(scene)
        if self.flange != "tool0":
            self._require_tool(scene)
        lower, upper = self._range("lower", -math.inf).max(axis=0), self._range("upper", math.inf).min(axis=0)
        cell = scene.cell.replace(kinematics=self.kinematics.calibration)
        if max((lower - scene.lower).max(), (scene.upper - upper).max()) > ROUNDING_RAD:
            ranges = np.column_stack([np.maximum(lower, scene.lower), np.minimum(upper, scene.upper)])
            cell = cell.replace(joint_limits=ranges.tolist())
        return replace(scene, cell=cell)

    def _require_mounting(self, scene: Scene) -> None:
        """UR's own description starts at the base, and so says nothing of how that is mounted."""
        base, pose = self._prefix + "base_link", self._pose("base_link")
        children = ElementTree.fromstring(self._urdf).findall("joint/child")
        if any(child.get("link") == base for child in children) and not scene.mounting.agrees(pose[2, :3]):
            tilt, numbers = math.degrees(math.acos(np.clip(pose[2, 2], -1, 1))), to_numbers(pose).round(4) + 0
            raise ValueError(
                f"robot_description has {base} tilted by {tilt:.0f} degrees, at {numbers.tolist()}, unlike the cell's "
                f"base_pose of {list(scene.mounting.base_pose)}: give both the same roll and pitch"
            )

    def _require_tool(self, scene: Scene) -> None:
        moved = np.linalg.solve(self._pose(self.flange), self._pose("tool0"))
        if (turn := math.acos(np.clip((np.trace(moved) - 2) / 2, -1, 1))) > ASKEW_RAD:
            raise ValueError(
                f"robot_description has tool0 turned by {math.degrees(turn):.0f} degrees on the flange: leave tool0 "
                "as UR has it, and give your tool a link of its own"
            )
        if math.dist(offset := moved[:3, 3], scene.tool_offset) > CALIBRATION_TOLERANCE_M:
            raise ValueError(
                f"robot_description has tool0 {1000 * math.hypot(*offset):.0f} mm off the flange. If your tool's tip "
                f"is there, give the cell tool_offset: {(offset.round(4) + 0).tolist()} and a tool_radius"
            )

    def _pose(self, link: str) -> Array:
        return pose_in_root(self._urdf, self._prefix + link)

    def _range(self, side: str, unlimited: float) -> Array:
        """One end of each joint's range: as its hard limit gives it, and as its soft one does."""
        hard, soft = ("limit", side), ("safety_controller", f"soft_{side}_limit")
        return np.array([self._of_joints(*each, unlimited) for each in (hard, soft)])

    def _of_joints(self, tag: str, attribute: str, default: float) -> Array:
        joints = ElementTree.fromstring(self._urdf).findall("joint")
        found = {joint.get("name"): each.get(attribute, default) for joint in joints for each in joint.findall(tag)}
        return np.array([found.get(self._prefix + name, default) for name in JOINTS], dtype=float)
