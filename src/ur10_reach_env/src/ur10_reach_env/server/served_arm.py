"""The one arm of a server: who may move it, and which commands it takes."""

import threading
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import replace

import numpy as np

from ur10_reach_env.arms.base import Arm, ArmState
from ur10_reach_env.robots.joints import JOINTS, Array
from ur10_reach_env.robots.motion import Limits, Reference
from ur10_reach_env.server.settings import ServerSettings

RANGE_SLACK_RAD = 0.02  # A client may ask for a pose that it measured, or rounded to 32 bits.
ROUNDING = 1e-6
MAX_MARKER_COORDINATE = 1000.0
WAIT_S = 3

Watcher = Callable[[ArmState, dict[str, Array]], None]
"""Is told each new state, and where the markers are."""


class ServedArm:
    """Commands are given while `held`. One that is refused changes nothing."""

    def __init__(self, arm: Arm, settings: ServerSettings, watcher: Watcher) -> None:
        self.arm, self.settings = arm, settings
        self.driver: object = None
        """The client whose episode this is."""
        self.markers: dict[str, Array] = {}
        scene, scaled = arm.scene, arm.scene.robot.speed * settings.max_velocity_scale_factor
        self.limits = Limits(scaled, settings.max_acceleration, arm.period, scene.lower, scene.upper)
        """Of robo-gym's actions."""
        self._limits = self.limits if arm.real else replace(self.limits, speed=scene.robot.speed)
        self._watcher = watcher
        self._lock = threading.Lock()
        self._state: ArmState | None = None

    @contextmanager
    def held(self) -> Iterator[None]:
        if not self._lock.acquire(timeout=WAIT_S):
            raise BlockingIOError("another client is using this arm: close that one, or start another server")
        try:
            yield
        finally:
            self._lock.release()

    @property
    def state(self) -> ArmState:
        if self._state is None:
            raise OSError("the arm's state is not known yet: reset it first")
        return self._state

    def reset(self, client: object, joints: Array, markers: dict[str, Array]) -> ArmState:
        self._place(markers)
        state = self.arm.reset(np.arange(1), joints)
        self.driver = client
        return self._record(state)

    def step(self, client: object, reference: Reference, markers: dict[str, Array]) -> ArmState:
        if self.driver not in (None, client):
            raise BlockingIOError("the episode under way is another client's: reset first, or start another server")
        self._check(self.state.reference, reference)
        self._place(markers)
        return self._record(self.arm.step(reference))

    def checked_joints(self, joints: Array) -> Array:
        for name, angle, low, high in zip(JOINTS, joints[0], self.limits.lower, self.limits.upper, strict=True):
            if not low - RANGE_SLACK_RAD <= angle <= high + RANGE_SLACK_RAD:
                raise ValueError(f"{name} must lie within {low:.4g} to {high:.4g} rad, unlike {angle:.4g}")
        return joints

    def _check(self, before: Reference, after: Reference) -> None:
        speed, period = self._limits.speed, self._limits.period
        change = self._limits.acceleration * period
        if (np.abs(after.velocity) > np.maximum(speed, np.abs(before.velocity)) + ROUNDING).any():
            raise ValueError(f"the reference is faster than this server's limits of {speed.round(2)} rad/s")
        if (np.abs(after.velocity - before.velocity) > change + ROUNDING).any():
            raise ValueError(f"the reference exceeds this server's max_acceleration of {self._limits.acceleration:g}")
        # No motion within the acceleration limit strays farther from the one with constant acceleration.
        steady = before.position + (before.velocity + after.velocity) * (period / 2)
        if (np.abs(after.position - steady) > change * period / 4 + ROUNDING).any():
            raise ValueError("the reference jumps: it must go on from the last one that the arm accepted")

    def _place(self, markers: dict[str, Array]) -> None:
        if "target" in markers:
            self.arm.aim(markers["target"])
        for name, position in markers.items():
            self.arm.show(name, position)
        self.markers = self.markers | markers

    def _record(self, state: ArmState) -> ArmState:
        self._state = state
        self._watcher(state, self.markers)
        return state


def required(values: Mapping[str, float], keys: Sequence[str]) -> list[float]:
    if missing := [key for key in keys if key not in values]:
        raise ValueError(f"the state lacks {', '.join(missing)}")
    return [values[key] for key in keys]


def checked_row(name: str, values: Sequence[float] | Array, count: int) -> Array:
    """A client's numbers as a batch of one."""
    if len(values) != count:
        raise ValueError(f"{name} must be {count} numbers, not {len(values)}")
    row = np.array([list(values)], dtype=float)
    if not np.isfinite(row).all():
        raise ValueError(f"{name} must be finite, but holds NaN or infinity")
    return row


def checked_marker(name: str, values: Sequence[float] | Array) -> Array:
    position = checked_row(f"the {name}", values, 3)
    if (np.abs(position) > MAX_MARKER_COORDINATE).any():
        raise ValueError(f"the {name} must lie within ±{MAX_MARKER_COORDINATE:g} m, unlike {position[0]}")
    return position
