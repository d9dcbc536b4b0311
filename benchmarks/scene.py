"""CPU time of kinematics, inverse kinematics, contact checks and MuJoCo's step, for a few robots and cells."""

import time
from collections.abc import Callable
from functools import partial

import numpy as np

from ur10_reach_env.arms.mujoco import MujocoArm
from ur10_reach_env.robots.inverse import solve
from ur10_reach_env.scene.cell import Cell
from ur10_reach_env.scene.contacts import is_free
from ur10_reach_env.scene.scene import Scene

COUNT = 512
WORKING = (0, -1.5, 1.5, -1.5, -1.5, 0)
BOXES = ((-0.7, -2, 0, -0.6, 2, 2), (0.4, -0.02, 0, 1.3, 0.02, 0.3))
CELLS = {
    "UR10": Cell(mounting_height=0.1),
    "UR10e": Cell(robot="ur10e"),
    "UR10e, tool, boxes": Cell(robot="ur10e", tool_offset=(0, 0, 0.15), tool_radius=0.04, boxes=BOXES),
}


def microseconds(call: Callable[[], object], count: int = COUNT) -> float:
    """For each of the `count` poses in a call."""
    call()
    start, calls = time.process_time(), 0
    while (spent := time.process_time() - start) < 0.2:
        call()
        calls += 1
    return 1e6 * spent / calls / count


def measure(scene: Scene) -> dict[str, float]:
    kinematics, arm = scene.robot.kinematics, MujocoArm(scene, COUNT, 0.04)
    anywhere = np.random.default_rng(0).uniform(-np.pi, np.pi, (COUNT, 6))
    near = WORKING + anywhere * (1, 0.1, 0.1, 0.3, 0.3, 1)
    free = np.resize(near[is_free(scene, near)], (COUNT, 6))
    return {
        "frames, one pose": microseconds(partial(kinematics.frames, anywhere[:1]), 1),
        "frames": microseconds(partial(kinematics.frames, anywhere)),
        "solve": microseconds(partial(solve, scene.robot, kinematics.tool_pose(anywhere))),
        "is_free, any pose": microseconds(partial(is_free, scene, anywhere, 0.02)),
        "is_free, free poses": microseconds(partial(is_free, scene, free, 0.02)),
        "step at 25 Hz": microseconds(partial(arm.step, arm.reset(np.arange(COUNT), free).reference)),
    }


def main() -> None:
    for name, cell in CELLS.items():
        print(f"{name}: " + "; ".join(f"{what} {cost:.2g} µs" for what, cost in measure(Scene.of(cell)).items()))


if __name__ == "__main__":
    main()
