"""A scene as a MuJoCo model."""

import mujoco
import numpy as np

from ur10_reach_env.robots.joints import JOINTS, Array
from ur10_reach_env.robots.model import Robot
from ur10_reach_env.robots.poses import along
from ur10_reach_env.robots.shapes import Mesh, Rod
from ur10_reach_env.scene.bodies import Body
from ur10_reach_env.scene.parts import Part, pairs_of, parts_of
from ur10_reach_env.scene.scene import Scene

GEOM = mujoco.mjtGeom
BODY_TYPES = {"box": GEOM.mjGEOM_BOX, "cylinder": GEOM.mjGEOM_CYLINDER, "sphere": GEOM.mjGEOM_SPHERE}
FLOOR_BIT, OBSTACLE_BIT = 0, 1
BYTES_PER_BODY = 1 << 12


def describe_scene(scene: Scene) -> mujoco.MjSpec:
    """The world's frame is `base_link`. Geom i is part i of `parts_of`, and only the `pairs_of` collide."""
    spec = mujoco.MjSpec()
    spec.compiler.degree = False
    spec.compiler.inertiafromgeom = mujoco.mjtInertiaFromGeom.mjINERTIAFROMGEOM_FALSE
    spec.memory = (1 << 18) + BYTES_PER_BODY * len(scene.cell.bodies)
    spec.option.gravity = np.linalg.norm(spec.option.gravity) * -scene.mounting.up
    bodies = _add_links(spec, scene.robot)
    bodies[-1].add_site(name="tip", pos=scene.tool_offset)
    parts, geoms = parts_of(scene), []
    for index, part in enumerate(parts):
        geom = (bodies[part.joints] if part.of_the_robot else spec.worldbody).add_geom(name=f"part {index}")
        _shape(spec, geom, part, scene)
        # A part's own bit, and those of the earlier parts that it can touch. There are too few for one an obstacle.
        bit = index - len(scene.obstacles) + 1 if part.of_the_robot else OBSTACLE_BIT if index else FLOOR_BIT
        geom.contype, geom.conaffinity = 0 if part.joints == 6 else 1 << bit, 0  # Nothing comes after the last link.
        geoms.append(geom)
    for first, second, _ in pairs_of(scene):
        geoms[second].conaffinity |= geoms[first].contype
    return spec


def _add_links(spec: mujoco.MjSpec, robot: Robot) -> list[mujoco.MjsBody]:
    bodies = [spec.worldbody.add_body(name="base_link")]
    for index, (link, origin) in enumerate(zip(robot.links, robot.kinematics.origins, strict=True)):
        body = bodies[-1].add_body(name=link.name, pos=origin[:3, 3], quat=quaternion_of_pose(origin))
        body.explicitinertial, body.mass, body.ipos = True, link.mass, link.centre
        body.fullinertia = link.inertia[(0, 1, 2, 0, 0, 1), (0, 1, 2, 1, 2, 2)]
        body.add_joint(name=JOINTS[index], axis=(0, 0, 1), range=(robot.lower[index], robot.upper[index]))
        bodies.append(body)
    bodies[-1].add_body(name="tool0")
    return bodies


def _shape(spec: mujoco.MjSpec, geom: mujoco.MjsGeom, part: Part, scene: Scene) -> None:
    match part.solid:
        case None:
            geom.type, geom.size = GEOM.mjGEOM_PLANE, (3, 3, 1)
            geom.pos, geom.quat = scene.mounting.floor[:3, 3], quaternion_of_pose(scene.mounting.floor)
        case Body() as body:
            shape_as(geom, body)
        case Rod() as rod:
            rounded = GEOM.mjGEOM_CAPSULE if rod.length > 1e-6 else GEOM.mjGEOM_SPHERE
            geom.type = GEOM.mjGEOM_CYLINDER if rod.kind == "cylinder" else rounded
            geom.size = rod.radius, rod.length / 2, 0
            geom.pos, geom.quat = rod.ends.mean(axis=0), quaternion_of_pose(along(rod.ends))
        case Mesh() as mesh:
            # MuJoCo collides convex hulls, and one over a tube and its two housings would touch a wrist 2 cm away.
            vertices, faces = np.unique(mesh.pieces()[part.piece].reshape(-1, 3), axis=0, return_inverse=True)
            inertia = mujoco.mjtMeshInertia.mjMESH_INERTIA_CONVEX
            spec.add_mesh(name=geom.name, uservert=vertices.ravel(), userface=faces.ravel(), inertia=inertia)
            geom.type, geom.meshname = GEOM.mjGEOM_MESH, geom.name
            geom.pos, geom.quat = mesh.pose[:3, 3], quaternion_of_pose(mesh.pose)


def shape_as(geom: mujoco.MjsGeom, body: Body) -> None:
    geom.type = BODY_TYPES[body.shape]
    geom.size = (*body.half_size[1:], 0) if body.shape == "cylinder" else body.half_size
    geom.pos, geom.quat = body.position, quaternion_of_pose(body.pose)


def quaternion_of_pose(pose: Array) -> Array:
    quaternion = np.empty(4)
    mujoco.mju_mat2Quat(quaternion, pose[:3, :3].ravel())
    return quaternion
