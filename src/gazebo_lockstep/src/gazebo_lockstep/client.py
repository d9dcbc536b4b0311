"""A gzserver that moves only when it is told to. plugin/lockstep.cc is the other end, and describes the packets."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from enum import IntEnum
from typing import Literal, NamedTuple, NoReturn

import numpy as np
from numpy.typing import ArrayLike, NDArray

from gazebo_lockstep.process import ServerProcess
from gazebo_lockstep.touch import MAX_WIDTH_M, Touching, TouchState

POSITION_GAIN_PER_S = 50.0
MAX_PHYSICS_STEPS = 100_000  # In one cycle.
MAX_PACKET_BYTES = 1 << 16


class GazeboLostError(ConnectionError):
    """The server has died or is frozen, and the client is closed. A new `Gazebo` can take its place."""


@dataclass(frozen=True)
class Physics:
    solver: Literal["world", "quick"] = "world"
    """ODE's direct solver, which is exact and repeatable, or its iterative one, which always handles contacts."""
    max_step: float = 0.004
    """Seconds. A cycle is split into equal physics steps no longer than this."""

    def __post_init__(self) -> None:
        if self.solver not in {"world", "quick"} or not 0 < self.max_step < math.inf:
            raise ValueError(f"the solver must be 'world' or 'quick' and max_step positive, not {self}")


FAST_PHYSICS = Physics()
STOCK_PHYSICS = Physics("quick", 0.001)  # Gazebo's own defaults.


class State(NamedTuple):
    position: NDArray[np.float64]
    velocity: NDArray[np.float64]
    """The mean over the last physics step."""
    contact: bool
    """Whether anything touched anything after any physics step of the cycle, or in the pose of a reset."""
    time: float
    """Simulated seconds since the last reset."""
    ball: NDArray[np.float64] | None = None
    """Its position and velocity, (2, 3)."""
    ball_touched: bool = False
    """Whether it has touched anything since it was thrown. That does not count as `contact`."""
    touch: TouchState | None = None
    """With `touching`. The contacts that it names do not count as `contact`."""


class _Command(IntEnum):
    RESET = 0
    STEP = 1
    MARKER = 2
    SERVO = 3
    MASSES = 4
    TORQUES = 5
    THROW = 6
    PLACE = 7
    GRIP = 8


