"""Runs in robo-gym's venv: an episode toward a fixed pose and one into the ground. Prints how they ended."""

import json
import sys

import gymnasium
import numpy as np
import robo_gym  # noqa: F401

POSE = np.array([0.4, -2.0, 1.2, 0.0, -1.4])
INTO_THE_GROUND = np.array([0, 1.0, 0, 0, 0])
RANGE = np.pi * np.array([2, 2, 1, 2, 2])

name, options = sys.argv[1], json.loads(sys.argv[2])
if "EndEffector" in name:
    options["restrict_wrist_1"] = False
env = gymnasium.make(name, **options)
endings = []
for goal, target in ((POSE, json.loads(sys.argv[3])), (INTO_THE_GROUND, [0, -1, 1])):
    env.reset(options={"ee_target_pose": [*target, 0, 0, 0]})
    done = False
    while not done:
        _, _, done, _, info = env.step(goal / RANGE)
    endings.append(info["final_status"])
if "Sim" in name:
    env.unwrapped.kill_sim()
print(json.dumps(endings))
