"""Runs an exported policy with onnxruntime alone:

    ur10-rl export reach --out reach.onnx
    python examples/onnx_loop.py reach.onnx 0.6 0.3 0.5

The arm here is an ideal one that is always where its reference is. No guard comes with an export, so on a real arm your
own code must check for collisions, and stop the arm when a cycle is late.
"""

import sys

import numpy as np
import onnxruntime

SECONDS = 10

session = onnxruntime.InferenceSession(sys.argv[1])
about = session.get_modelmeta().custom_metadata_map
start = np.array([about["start_pose"].split(",")], dtype=np.float32)
values = {
    "joint_positions": start,
    "joint_velocities": 0 * start,
    "reference_positions": start,
    "reference_velocities": 0 * start,
    "target": np.array([sys.argv[2:5]], dtype=np.float32),
    "target_orientation": np.array([[1, 0, 0, 0]], dtype=np.float32),  # Straight down.
    "target_velocity": np.zeros((1, 3), dtype=np.float32),
}
for _ in range(round(SECONDS * float(about["action_cycle_rate"]))):
    positions, velocities = session.run(None, {port.name: values[port.name] for port in session.get_inputs()})
    values |= {"reference_positions": positions, "reference_velocities": velocities}
    # On a robot: send these as a trajectory point that is due in one cycle, wait for that, and measure the joints.
    values |= {"joint_positions": positions, "joint_velocities": velocities}

for name, angle in zip(about["joint_names"].split(","), positions[0], strict=True):
    print(f"{name} {angle:.6f}")
