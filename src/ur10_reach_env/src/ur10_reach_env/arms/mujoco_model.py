"""The UR10 over its ground as a MuJoCo model."""

import mujoco

from ur10_reach_env.robot import JOINTS, urdf

SERVO_NM_PER_RAD_S = (10_000, 10_000, 5_000, 1_000, 1_000, 1_000)
ARMATURE_KG_M2 = 0.1


def describe_scene(base_height: float) -> mujoco.MjSpec:
    """The world's frame is `base_link`. Each joint has a velocity servo whose control is its set point's slope."""
    spec = mujoco.MjSpec.from_string(urdf(mesh_scheme=""))
    spec.compiler.discardvisual = True
    spec.compiler.fusestatic = False
    spec.memory = 1 << 18
    spec.option.integrator = mujoco.mjtIntegrator.mjINT_IMPLICITFAST
    spec.worldbody.add_geom(name="ground", type=mujoco.mjtGeom.mjGEOM_PLANE, size=[3, 3, 1], pos=[0, 0, -base_height])
    # MuJoCo lets a link collide with its parent when that is fixed to the world.
    spec.add_exclude(bodyname1="base_link", bodyname2="shoulder_link")
    for name, gain in zip(JOINTS, SERVO_NM_PER_RAD_S, strict=True):
        joint = spec.joint(name)
        joint.armature = ARMATURE_KG_M2
        # A saturated actuator loses its implicit damping and chatters. The acceleration limit bounds the torque.
        joint.actfrclimited = mujoco.mjtLimited.mjLIMITED_FALSE
        joint.parent.gravcomp = 1
        servo = spec.add_actuator(target=name, trntype=mujoco.mjtTrn.mjTRN_JOINT)
        servo.set_to_velocity(kv=gain)
        servo.dyntype = mujoco.mjtDyn.mjDYN_INTEGRATOR
    return spec
