"""Any number of arms in this process, on MuJoCo."""

import math
import os
from functools import lru_cache
from typing import Any

import mujoco
import numpy as np
from mujoco.batch import Batch
from numpy.typing import NDArray

from ur10_reach_env.arms.base import ArmState, Dynamics, PhysicsArm
from ur10_reach_env.arms.mujoco_balls import MujocoBalls
from ur10_reach_env.arms.servo import POSITION_GAIN_PER_S, armature_of, saturate, stiffness_of
from ur10_reach_env.robots.joints import JOINTS, LINKS, Array
from ur10_reach_env.robots.motion import Reference, interpolate
from ur10_reach_env.scene.mujoco import describe_scene
from ur10_reach_env.scene.scene import Scene

MAX_TIMESTEP_S = 0.04
STEPS_PER_TICK = 2
"""The servo is set once a tick. The position gain is stable for ticks up to 0.08 s."""
RUNAWAY_RAD_S = 10.0
"""An overloaded joint is held to this speed, three times its top one, as faster falls diverge at long steps."""
ARMS_PER_THREAD = 8  # Waking a thread for fewer costs more than it saves.
ARMS_IN_CACHE = 16
"""Up to so many keep an MjData each, to spare work. More share one: computing again beats fetching from memory."""
VELOCITY_STAGE = mujoco.mjtStage.mjSTAGE_VEL.value
# MuJoCo stores the mass matrix of a chain as its lower triangle, row by row.
_SQUARE = np.fromfunction(lambda i, j: np.maximum(i * (i + 1) // 2 + j, j * (j + 1) // 2 + i), (6, 6), dtype=int)


class MujocoArm(PhysicsArm):
    COPIED: tuple[str, ...] = ("dynamics", "torques", "_stiffness", "_reference", "_grazed", "_balls")
    EXPANDED: tuple[str, ...] = ("body_mass", "body_inertia", "body_gravcomp", "actuator_gainprm", "actuator_biasprm")
    """The attributes and the model's fields that a copy needs."""

    def __init__(self, scene: Scene, count: int, period: float, max_timestep: float = MAX_TIMESTEP_S) -> None:
        super().__init__(scene, count, period)
        self._max_timestep, self._effort = max_timestep, scene.robot.effort
        self._ticks = math.ceil(period / (STEPS_PER_TICK * max_timestep) - 1e-9)
        self._tick = period / self._ticks
        self._substeps = math.ceil(self._tick / max_timestep - 1e-9)
        self._timestep = self._tick / self._substeps
        cores = int(os.environ.get("OMP_NUM_THREADS") or len(os.sched_getaffinity(0)))
        threads = max(1, min(count // ARMS_PER_THREAD, cores))
        self._batch = Batch(self._make_model(), count, threads, persistent=count <= ARMS_IN_CACHE)
        self._position, self._velocity, self._set_point, self._acceleration = (
            self._batch.bind(name)[:, :6] for name in ("qpos", "qvel", "act", "ctrl")
        )
        self._bias, self._nominal_weight, self._applied = (
            self._batch.bind(name)[:, :6] for name in ("qfrc_bias", "qfrc_gravcomp", "qfrc_applied")
        )
        self._mass, self._contacts = self._batch.bind("M"), self._batch.bind("ncon")
        self._tip = self._batch.bind("site_xpos")[:, 0]
        self._grazed = np.zeros(count, dtype=bool)
        """Whether an arm met a box in the course of the last cycle."""
        self._stiffness = np.tile(stiffness_of(scene.robot), (count, 1))
        self._reference = Reference.at_rest(np.zeros((count, 6)))
        self._lost = np.zeros(count, dtype=bool)
        self._balls = MujocoBalls(scene, count, period, threads) if scene.ball else None

    def __getstate__(self) -> dict[str, Any]:
        """For copy and pickle, which cannot take a batch."""
        return {
            "arguments": (self.scene, self.count, self.period, self._max_timestep),
            "attributes": {name: getattr(self, name) for name in self.COPIED},
            "model": {name: rows for name in self.EXPANDED if (rows := self._batch.expanded(name)) is not None},
            "state": self._batch.state,
        }

    def __setstate__(self, saved: dict[str, Any]) -> None:
        type(self).__init__(self, *saved["arguments"])
        vars(self).update(saved["attributes"])
        for name, rows in saved["model"].items():
            self._batch.expand(name)[:] = rows
        if saved["model"]:
            self._batch.set_const()
        self._batch.state[:] = saved["state"]
        self._batch.forward(stage=VELOCITY_STAGE)

    def reset(self, ids: NDArray[np.intp], joints: Array) -> ArmState:
        if self.dynamics:
            self._take_on(ids, Dynamics(*(column[ids] for column in self.dynamics)))
        self._start(ids, joints)
        self._batch.forward(ids, stage=VELOCITY_STAGE)
        self._reference = self._reference.resting(ids, joints)
        state = self._state()
        return state._replace(ball=self._balls.reset(ids, state)) if self._balls else state

    def step(self, reference: Reference) -> ArmState:
        self._begin_cycle()
        start = self._reference
        for tick in range(1, self._ticks):
            self._follow(interpolate(start, reference, self.period, tick * self._tick))
        self._follow(reference)
        state = self._state()
        return state._replace(ball=self._balls.step(state)) if self._balls else state

    def throw(self, flight: Array, anew: bool = False) -> None:
        if self._balls:
            self._balls.throw(flight, anew)

    def _make_model(self) -> mujoco.MjModel:
        return _model(self.scene, self._timestep)

    def _start(self, ids: NDArray[np.intp], joints: Array) -> None:
        self._batch.state[ids] = self._grazed[ids] = 0
        self._position[ids] = joints

    def _begin_cycle(self) -> None:
        self._grazed[:] = False
        if self.torques is not None:
            self._applied[:] = self.torques

    def _inertia(self, ids: NDArray[np.intp] | slice) -> Array:
        return mass_matrices(self._mass[ids])

    def _follow(self, reference: Reference) -> None:
        """One tick. The set point is a ramp with the reference's slope and mean, plus the position's feedback."""
        start, self._reference, tick = self._reference, reference, self._tick
        slope = (reference.velocity - start.velocity) / tick
        mean = (reference.position - start.position) / tick + POSITION_GAIN_PER_S * (start.position - self._position)
        half = slope * ((tick - self._timestep) / 2)
        self._set_point[:], self._acceleration[:] = mean - half, slope
        load = self._bias if self.torques is None else self._bias - self.torques
        torque = np.vecdot(self._inertia(np.s_[:]), (mean + half - self._velocity)[:, None]) / tick + load
        if (beyond := np.abs(torque) > self._effort).any():
            self._keep_effort_limits(np.flatnonzero(beyond.any(axis=1)), load)
        self._advance()

    def _advance(self) -> None:
        """Contacts are found where a step ends. A thin tool can pass a thin box before, so its way is checked too."""
        before = self._tip.copy()
        self._batch.step(nstep=self._substeps, stage=VELOCITY_STAGE)
        if self.scene.obstacles:
            self._grazed |= (self._contacts > 0) | self.scene.solids.crossed(before, self._tip).any(axis=0)

    def _keep_effort_limits(self, ids: NDArray[np.intp], load: Array) -> None:
        """Makes these arms' ramps the ones that take just the limit."""
        rise, slope, stiffness = self._tick - self._timestep, self._acceleration[ids], self._stiffness[ids]
        last, mass = self._set_point[ids] + slope * rise, self._inertia(ids)
        self._velocity[ids] = velocity = np.clip(self._velocity[ids], -RUNAWAY_RAD_S, RUNAWAY_RAD_S)
        demand = stiffness * (last - velocity) + self._nominal_weight[ids]
        acceleration, excess = saturate(mass, load[ids], demand, stiffness * self._tick, self._effort)
        self._acceleration[ids] = slope = np.where(excess, acceleration, slope)
        self._set_point[ids] = last - excess / stiffness - slope * rise

    def _take_on(self, ids: NDArray[np.intp], dynamics: Dynamics) -> None:
        nominal, expand = self._batch.model, self._batch.expand
        bodies = [nominal.body(link).id for link in LINKS]
        mass = nominal.body_mass[bodies] * dynamics.mass_scale
        mass[:, -1] += dynamics.payload
        links = np.ix_(ids, bodies)
        expand("body_mass")[links] = mass
        expand("body_inertia")[links] = nominal.body_inertia[bodies] * dynamics.mass_scale[..., None]
        expand("body_gravcomp")[links] = nominal.body_mass[bodies] / mass
        self._stiffness[ids] = stiffness = stiffness_of(self.scene.robot) * dynamics.gain_scale
        expand("actuator_gainprm")[ids, :6, 0], expand("actuator_biasprm")[ids, :6, 2] = stiffness, -stiffness
        self._batch.set_const(ids)

    def _state(self) -> ArmState:
        # A semi-implicit step's velocity is the step's mean, so it trails the position by half a step.
        velocity = self._velocity + self._acceleration * (self._timestep / 2)
        collision = (self._contacts > 0) | self._grazed
        return ArmState(self._position.copy(), velocity, self._reference, collision, self._lost)


def mass_matrices(stored: Array) -> Array:
    """(n, 6, 6), from a batch's `M`."""
    return stored.take(_SQUARE, axis=1)


@lru_cache(maxsize=16)
def _model(scene: Scene, timestep: float) -> mujoco.MjModel:
    """A batch works on a copy of it."""
    return with_servos(describe_scene(scene), scene, timestep).compile()


def with_servos(spec: mujoco.MjSpec, scene: Scene, timestep: float) -> mujoco.MjSpec:
    """Each joint gets a velocity servo whose control is its set point's slope.

    It has no force limit, since a saturated actuator loses its implicit damping and chatters.
    """
    spec.option.timestep, spec.option.integrator = timestep, mujoco.mjtIntegrator.mjINT_IMPLICITFAST
    spec.visual.global_.bvactive = 0  # Or each collision check would mark the meshes' boxes for a viewer.
    for name, stiffness, armature in zip(JOINTS, stiffness_of(scene.robot), armature_of(scene.robot), strict=True):
        joint = spec.joint(name)
        joint.armature = armature
        joint.parent.gravcomp = 1
        servo = spec.add_actuator(target=name, trntype=mujoco.mjtTrn.mjTRN_JOINT)
        servo.set_to_velocity(kv=stiffness)
        servo.dyntype = mujoco.mjtDyn.mjDYN_INTEGRATOR
    return spec
