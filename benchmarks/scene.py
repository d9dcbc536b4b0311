"""CPU time of kinematics, inverse kinematics and contact checks, for a UR10e with a tool and two boxes."""

from functools import partial

import numpy as np

from benchmarks.timing import calls_per_second
from ur10_reach_env.robots.inverse import solve
from ur10_reach_env.scene.cell import Cell
from ur10_reach_env.scene.contacts import is_free
from ur10_reach_env.scene.scene import Scene

COUNT = 512
WORKING = (0, -1.5, 1.5, -1.5, -1.5, 0)
BOXES = ((-0.7, -2, 0, -0.6, 2, 2), (0.4, -0.02, 0, 1.3, 0.02, 0.3))
CELL = Cell(robot="ur10e", tool_offset=(0, 0, 0.15), tool_radius=0.04, boxes=BOXES)


def main() -> None:
    scene, anywhere = Scene.of(CELL), np.random.default_rng(0).uniform(-np.pi, np.pi, (COUNT, 6))
    kinematics, near = scene.robot.kinematics, WORKING + anywhere * (1, 0.1, 0.1, 0.3, 0.3, 1)
    check = partial(is_free, scene, clearance=0.02)
    for name, call, poses in (
        ("frames, one pose", kinematics.frames, anywhere[:1]),
        ("frames", kinematics.frames, anywhere),
        ("solve", partial(solve, scene.robot), kinematics.tool_pose(anywhere)),
        ("is_free, any pose", check, anywhere),
        ("is_free, free poses", check, np.resize(near[is_free(scene, near)], (COUNT, 6))),
    ):
        print(f"{name}: {1e6 / calls_per_second(partial(call, poses), 0.2) / len(poses):.2g} µs a pose")


if __name__ == "__main__":
    main()
