"""robo-gym's RobotServer service. An action takes one cycle, however long the client waits between two."""

from typing import Any

import mujoco
import numpy as np

from ur10_reach_env.arms.wire import Empty
from ur10_reach_env.robots.joints import JOINTS, Array
from ur10_reach_env.server.listener import Methods, unary
from ur10_reach_env.server.messages import Action, State, Success
from ur10_reach_env.server.served_arm import ServedArm, checked_marker, checked_row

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
TARGET_KEYS = [f"object_0_{axis}" for axis in "xyz"]
AXIS_SIGNS = {"base_link": np.array([1, 1, 1]), "base": np.array([-1, -1, 1])}
"""From `base_link` to each reference frame, and back."""


class RoboGymService:
    def __init__(self, served: ServedArm) -> None:
        self._served = served
        self._limits = served.limits
        self._signs = AXIS_SIGNS[served.settings.reference_frame]
        self._has_object = served.settings.rs_mode == "1object"
        self._keys = OBJECT_KEYS * self._has_object + ROBOT_KEYS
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
        joints, markers = self._start_pose(request), self._target(request)
        with self._served.held():
            self._collided = self._served.reset(client, joints, markers).collision.item()
        return Success(success=True)

    def _send_action(self, request: Any, client: str) -> Any:
        return Success(success=self._send_action_get_state(request, client).success)

    def _send_action_get_state(self, request: Any, client: str) -> Any:
        goal = self._served.checked_joints(checked_row("an action", request.action, 6)[:, ALPHABETICAL])
        with self._served.held():
            before = self._served.state
            after = before
            if not before.lost.item():
                after = self._served.step(client, self._limits.toward(before.reference, goal), {})
            if after.lost.item():
                raise ConnectionError("the simulator died and was restarted, so this episode is lost: reset")
            self._collided |= after.collision.item()
            return self._state()

    def _start_pose(self, request: Any) -> Array:
        values = dict(request.state_dict)
        if request.state and not values:
            values = dict(zip(self._keys, checked_row("a state", request.state, len(self._keys))[0], strict=True))
        return self._served.checked_joints(checked_row("the joint positions", _required(values, POSITION_KEYS), 6))

    def _target(self, request: Any) -> dict[str, Array]:
        function = request.string_params.get("object_0_function")
        if function is None:
            return {}
        if not self._has_object:
            raise ValueError("this server has no object: start it with rs_mode 1object")
        if function != "fixed_position":
            raise ValueError(f"object_0_function must be fixed_position, not {function!r:.60}")
        return {"target": checked_marker("target", _required(dict(request.float_params), TARGET_KEYS)) * self._signs}

    def _state(self) -> Any:
        arm = self._served.state
        tool = self._served.arm.kinematics.tool_pose(arm.position)[0, :3] * self._signs[:, None]
        wxyz = np.empty(4)
        mujoco.mju_mat2Quat(wxyz, tool[:, :3].ravel())  # SciPy takes a good share of a Gazebo step for this.
        rotation = wxyz[[1, 2, 3, 0]]
        parts = [arm.position[0, ALPHABETICAL], arm.velocity[0, ALPHABETICAL], tool[:, 3], rotation, [self._collided]]
        if self._has_object:
            parts = [self._served.markers.get("target", np.zeros((1, 3)))[0] * self._signs, [0, 0, 0, 1], *parts]
        values = np.concatenate(parts).tolist()
        return State(state=values, state_dict=dict(zip(self._keys, values, strict=True)), success=True)


def _required(values: dict[str, float], keys: list[str]) -> list[float]:
    if missing := [key for key in keys if key not in values]:
        raise ValueError(f"the state lacks {', '.join(missing)}")
    return [values[key] for key in keys]