class Gazebo:
    """Starts gzserver on `world` (SDF text) and drives the revolute `joints` of `model`, from zero.

    `markers` name static models without collisions. Only `model` is reset and shown moving, and the world's sensors
    and other plugins are not stepped. Servo, masses and torques last until they are set again, also over a reset.
    A server that is silent for `timeout` seconds counts as frozen. `ball` names a model of one free link, which is out
    of the world from each reset until it is thrown. `touching` adds free bodies and a gripper, which are reset and
    shown too. Use an instance from one thread at a time.
    """

    def __init__(
        self,
        world: str,
        model: str,
        joints: Sequence[str],
        *,
        markers: Sequence[str] = (),
        ball: str | None = None,
        touching: Touching | None = None,
        physics: Physics = FAST_PHYSICS,
        gui: bool = False,
        timeout: float = 10.0,
    ) -> None:
        if not joints or len(set(joints)) < len(joints):
            raise ValueError(f"name at least one joint and each only once, not {list(joints)}")
        if not 0 < timeout < math.inf:
            raise ValueError(f"the timeout must be a positive number of seconds, not {timeout}")
        if ball and touching:
            raise ValueError("a world has either a ball or things that touch, not both")
        self.joints, self.markers, self.physics = tuple(joints), tuple(markers), physics
        settings = [("robot", model), ("solver", physics.solver)]
        settings += [("driven", name) for name in joints] + [("marker", name) for name in markers]
        settings += [("ball", ball)] if ball else []
        settings += touching.settings if touching else []
        self.ball, self.touching = ball, touching
        self._process = ServerProcess(world, settings, gui)
        self._socket = self._process.socket
        self._socket.settimeout(timeout)
        self._awaiting = self._started = False
        try:
            if not self._process.wait_for_plugin():
                self._fail("gzserver did not load the plugin")
            verdict, *lines = self._read().decode().split("\n")
            if verdict != "ready":
                raise ValueError(" ".join(lines))
            self.links = tuple(lines)
            self.set_servo()
            self.reset(np.zeros(len(joints)))
        except BaseException:
            self.close()
            raise
        self._started = True

    @property
    def pid(self) -> int:
        """Of the supervisor, whose children are gzserver and gzclient."""
        return self._process.pid

    def reset(self, position: ArrayLike) -> State:
        """Puts the joints at rest at `position`. With the `world` solver, no earlier motion leaves a trace."""
        angles = _finite("position", position, len(self.joints))
        if self._awaiting:  # An interrupted step.
            self.receive()
        self._ask([_Command.RESET], angles)
        return self.receive()

    def step(self, position: ArrayLike, velocity: ArrayLike, duration: float) -> State:
        """Runs `duration` seconds along the cubic from the previous reference to this one, which holds at the end."""
        self.send_step(position, velocity, duration)
        return self.receive()

    def send_step(self, position: ArrayLike, velocity: ArrayLike, duration: float, max_step: float = math.inf) -> None:
        """The first half of `step`. Send to several servers, then `receive` from each, and they run in parallel.

        `max_step` asks for finer physics steps in this cycle.
        """
        max_step = min(max_step, self.physics.max_step)
        longest = MAX_PHYSICS_STEPS * max_step
        if not 1e-6 <= duration <= longest:
            raise ValueError(f"duration must be between 1e-06 and {longest:g} s, not {duration}")
        steps = math.ceil(duration / max_step * (1 - 1e-12))
        count = len(self.joints)
        self._ask(
            [_Command.STEP, duration, steps], _finite("position", position, count), _finite("velocity", velocity, count)
        )

    def receive(self) -> State:
        self._require_open()
        if not self._awaiting:
            raise RuntimeError("there is no step to receive: call send_step first")
        values = np.frombuffer(self._read()).copy()
        self._awaiting = False
        if not np.isfinite(values).all():
            self._fail("gzserver's physics diverged")
        count = len(self.joints)
        state = State(values[2 : 2 + count], values[2 + count : 2 + 2 * count], bool(values[1]), float(values[0]))
        if self.touching:
            if len(values) == 2 + 2 * count:
                self._fail("the plugin is from before things could touch")
            return state._replace(touch=TouchState.of(values[2 + 2 * count :]))
        return state._replace(ball=values[-7:-1].reshape(2, 3), ball_touched=bool(values[-1])) if self.ball else state

    def throw(self, position: ArrayLike, velocity: ArrayLike) -> None:
        """Lets the ball fly from there, without waiting for the server."""
        if not self.ball:
            raise ValueError("this Gazebo was started without a ball")
        self._write([_Command.THROW], _finite("position", position, 3), _finite("velocity", velocity, 3))

    def place(self, poses: ArrayLike, scale: ArrayLike, mass: ArrayLike, friction: ArrayLike, width: float = 0) -> None:
        """Says how the k free bodies and the gripper are after the resets to come. `poses` are as in `TouchState`.

        `scale` multiplies a body's size. Its friction holds against all it touches, and of two bodies' the greater.
        Until this is called they are as the world has them, with a friction of 1.
        """
        if not self.touching:
            raise ValueError("this Gazebo was started without `touching`")
        count = len(self.touching.bodies)
        poses = _finite("poses", np.ravel(poses), 7 * count).reshape(count, 7)
        numbers = np.transpose(
            [_finite(*each, count) for each in (("scale", scale), ("mass", mass), ("friction", friction))]
        )
        if (numbers <= 0).any() or not np.allclose(np.linalg.norm(poses[:, 3:], axis=1), 1):
            raise ValueError(f"quaternions must have length 1, and the rest be positive, not {poses} and {numbers}")
        self._write([_Command.PLACE, _width(width)], np.hstack([poses, numbers]).ravel())

    def grip(self, width: float) -> None:
        """Commands the width between the fingers, until the next reset. After that they hold theirs."""
        if not (self.touching and self.touching.gripper):
            raise ValueError("this Gazebo was started without a gripper")
        self._write([_Command.GRIP, _width(width)])

    def move_marker(self, name: str, position: ArrayLike) -> None:
        """Moves a marker in the world's frame, without waiting for the server."""
        _require_known("marker", [name], self.markers)
        self._write([_Command.MARKER, self.markers.index(name)], _finite("position", position, 3))

    def set_servo(self, stiffness: ArrayLike = math.inf, position_gain: ArrayLike = POSITION_GAIN_PER_S) -> None:
        """Each is one value or one for each joint: `stiffness` in Nm per rad/s, `position_gain` in 1/s.

        Up to the joint's effort limit, torque = stiffness * (reference speed + position_gain * position error - speed)
        + what holds the nominal model's weight. At infinite stiffness loads change nothing below that limit.
        """
        count = len(self.joints)
        stiffness, gain = (np.full(count, v) if np.ndim(v) == 0 else np.asarray(v) for v in (stiffness, position_gain))
        if stiffness.shape != (count,) or not (stiffness > 0).all():
            raise ValueError(f"stiffness must be one or {count} positive numbers, not {stiffness}")
        if (_finite("position_gain", gain, count) < 0).any():
            raise ValueError(f"position_gain must not be negative, but is {gain}")
        self._write([_Command.SERVO], stiffness, gain)

    def set_masses(self, scale: Mapping[str, float] = {}, payload: Mapping[str, float] = {}) -> None:
        """By link: a factor on mass and inertia, and kilograms at its centre of mass. Other links become nominal."""
        _require_known("link", [*scale, *payload], self.links)
        scales = _finite("scale", [scale.get(link, 1) for link in self.links], len(self.links))
        payloads = _finite("payload", [payload.get(link, 0) for link in self.links], len(self.links))
        if (scales <= 0).any() or (payloads < 0).any():
            raise ValueError(f"a scale must be positive and a payload not negative, not {scale} and {payload}")
        self._write([_Command.MASSES], scales, payloads)

    def set_torques(self, torques: ArrayLike) -> None:
        """Nm on each joint, on top of its servo's."""
        self._write([_Command.TORQUES], _finite("torques", torques, len(self.joints)))

    def close(self) -> None:
        self._awaiting = False
        self._process.close()

    def _ask(self, *parts: ArrayLike) -> None:
        if self._awaiting:
            raise RuntimeError("the previous step is still under way: call receive first")
        self._write(*parts)
        self._awaiting = True

    def _write(self, *parts: ArrayLike) -> None:
        self._require_open()
        try:
            self._socket.send(np.concatenate(parts, dtype=float).tobytes())
        except (ConnectionError, TimeoutError) as error:
            self._lose(error)

    def _read(self) -> bytes:
        try:
            packet = self._socket.recv(MAX_PACKET_BYTES)
        except (ConnectionError, TimeoutError) as error:
            self._lose(error)
        return packet or self._lose(ConnectionError())

    def _require_open(self) -> None:
        if self._socket.fileno() < 0:
            raise GazeboLostError("this Gazebo is closed: start a new one")

    def _lose(self, error: OSError) -> NoReturn:
        if isinstance(error, TimeoutError):
            self._fail(f"gzserver did not answer within {self._socket.gettimeout():g} s")
        self._fail("gzserver died")

    def _fail(self, what: str) -> NoReturn:
        message = f"{what}. Its log says: {self._process.log_tail()}"
        self.close()
        if self._started:
            raise GazeboLostError(message) from None
        # Not a GazeboLostError: starting again would fail again.
        raise OSError(f"At start-up, {message}. Mend the world, or run `make setup` to rebuild the plugin") from None


def _finite(name: str, values: ArrayLike, count: int) -> NDArray[np.float64]:
    array = np.asarray(values, dtype=float)
    if array.shape != (count,) or not np.isfinite(array).all():
        raise ValueError(f"{name} must be {count} finite numbers, not {array}")
    return array


def _width(width: float) -> float:
    if not 0 <= width <= MAX_WIDTH_M:
        raise ValueError(f"the width must be between 0 and {MAX_WIDTH_M} m, not {width}")
    return width


def _require_known(kind: str, names: Sequence[str], known: Sequence[str]) -> None:
    for name in names:
        if name not in known:
            raise ValueError(f"there is no {kind} '{name}': choose from {list(known)}")
