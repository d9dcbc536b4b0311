"""The UR10 over its ground as a MuJoCo model."""

import mujoco
import numpy as np

from ur10_reach_env.arms.servo import STIFFNESS_NM_PER_RAD_S
from ur10_reach_env.robots.ur10 import JOINTS, urdf

ARMATURE_KG_M2 = 0.1
STL_HEADER_BYTES = 84
STL_TRIANGLE = np.dtype([("normal", "<f4", 3), ("corners", "<f4", (3, 3)), ("attribute", "<u2")])
TUBE_CUTS_M = (0.15, 0.45)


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
    for link in ("upper_arm_link", "forearm_link"):
        _split_in_three(spec, link)
    for name, gain in zip(JOINTS, STIFFNESS_NM_PER_RAD_S, strict=True):
        joint = spec.joint(name)
        joint.armature = ARMATURE_KG_M2
        # A saturated actuator loses its implicit damping and chatters. MujocoArm keeps the effort limits.
        joint.actfrclimited = mujoco.mjtLimited.mjLIMITED_FALSE
        joint.parent.gravcomp = 1
        servo = spec.add_actuator(target=name, trntype=mujoco.mjtTrn.mjTRN_JOINT)
        servo.set_to_velocity(kv=gain)
        servo.dyntype = mujoco.mjtDyn.mjDYN_INTEGRATOR
    return spec


def _split_in_three(spec: mujoco.MjSpec, link: str) -> None:
    """MuJoCo collides convex hulls, and one hull over a tube and its two housings would touch a wrist 2 cm away."""
    (whole,) = spec.body(link).geoms
    mesh = spec.mesh(whole.meshname)
    triangles = np.fromfile(mesh.file, STL_TRIANGLE, offset=STL_HEADER_BYTES)["corners"]
    parts = np.digitize(triangles[..., 2].mean(axis=1), TUBE_CUTS_M)
    for index, part in enumerate(("near", "tube", "far")):
        vertices, faces = np.unique(triangles[parts == index].reshape(-1, 3), axis=0, return_inverse=True)
        name, inertia = f"{link}_{part}", mujoco.mjtMeshInertia.mjMESH_INERTIA_CONVEX
        spec.add_mesh(name=name, uservert=vertices.ravel(), userface=faces.ravel(), inertia=inertia)
        spec.body(link).add_geom(name=name, type=mujoco.mjtGeom.mjGEOM_MESH, meshname=name)
    spec.delete(whole)
    spec.delete(mesh)
