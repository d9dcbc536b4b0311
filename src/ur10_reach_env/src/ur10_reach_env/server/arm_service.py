"""Our own service, which carries a whole reference in double precision. arms/remote.py is its client."""

from collections.abc import Iterator
from typing import Any

import grpc

from ur10_reach_env.arms.fit import body_rows, other_obstacles
from ur10_reach_env.arms.wire import ARM_PROTOCOL, MARKERS, Command, Description, Empty, Reply
from ur10_reach_env.robots.motion import Reference
from ur10_reach_env.server.listener import Methods, reporting, unary
from ur10_reach_env.server.served_arm import ServedArm, checked_marker, checked_row


class ArmService:
    def __init__(self, served: ServedArm) -> None:
        self._served = served

    def methods(self) -> Methods:
        return {
            "Describe": unary(self._describe, Empty),
            "Drive": grpc.stream_stream_rpc_method_handler(self._drive, Command.FromString, Reply.SerializeToString),
        }

    def _describe(self, request: Any, client: str) -> Any:
        arm, settings = self._served.arm, self._served.settings
        scene = arm.scene
        return Description(
            protocol=ARM_PROTOCOL,
            sim=settings.sim,
            real=arm.real,
            period=arm.period,
            base_height=scene.mounting_height,
            table=settings.table,
            kinematics=arm.kinematics.terms.ravel(),
            robot=scene.robot.name,
            tool_offset=scene.tool_offset,
            tool_radius=scene.tool_radius,
            boxes=scene.boxes.ravel(),
            lower=scene.lower,
            upper=scene.upper,
            tool_mass=scene.tool_mass,
            tool_centre=scene.tool_centre,
            up=scene.mounting.up,
            bodies=other_obstacles(scene).ravel(),
            tool_bodies=body_rows(scene.tool_bodies).ravel(),
            tool_is_cylinder=scene.cell.tool_shape == "cylinder",
        )

    def _drive(self, commands: Iterator[Any], context: grpc.ServicerContext) -> Iterator[Any]:
        """The stream has the arm to itself for as long as it lasts."""
        client = object()
        with reporting(context), self._served.held():
            for command in commands:
                yield self._obey(client, command)

    def _obey(self, client: object, command: Any) -> Any:
        position = self._served.checked_joints(checked_row("a position", command.position, 6))
        markers = {name: checked_marker(name, at) for name in MARKERS if (at := getattr(command, name))}
        if command.reset:
            state = self._served.reset(client, position, markers)
        else:
            reference = Reference(position, checked_row("a velocity", command.velocity, 6))
            state = self._served.step(client, reference, markers)
        return Reply(
            position=state.position[0].tolist(),
            velocity=state.velocity[0].tolist(),
            reference_position=state.reference.position[0].tolist(),
            reference_velocity=state.reference.velocity[0].tolist(),
            collision=state.collision.item(),
            lost=state.lost.item(),
        )
