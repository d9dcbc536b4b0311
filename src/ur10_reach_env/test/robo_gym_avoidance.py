"""Runs in robo-gym's venv: a whole episode of each avoidance environment. Prints what happened."""

import json
import sys

import numpy as np

kind, source, options = sys.argv[1], *map(json.loads, sys.argv[2:])
sys.path.insert(0, source)
from robo_gym import envs  # noqa: E402

is_1_0 = hasattr(envs, "AvoidanceIros2021URRob")  # As AvoidanceRaad2022UR was called then.
results = {}
for name in ("BasicAvoidanceUR", "AvoidanceIros2021UR" if is_1_0 else "AvoidanceRaad2022UR"):
    env = getattr(envs, name + kind)(**options)
    env.reset()
    places, done, action = [], False, np.zeros(5, dtype=np.float32)
    while not done:
        _, _, done, *_, info = env.step(action)
        places.append([env.rs_state[f"object_0_to_ref_translation_{axis}"] for axis in "xyz"])
    results[name] = {"ending": info["final_status"], "travel": np.ptp(places, axis=0).max()}
    if name == "BasicAvoidanceUR":
        env.reset()
        fixed = {"fixed_object_position": [env.rs_state[f"forearm_to_ref_translation_{axis}"] + 0.01 for axis in "xyz"]}
        env.reset(**fixed if is_1_0 else {"options": fixed})
        results[name]["in_the_elbow"] = env.step(action)[-1].get("final_status")
    if kind == "Sim":
        env.kill_sim()
print(json.dumps(results))
