"""Refuses free bodies that begin inside something, or where the arm cannot get to them."""

import mujoco
import numpy as np

from ur10_reach_env.mdp.situation import Situation
from ur10_reach_env.robots.geometry import length
from ur10_reach_env.scene.mujoco import quaternion_of_pose
from ur10_reach_env.scene.mujoco_touch import FINGERS, describe_touch, object_name
from ur10_reach_env.scene.parts import TOOL, parts_of
from ur10_reach_env.scene.scene import Scene

DEEPEST_M = 0.001


def refuse_misplaced(now: Situation, reach: float) -> None:
    """For arms at the start of their episodes."""
    if now.goal.body and (farthest := length(now.body.position).max()) > reach:
        raise ValueError(f"'{now.goal.body}' begins {farthest:.2f} m from the base, which is out of the arm's reach")
    scene = now.plant.scene
    nominal = describe_touch(scene).compile()
    names = _names(scene, nominal)
    for arm in range(len(now.target)):
        for contact in _contacts(nominal.__copy__(), now, arm):
            first, second = (names[geom] for geom in sorted(contact.geom, reverse=True))
            if contact.dist < -DEEPEST_M and first[1:-1] in scene.objects_by_name:
                raise ValueError(f"{first} begins {-1000 * contact.dist:.0f} mm inside {second}")


def _names(scene: Scene, model: mujoco.MjModel) -> list[str]:
    """Of the geoms, in words."""
    parts = {f"part {index}": part.name for index, part in enumerate(parts_of(scene))}
    parts |= {f"part {index}": f"'{body.name}'" for index, body in enumerate(scene.obstacles, 1)}
    free = {model.body(object_name(body)).id: f"'{body.name}'" for body in scene.objects}
    return [free.get(body) or parts.get(model.geom(geom).name, TOOL) for geom, body in enumerate(model.geom_bodyid)]


def _contacts(model: mujoco.MjModel, now: Situation, arm: int) -> list[mujoco.MjContact]:
    scene, data = now.plant.scene, mujoco.MjData(model)
    fingers = np.full(len(FINGERS) * bool(scene.gripper), now.gripper_width[arm] / 2)
    positions = [now.arm.position[arm], fingers]
    for body in scene.objects:
        free, geoms = now.objects[body.name], model.geom_bodyid == model.body(object_name(body)).id
        positions += [free.position[arm], quaternion_of_pose(free.rotation[arm])]
        for field in (model.geom_size, model.geom_pos, model.geom_rbound):
            field[geoms] *= free.scale[arm]
    data.qpos = np.concatenate(positions)
    mujoco.mj_kinematics(model, data)
    mujoco.mj_collision(model, data)
    return list(data.contact)
