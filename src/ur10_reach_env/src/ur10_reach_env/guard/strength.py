"""How hard a robot can brake. A checked stop that its drives cannot follow is none."""

import mujoco
import numpy as np

from ur10_reach_env.scene.mujoco import describe_scene
from ur10_reach_env.scene.scene import Scene

STRETCHED = (0, 0, 0, -np.pi / 2, 0, 0)


def attainable_acceleration(scene: Scene) -> float:
    """In rad/s², of all joints at once and against gravity, with the arm stretched out level and no payload."""
    model = describe_scene(scene).compile()
    data = mujoco.MjData(model)
    data.qpos = STRETCHED
    mujoco.mj_forward(model, data)
    mass = np.zeros((6, 6))
    for row, unit in zip(mass, np.eye(6), strict=True):
        mujoco.mj_mulM(model, data, row, unit)
    return float(((scene.robot.effort - np.abs(data.qfrc_bias)) / np.abs(mass).sum(axis=1)).min())
