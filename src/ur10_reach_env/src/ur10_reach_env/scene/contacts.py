"""Whether poses are free, on the shapes that the simulators collide."""

import threading
from functools import lru_cache

import mujoco
import numpy as np
from mujoco.batch import Batch
from numpy.typing import NDArray

from ur10_reach_env.robots.joints import Array
from ur10_reach_env.scene.mujoco import describe_scene
from ur10_reach_env.scene.parts import pairs_of, parts_of
from ur10_reach_env.scene.scene import Scene

POSES_AT_ONCE = 1024
POSITION_STAGE = mujoco.mjtStage.mjSTAGE_POS.value
_lock = threading.Lock()  # The batches are shared, and each serves one call at a time.


def is_free(scene: Scene, joints: Array, clearance: float = 0.0) -> NDArray[np.bool_]:
    """For (n, 6) poses: whether every part keeps `clearance` from the floor, the obstacles and the other parts.

    Parts that are built close to each other need only not touch. A pose with a NaN is not free.
    """
    free = np.asarray(np.isfinite(joints).all(axis=1))
    rows = np.flatnonzero(free)
    with _lock:
        batch = _batch(scene, clearance)
        for start in range(0, len(rows), POSES_AT_ONCE):
            chunk = rows[start : start + POSES_AT_ONCE]
            batch.bind("qpos")[: len(chunk)] = joints[chunk]
            batch.forward(np.arange(len(chunk)), stage=POSITION_STAGE)
            free[chunk] = batch.bind("ncon")[: len(chunk)] == 0
    return free


def first_contact(scene: Scene, joints: Array, clearance: float = 0.0) -> str:
    """Why a pose (6,) is not free, as in "the forearm touches box 1". Empty if it is."""
    model = _model(scene, clearance)
    data = mujoco.MjData(model)
    data.qpos = joints
    mujoco.mj_kinematics(model, data)
    mujoco.mj_collision(model, data)
    if not data.ncon:
        return ""
    deepest, parts = data.contact[int(data.contact.dist.argmin())], parts_of(scene)
    verb = "touches" if deepest.dist <= 0 else f"is within {clearance:g} m of"
    return f"{parts[max(deepest.geom)].name} {verb} {parts[min(deepest.geom)].name}"


@lru_cache(maxsize=16)
def _model(scene: Scene, clearance: float) -> mujoco.MjModel:
    spec = describe_scene(scene)
    spec.option.disableflags |= mujoco.mjtDisableBit.mjDSBL_MULTICCD | mujoco.mjtDisableBit.mjDSBL_ISLAND
    spec.memory *= 16
    geoms = spec.geoms
    for geom in geoms:
        geom.margin, geom.condim = clearance / 2, 1  # A pair's margin is the sum of its geoms'.
    for first, second, built_close in pairs_of(scene):
        if built_close and clearance:
            spec.add_pair(geomname1=geoms[first].name, geomname2=geoms[second].name, condim=1)  # With no margin.
    return spec.compile()


@lru_cache(maxsize=16)
def _batch(scene: Scene, clearance: float) -> Batch:
    batch = Batch(_model(scene, clearance), POSES_AT_ONCE, nthread=1)
    batch.bind("ncon")  # Only what is bound before a call is filled in.
    return batch
