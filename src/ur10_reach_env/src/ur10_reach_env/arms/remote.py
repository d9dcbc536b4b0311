"""Arms behind robot servers, over gRPC."""

import math
import queue
import time
from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from typing import Any

import grpc
import numpy as np
from numpy.typing import NDArray

from ur10_reach_env.arms.base import Arm, ArmState
from ur10_reach_env.arms.fit import mismatch, server_options
from ur10_reach_env.arms.wire import ARM_PROTOCOL, ARM_SERVICE, MARKERS, Command, Description, Empty, Reply
from ur10_reach_env.robots.joints import Array
from ur10_reach_env.robots.kinematics import Kinematics
from ur10_reach_env.robots.motion import Reference
from ur10_reach_env.scene.scene import Scene

CONNECT_TIMEOUT_S = 5
REPLY_TIMEOUT_S = 120.0  # A server may have to restart Gazebo, or to drive a real arm to its start.
WATCH_S = 0.5


class RemoteArm(Arm):
    """One arm for each of the first `count` addresses. After an error, a reset connects again."""

    def __init__(
        self, addresses: Sequence[str], scene: Scene, count: int, period: float, timeout: float = REPLY_TIMEOUT_S
    ) -> None:
        if len(set(addresses[:count])) < count:
            raise ValueError(f"a robot server has one arm, so {count} arms need {count} different addresses")
        super().__init__(scene, count, period)
        with ExitStack() as stack:
            self._servers = [_Server(address, timeout, stack) for address in addresses[:count]]
            for server in self._servers:
                server.require_fit(scene, period)
            descriptions = [server.description for server in self._servers]
            if len({tuple(description.kinematics) for description in descriptions}) > 1:
                raise ValueError("these servers' arms are calibrated differently: use one at a time")
            self._cleanup = stack.pop_all()
        self.real = any(description.real for description in descriptions)
        self.sims = {description.sim for description in descriptions}
        """The kinds of arm behind the servers."""
        self.kinematics = Kinematics(list(descriptions[0].kinematics))
        self._joints = np.zeros((4, count, 6))
        self._flags = np.zeros((2, count), dtype=bool)
        self._markers: list[dict[str, list[float]]] = [{} for _ in range(count)]

    def reset(self, ids: NDArray[np.intp], joints: Array) -> ArmState:
        for arm, position in zip(ids, joints.tolist(), strict=True):
            self._send(arm, reset=True, position=position)
        return self._receive(ids.tolist())

    def step(self, reference: Reference) -> ArmState:
        for arm in range(self.count):
            self._send(arm, position=reference.position[arm].tolist(), velocity=reference.velocity[arm].tolist())
        return self._receive(range(self.count))

    def aim(self, targets: Array) -> None:
        self.show("target", targets)  # One field on the wire: the server aims at it and draws it.

    def show(self, marker: str, positions: Array) -> None:
        if marker not in MARKERS:
            return
        for markers, position in zip(self._markers, positions.tolist(), strict=True):
            markers[marker] = position  # It travels with the next command.

    def close(self) -> None:
        self._cleanup.close()

    def _send(self, arm: int, **fields: Any) -> None:
        self._servers[arm].send(Command(**fields, **self._markers[arm]))
        self._markers[arm].clear()

    def _receive(self, ids: Sequence[int]) -> ArmState:
        for arm in ids:
            reply = self._servers[arm].receive()
            rows = reply.position, reply.velocity, reply.reference_position, reply.reference_velocity
            self._joints[:, arm] = [row[:] for row in rows]
            self._flags[:, arm] = reply.collision, reply.lost
        position, velocity, *reference = self._joints.copy()
        collision, lost = self._flags.copy()
        return ArmState(position, velocity, Reference(*reference), collision, lost)


