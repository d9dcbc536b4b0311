"""The `Perturbations` at work: on what a policy sees, and on the arm that it drives."""

from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from rl_training.perturbations import Perturbation, domain_randomisation, force_injection, observation_noise, uniform
from ur10_reach_env.arms.base import Arm, ArmState, Dynamics, PhysicsArm, WrappedArm
from ur10_reach_env.arms.delayed import DelayedArm
from ur10_reach_env.arms.perturbations import Perturbations
from ur10_reach_env.robots.geometry import rotation_of
from ur10_reach_env.robots.joints import Array
from ur10_reach_env.robots.motion import Limits, Reference


class PerturbedArm(WrappedArm):
    """A simulated arm with its sensors. Each perturbation has a stream of its own, which no other one shifts."""

    def __init__(self, arm: Arm, settings: Perturbations, limits: Limits) -> None:
        super().__init__(arm)
        each, joints = (arm.count,), (arm.count, 6)
        self._all = {
            "joint_noise": observation_noise(settings.joint_noise, joints),
            "target_noise": observation_noise(settings.target_noise, (arm.count, 3)),
            "delay": _between(settings.delay, each),
            "speed_limit": _between(settings.speed_limit, joints),
            "mass_scale": _between(settings.mass_scale, joints),
            "payload": _between(settings.payload, each),
            "gain_scale": _between(settings.gain_scale, joints),
            "random_torque": force_injection(
                settings.random_torque * arm.scene.robot.effort, joints, settings.torque_per
            ),
        }
        if objects := len(arm.scene.objects):
            for name in ("object_noise", "object_angle_noise"):
                self._all[name] = observation_noise(getattr(settings, name), (arm.count, objects, 3))
        self._active = {name: self._all[name] for name in settings.perturbed & self._all.keys()}
        self._values = {name: perturbation.values for name, perturbation in self._all.items()}
        self._limits = limits
        self._reference = Reference.at_rest(np.zeros(joints))
        # The arms share these arrays, and so see each new draw.
        if isinstance(arm, PhysicsArm):
            if self._active.keys() & Dynamics._fields:
                arm.dynamics = Dynamics(*(self._values[name] for name in Dynamics._fields))
            if "random_torque" in self._active:
                arm.torques = self._values["random_torque"]
        if "delay" in self._active:
            arm = DelayedArm(arm, settings.delay[-1])
            arm.delay = self._values["delay"]
        self._arm = arm

    def seed(self, rng: np.random.Generator) -> None:
        for perturbation in self._all.values():
            perturbation.seed(rng)

    def reset(self, ids: NDArray[np.intp], joints: Array) -> ArmState:
        for perturbation in self._all.values():
            perturbation.reset(ids)
        self._reference = self._reference.resting(ids, joints)
        return self._arm.reset(ids, joints)

    def step(self, reference: Reference) -> ArmState:
        if "speed_limit" in self._active:
            granted = replace(self._limits, speed=self._limits.speed * self._values["speed_limit"])
            reference = self._reference = granted.advance(self._reference, reference.velocity)
        for perturbation in self._active.values():
            perturbation.step()
        return self._arm.step(reference)

    @property
    def target_noise(self) -> Array | None:
        """This step's, if there is any."""
        return self._values["target_noise"] if "target_noise" in self._active else None

    def measured(self, arm: ArmState) -> ArmState:
        """With this step's noise on the joints and on the free bodies. It is the same object if there is none."""
        if "joint_noise" in self._active:
            arm = arm._replace(position=arm.position + self._values["joint_noise"])
        if arm.touch and self._active.keys() & {"object_noise", "object_angle_noise"}:
            objects = {}
            for index, (name, body) in enumerate(arm.touch.objects.items()):
                shift, turn = self._values["object_noise"][:, index], self._values["object_angle_noise"][:, index]
                rotation = rotation_of(np.column_stack([turn / 2, np.ones(self.count)])) @ body.rotation
                objects[name] = body._replace(position=body.position + shift, rotation=rotation)
            arm = arm._replace(touch=arm.touch._replace(objects=objects))
        return arm


def _between(bounds: tuple[float, ...], shape: tuple[int, ...]) -> Perturbation:
    return domain_randomisation(uniform(bounds[0], bounds[-1]), shape)
