"""Arms on Gazebo Classic 11 in lock-step: one gzserver each, all stepping at once."""

import logging
import math
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import numpy as np
from numpy.typing import NDArray

from gazebo_lockstep import Gazebo, GazeboLostError, State
from ur10_reach_env.arms.base import ArmState, Ball, PhysicsArm
from ur10_reach_env.arms.gazebo_touch import TIMESTEP_S, GazeboTouch
from ur10_reach_env.arms.servo import POSITION_GAIN_PER_S, stiffness_of
from ur10_reach_env.arms.touch import Layout
from ur10_reach_env.robots.joints import JOINTS, LINKS, Array
from ur10_reach_env.robots.motion import Reference
from ur10_reach_env.scene.scene import Scene
from ur10_reach_env.scene.sdf import MODEL, describe_world, model_name

MAX_SERVERS = 64
FINE_STEP_S = 0.0005
"""For a quick ball near the cup, which would else sink deep into a wall between two steps."""
QUICK_M_S, NEAR_M, FASTEST_CUP_M_S = 0.5, 0.2, 6

log = logging.getLogger(__name__)


class GazeboArm(PhysicsArm):
    """A server that dies, or is silent for too long, is replaced. With `gui`, gzclient shows the first."""

    def __init__(self, scene: Scene, count: int, period: float, gui: bool = False, **options: Any) -> None:
        """`options` go to each `Gazebo`."""
        if count > MAX_SERVERS:
            raise ValueError(f"each Gazebo arm is a server of its own: ask for at most {MAX_SERVERS}, not {count}")
        super().__init__(scene, count, period)
        self._world = describe_world(scene)
        self._stiffness = stiffness_of(scene.robot)
        self._gui, self._options = gui, options
        self._position, self._velocity = np.zeros((2, count, 6))
        self._collision = np.zeros(count, dtype=bool)
        self._reference = Reference.at_rest(self._position)
        self._flight, self._touched = np.zeros((count, 2, 3)), np.zeros(count, dtype=bool)
        self._touch = GazeboTouch(scene, count) if scene.touches else None
        self._markers: dict[str, Array] = {}
        self._closed = False
        with ThreadPoolExecutor() as pool:
            starts = [pool.submit(self._start, arm) for arm in range(count)]
        self.servers = [start.result() for start in starts if not start.exception()]
        for error in filter(None, (start.exception() for start in starts)):
            self.close()
            raise error

    def reset(self, ids: NDArray[np.intp], joints: Array) -> ArmState:
        for arm, position in zip(ids, joints, strict=True):
            try:
                self._record(arm, self._reset(arm, position))
            except GazeboLostError as error:
                self._record(arm, self._restart(arm, position, error))
        self._reference = self._reference.resting(ids, joints)
        return self._state(np.zeros(self.count, dtype=bool))

    def step(self, reference: Reference) -> ArmState:
        errors: dict[int, GazeboLostError] = {}
        for arm, server in enumerate(self.servers):
            try:
                if self.torques is not None:
                    server.set_torques(self.torques[arm])
                if self._touch:
                    self._touch.begin_cycle(arm, server)
                server.send_step(reference.position[arm], reference.velocity[arm], self.period, self._max_step(arm))
            except GazeboLostError as error:
                errors[arm] = error
        for arm, server in enumerate(self.servers):
            try:
                self._record(arm, server.receive())
            except GazeboLostError as error:
                errors.setdefault(arm, error)
        lost = np.zeros(self.count, dtype=bool)
        for arm, cause in errors.items():
            self._restart(arm, reference.position[arm], cause)
            lost[arm], self._collision[arm] = True, False
        self._reference = reference
        return self._state(lost)

    def throw(self, flight: Array, anew: bool = False) -> None:
        self._touched &= not anew
        for arm in np.flatnonzero(~self._touched):
            self._flight[arm] = flight[arm]
            try:
                self.servers[arm].throw(*flight[arm])
            except GazeboLostError as error:  # The next reset or step finds it closed, and replaces it.
                log.warning("%s", error)

    def place(self, ids: NDArray[np.intp], layout: Layout) -> None:
        if self._touch:
            self._touch.layout = self._touch.layout.with_rows(ids, layout)

    def grip(self, width: Array) -> None:
        if self._touch:
            self._touch.grip[:] = width

    def show(self, marker: str, positions: Array) -> None:
        if self._gui and self.scene.markers[marker].kind != "free":
            model = model_name(self.scene.markers[marker])
            self._markers[model] = positions[0].copy()
            try:
                self.servers[0].move_marker(model, positions[0])
            except GazeboLostError as error:  # The next reset or step finds it closed, and replaces it.
                log.warning("%s", error)

    def close(self) -> None:
        self._closed = True
        for server in self.servers:
            server.close()

    def _max_step(self, arm: int) -> float:
        if self._touch:
            return TIMESTEP_S
        if not self.scene.ball:
            return math.inf
        position, velocity = self._flight[arm]
        cup, speed = self.kinematics.tool_position(self._position[[arm]])[0], math.hypot(*velocity)
        is_near = math.dist(position, cup) < NEAR_M + (speed + FASTEST_CUP_M_S) * self.period
        return FINE_STEP_S if is_near and speed > QUICK_M_S else math.inf

    def _start(self, arm: int) -> Gazebo:
        gui = self._gui and arm == 0
        markers = [model_name(body) for body in self.scene.markers.values()]
        ball = model_name(self.scene.ball) if self.scene.ball else None
        touching = self._touch.touching if self._touch else None
        server = Gazebo(
            self._world, MODEL, JOINTS, markers=markers, ball=ball, touching=touching, gui=gui, **self._options
        )
        server.set_servo(self._stiffness, POSITION_GAIN_PER_S)
        for marker, position in self._markers.items() if gui else ():
            server.move_marker(marker, position)
        return server

    def _restart(self, arm: int, position: Array, cause: GazeboLostError) -> State:
        if self._closed:
            raise cause
        log.warning("Restarting the Gazebo of arm %d and dropping its episode: %s", arm, cause)
        self.servers[arm] = self._start(arm)
        return self._reset(arm, position)

    def _reset(self, arm: int, position: Array) -> State:
        server = self.servers[arm]
        if self.dynamics:
            mass_scale, payload, gain_scale = (column[arm] for column in self.dynamics)
            server.set_masses(dict(zip(LINKS, mass_scale, strict=True)), {LINKS[-1]: payload})
            server.set_servo(self._stiffness * gain_scale, POSITION_GAIN_PER_S)
        if self._touch:
            self._touch.begin_episode(arm, server)
        return server.reset(position)

    def _record(self, arm: int, state: State) -> None:
        self._position[arm], self._velocity[arm], self._collision[arm] = state.position, state.velocity, state.contact
        if state.ball is not None:
            self._flight[arm], self._touched[arm] = state.ball, state.ball_touched
        if self._touch and state.touch:
            self._touch.record(arm, state.touch)

    def _state(self, lost: NDArray[np.bool_]) -> ArmState:
        ball = Ball.of(self._flight, self._touched) if self.scene.ball else None
        position, velocity = self._position.copy(), self._velocity.copy()
        touch = self._touch.state() if self._touch else None
        return ArmState(position, velocity, self._reference, self._collision.copy(), lost, ball, touch)