class _Server:
    """A connection with one stream of commands, which is quicker than a call for each and keeps other clients out."""

    def __init__(self, address: str, timeout: float, cleanup: ExitStack) -> None:
        if not address.rpartition(":")[2].isdigit() or ":" not in address:
            raise ValueError(f"a robot server's address is host:port, not '{address}'")
        self._address, self._timeout = address, timeout
        self._channel = cleanup.enter_context(grpc.insecure_channel(address, [("grpc.enable_http_proxy", 0)]))
        cleanup.callback(self._hang_up)
        self._commands: queue.SimpleQueue[Any] = queue.SimpleQueue()
        self._stream: Any = None
        self._deadline = math.inf
        """For the reply that is due, if one is."""
        self.description = self._describe()

    def require_fit(self, scene: Scene, period: float) -> None:
        server, protocol = f"the robot server at {self._address}", self.description.protocol
        if protocol != ARM_PROTOCOL:
            older = "here" if protocol > ARM_PROTOCOL else "there"
            raise ValueError(f"{server} speaks version {protocol}, not {ARM_PROTOCOL}: upgrade ur10-rl {older}")
        if fault := mismatch(self.description, scene, period):
            options = server_options(scene, period)
            raise ValueError(f"{server} {fault}, which does not fit the task: start it with {options}")

    def send(self, command: Any) -> None:
        if self._stream is None or self._deadline < math.inf:  # The last reply never came.
            if not command.reset:
                raise ConnectionError(f"no episode is under way on the robot server at {self._address}: reset first")
            self._call()
        self._deadline = time.monotonic() + self._timeout
        self._commands.put(command)

    def receive(self) -> Any:
        try:
            reply = next(self._stream)
        except grpc.RpcError as error:
            raise self._explain(error) from None
        self._deadline = math.inf
        return reply

    def _describe(self) -> Any:
        call = self._channel.unary_unary(f"/{ARM_SERVICE}/Describe", Empty.SerializeToString, Description.FromString)
        try:
            return call(Empty(), timeout=CONNECT_TIMEOUT_S)
        except grpc.RpcError as error:
            raise self._explain(error) from None

    def _call(self) -> None:
        self._hang_up()
        if self._describe() != self.description:  # It might be a real one now.
            raise ConnectionError(f"{self._address} now serves another arm or scene: make the environment anew")
        self._commands, self._deadline = queue.SimpleQueue(), math.inf
        drive = self._channel.stream_stream(f"/{ARM_SERVICE}/Drive", Command.SerializeToString, Reply.FromString)
        self._stream = drive(self._feed(self._commands))

    def _feed(self, commands: queue.SimpleQueue[Any]) -> Iterator[Any]:
        """Runs on a thread of gRPC's. A stream has no time-out for one reply, so this also keeps the watch."""
        while True:
            try:
                if (command := commands.get(timeout=WATCH_S)) is None:
                    return
                yield command
            except queue.Empty:
                if time.monotonic() > self._deadline:
                    self._stream.cancel()
                    return

    def _hang_up(self) -> None:
        self._commands.put(None)
        if self._stream is not None:
            self._stream.cancel()

    def _explain(self, error: Any) -> Exception:
        server, code = f"the robot server at {self._address}", grpc.StatusCode
        if time.monotonic() > self._deadline and error.code() == code.CANCELLED:
            return TimeoutError(f"{server} did not answer within {self._timeout:g} s")
        match error.code():
            case code.INVALID_ARGUMENT:
                return ValueError(f"{server} refused: {error.details()}")
            case code.FAILED_PRECONDITION:
                return OSError(f"{server} refused: {error.details()}")
            case code.UNIMPLEMENTED:
                return ConnectionError(f"{self._address} is no ur10-rl robot server: start one with `ur10-rl serve`")
            case code.UNAVAILABLE | code.DEADLINE_EXCEEDED:
                return ConnectionError(
                    f"{server} cannot be reached: start it with `ur10-rl serve`, with --host if on another machine"
                )
        return ConnectionError(f"{server} failed: {error.details()}")
