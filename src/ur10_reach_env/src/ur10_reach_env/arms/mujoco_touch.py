"""Arms on MuJoCo that touch things."""

from functools import lru_cache

import mujoco
import numpy as np
from numpy.typing import NDArray

from ur10_reach_env.arms.base import ArmState, Dynamics
from ur10_reach_env.arms.mujoco import VELOCITY_STAGE, MujocoArm, mass_matrices, with_servos
from ur10_reach_env.arms.servo import FINGER_GAIN_PER_S, armature_of, finger_damping, stiffness_of
from ur10_reach_env.arms.touch import Layout, Touch, free_bodies
from ur10_reach_env.robots.geometry import cross, length, quaternion_of, rotation_of
from ur10_reach_env.robots.joints import JOINTS, LINKS, Array
from ur10_reach_env.scene.mujoco_touch import FINGERS, describe_touch, object_name
from ur10_reach_env.scene.scene import Scene

TIMESTEP_S = 0.005
TO_MUJOCO, FROM_MUJOCO = [3, 0, 1, 2], [1, 2, 3, 0]
"""Its quaternions begin with w."""


class MujocoTouchArm(MujocoArm):
    """The constraint solver does not see an implicit actuator's damping, and would take the stiff servos for violent.

    So each servo is explicit here, and its joint has the further armature with which that is the very same step.
    """

    COPIED = (*MujocoArm.COPIED, "_layout", "_grip", "_sensed", "_peak_force")
    EXPANDED = (
        *MujocoArm.EXPANDED,
        "dof_armature",
        "body_ipos",
        "geom_size",
        "geom_pos",
        "geom_rbound",
        "geom_friction",
    )

    def __init__(self, scene: Scene, count: int, period: float, max_timestep: float = TIMESTEP_S) -> None:
        super().__init__(scene, count, period, max_timestep)
        batch, objects = self._batch, len(scene.objects)
        first = 6 + len(FINGERS) * bool(scene.gripper)
        self._fingers, self._finger_goals = batch.bind("qpos")[:, 6:first], batch.bind("ctrl")[:, 6:first]
        self._poses = batch.bind("qpos")[:, first:].reshape(count, objects, 7)
        self._twists = batch.bind("qvel")[:, first:].reshape(count, objects, 6)
        flange = batch.model.body(LINKS[-1]).id
        self._flange, self._flange_axes = batch.bind("xpos")[:, flange], batch.bind("xmat")[:, flange]
        self._layout = Layout.of(scene, count)
        self._grip = self._layout.grip.copy()
        self._sensed, self._peak_force = np.zeros((count, 9)), np.zeros(count)

    def place(self, ids: NDArray[np.intp], layout: Layout) -> None:
        self._layout = self._layout.with_rows(ids, layout)

    def grip(self, width: Array) -> None:
        self._grip = width.copy()
        self._finger_goals[:] = width[:, None] / 2

    def _make_model(self) -> mujoco.MjModel:
        return _model(self.scene, self._timestep)

    def _start(self, ids: NDArray[np.intp], joints: Array) -> None:
        super()._start(ids, joints)
        layout, nominal, expand = self._layout.rows(ids), self._batch.model, self._batch.expand
        for index, body in enumerate(self.scene.objects):
            own, scale, mass = nominal.body(object_name(body)), layout.scale[:, index, None], layout.mass[:, index]
            geoms = slice(own.geomadr[0], own.geomadr[0] + own.geomnum[0])
            expand("body_mass")[ids, own.id], expand("body_ipos")[ids, own.id] = mass, own.ipos * scale
            expand("body_inertia")[ids, own.id] = own.inertia * scale**2 * (mass / body.mass)[:, None]
            expand("geom_rbound")[ids, geoms] = nominal.geom_rbound[geoms] * scale
            expand("geom_friction")[ids, geoms, 0] = layout.friction[:, index, None]
            for field in ("geom_size", "geom_pos"):
                expand(field)[ids, geoms] = getattr(nominal, field)[geoms] * scale[..., None]
        self._batch.set_const(ids)
        quaternions = quaternion_of(layout.rotation).reshape(*layout.scale.shape, 4)
        self._poses[ids] = np.concatenate([layout.position, quaternions[..., TO_MUJOCO]], axis=-1)
        self._batch.eq_active[ids], self._fingers[ids] = 1, layout.width[:, None] / 2
        self._sensed[ids] = self._peak_force[ids] = 0
        grip = self._grip.copy()
        grip[ids] = layout.grip
        self.grip(grip)

    def _begin_cycle(self) -> None:
        super()._begin_cycle()
        self._peak_force = np.zeros(self.count)

    def _advance(self) -> None:
        sensed = self._batch.rollout(self._substeps, record=("sensordata",))["sensordata"]
        self._batch.forward(stage=VELOCITY_STAGE)
        self._grazed |= (sensed[..., 9] > sensed[..., 10:].sum(axis=-1)).any(axis=1)
        self._sensed, self._peak_force = sensed[:, -1, :9], np.maximum(self._peak_force, length(sensed[..., :3]).max(1))

    def _inertia(self, ids: NDArray[np.intp] | slice) -> Array:
        return mass_matrices(self._mass[ids]) - np.eye(6) * (self._stiffness[ids, None] * self._timestep)

    def _take_on(self, ids: NDArray[np.intp], dynamics: Dynamics) -> None:
        damping = stiffness_of(self.scene.robot) * dynamics.gain_scale * self._timestep
        self._batch.expand("dof_armature")[ids, :6] = armature_of(self.scene.robot) + damping
        super()._take_on(ids, dynamics)

    def _state(self) -> ArmState:
        force, torque, place = -self._sensed[:, :3], -self._sensed[:, 3:6], self._sensed[:, 6:]
        wrench = np.stack([force, torque + cross(place - self._flange, force)], axis=1) @ self._flange_axes.reshape(
            -1, 3, 3
        )
        rotation = rotation_of(self._poses[..., 3:][..., FROM_MUJOCO].reshape(-1, 4)).reshape(
            self._layout.rotation.shape
        )
        spin = np.vecdot(rotation, self._twists[..., None, 3:])  # A free joint's is in its own frame.
        objects = free_bodies(self.scene, self._layout, self._poses[..., :3], rotation, self._twists[..., :3], spin)
        touch = Touch(objects, wrench.reshape(-1, 6), self._peak_force.copy(), self._fingers.sum(axis=1), self._grip)
        return super()._state()._replace(collision=self._grazed.copy(), touch=touch)


@lru_cache(maxsize=16)
def _model(scene: Scene, timestep: float) -> mujoco.MjModel:
    spec = with_servos(describe_touch(scene), scene, timestep)
    spec.option.integrator = mujoco.mjtIntegrator.mjINT_EULER
    for name, stiffness in zip(JOINTS, stiffness_of(scene.robot), strict=True):
        spec.joint(name).armature += stiffness * timestep
    for name in FINGERS if scene.gripper else ():
        motor = spec.add_actuator(target=name, trntype=mujoco.mjtTrn.mjTRN_JOINT, forcelimited=True)
        motor.set_to_position(kp=FINGER_GAIN_PER_S * finger_damping(scene))
        motor.forcerange = -scene.cell.grip_force, scene.cell.grip_force
    for name in FINGERS if scene.gripper else ():  # These come last, as nothing sets their control.
        spec.add_actuator(target=name, trntype=mujoco.mjtTrn.mjTRN_JOINT).set_to_velocity(kv=finger_damping(scene))
        spec.joint(name).armature = finger_damping(scene) * timestep
    return spec.compile()
