"""robo-gym's RobotServer service. An action takes one cycle, however long the client waits between two."""

from typing import Any

import numpy as np

from ur10_reach_env.arms.base import ArmState
from ur10_reach_env.arms.wire import Empty
from ur10_reach_env.robots.joints import JOINTS, Array
from ur10_reach_env.scene.mujoco import quaternion_of_pose
from ur10_reach_env.server.listener import Methods, unary
from ur10_reach_env.server.messages import Action, State, Success
from ur10_reach_env.server.objects import PARKED, ContactSensor, Path, path_of
from ur10_reach_env.server.served_arm import ServedArm, checked_row, required
from ur10_reach_env.server.settings import SOLID_OBJECT_WORLD

NAMES = ("base", "shoulder", "elbow", "wrist_1", "wrist_2", "wrist_3")
ALPHABETICAL = np.argsort(JOINTS)  # Base and elbow change places, so the same indices lead back.
POSE = [*(f"translation_{axis}" for axis in "xyz"), *(f"rotation_{axis}" for axis in "xyzw")]
POSITION_KEYS = [f"{name}_joint_position" for name in NAMES]
OBJECT_KEYS = [f"object_0_to_ref_{part}" for part in POSE]
ROBOT_KEYS = [
    *(f"{NAMES[joint]}_joint_{quantity}" for quantity in ("position", "velocity") for joint in ALPHABETICAL),
    *(f"ee_to_ref_{part}" for part in POSE),
    "in_collision",
]
KEYS = {
    "only_robot": ROBOT_KEYS,
    "1object": OBJECT_KEYS + ROBOT_KEYS,
    "1moving2points": OBJECT_KEYS + ROBOT_KEYS + [f"forearm_to_ref_{part}" for part in POSE],
}
HEAD_START_CYCLES = 20
"""robo-gym's own server lets the object move for so long before a reset ends."""
AXIS_SIGNS = {"base_link": np.array([1, 1, 1]), "base": np.array([-1, -1, 1])}
"""From `base_link` to each reference frame, and back."""


class RoboGymService:
    def __init__(self, served: ServedArm) -> None:
        self._served = served
        self._limits = served.limits
        self._signs = AXIS_SIGNS[served.settings.reference_frame]
        self._mode, self._keys = served.settings.rs_mode, KEYS[served.settings.rs_mode]
        self._marker = "ball" if self._mode == "1moving2points" else "target"  # A guard would aim at a target.
        self._sensor = ContactSensor(served.arm.scene) if served.settings.world_name == SOLID_OBJECT_WORLD else None
        self._path: Path | None = None
        self._cycles, self._rng = 0, np.random.default_rng()
        self._collided = False

    def methods(self) -> Methods:
        return {
            "GetState": unary(self._get_state, Empty),
            "SetState": unary(self._set_state, State),
            "SendAction": unary(self._send_action, Action),
            "SendActionGetState": unary(self._send_action_get_state, Action),
        }

    def _get_state(self, request: Any, client: str) -> Any:
        with self._served.held():
            return self._state()

    def _set_state(self, request: Any, client: str) -> Any:
        joints, path = self._start_pose(request), self._given_path(request)
        moving = self._mode == "1moving2points"
        with self._served.held():
            markers = self._markers(path, HEAD_START_CYCLES) or ({self._marker: PARKED} if moving else {})
            arm = self._served.reset(client, joints, markers)
            self._path, self._cycles, self._collided = path if moving else None, HEAD_START_CYCLES, False
            self._latch(arm)
        return Success(success=True)

    def _send_action(self, request: Any, client: str) -> Any:
        return Success(success=self._send_action_get_state(request, client).success)

    def _send_action_get_state(self, request: Any, client: str) -> Any:
        goal = self._served.checked_joints(checked_row("an action", request.action, 6)[:, ALPHABETICAL])
        with self._served.held():
            before = self._served.state
            after = before
            if not before.lost.item():
                markers = self._markers(self._path, self._cycles + 1)
                after = self._served.step(client, self._limits.toward(before.reference, goal), markers)
            if after.lost.item():
                raise ConnectionError("the simulator died and was restarted, so this episode is lost: reset")
            self._cycles += 1
            self._latch(after)
            return self._state()

    def _start_pose(self, request: Any) -> Array:
        values = dict(request.state_dict)
        if request.state and not values:
            values = dict(zip(self._keys, checked_row("a state", request.state, len(self._keys))[0], strict=True))
        return self._served.checked_joints(checked_row("the joint positions", required(values, POSITION_KEYS), 6))

    def _given_path(self, request: Any) -> Path | None:
        function = request.string_params.get("object_0_function")
        if function is None:
            return None
        if self._mode == "only_robot":
            raise ValueError("this server has no object: start it with rs_mode 1object or 1moving2points")
        if self._mode == "1object" and function != "fixed_position":
            raise ValueError(f"with rs_mode 1object, object_0_function must be fixed_position, not {function!r:.60}")
        return path_of(function, dict(request.float_params), self._rng)

    def _markers(self, path: Path | None, cycles: int) -> dict[str, Array]:
        return {self._marker: path(cycles * self._limits.period) * self._signs} if path else {}

    def _latch(self, arm: ArmState) -> None:
        self._collided |= arm.collision.item()
        if self._sensor and self._marker in self._served.markers:
            self._collided |= self._sensor.touches(arm.position, self._served.markers[self._marker])

    def _state(self) -> Any:
        arm = self._served.state
        frames = self._served.arm.kinematics.frames(arm.position)[:, 0]
        parts = [arm.position[0, ALPHABETICAL], arm.velocity[0, ALPHABETICAL], *self._pose(frames[5]), [self._collided]]
        if self._mode != "only_robot":
            position = self._served.markers.get(self._marker, np.zeros((1, 3)))[0]
            parts = [position * self._signs, [0, 0, 0, 1], *parts]
        if self._mode == "1moving2points":
            parts += self._pose(frames[2])
        values = np.concatenate(parts).tolist()
        return State(state=values, state_dict=dict(zip(self._keys, values, strict=True)), success=True)

    def _pose(self, frame: Array) -> tuple[Array, Array]:
        seen = frame[:3] * self._signs[:, None]
        return seen[:, 3], quaternion_of_pose(seen)[[1, 2, 3, 0]]
