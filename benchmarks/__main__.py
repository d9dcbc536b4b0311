"""Every timing in one run. It needs a sourced workspace, and `tools/setup.sh sbx peers`."""

import subprocess
import sys

PARTS = [
    "training",
    "robots",
    "peers",
    "learners",
    "environments",
    "scene",
    "gazebo",
    "commands",
    "readers",
    "prediction",
    "catching --demo 100",
    "cup --gazebo 500 --demo 100 --bounces 200",
    "obstacles",
    "guard cost",
    "agent_cycle",
    "agent_node",
    "robustness",
    "export",
    "studies",
]

for part in PARTS:
    print(f"\n# python -m benchmarks.{part}", flush=True)
    subprocess.run([sys.executable, "-m", *f"benchmarks.{part}".split()], check=True)
