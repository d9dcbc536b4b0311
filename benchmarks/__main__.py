"""Every timing in one run. It needs a sourced workspace, and `tools/setup.sh sbx peers`."""

import subprocess
import sys

from benchmarks.timing import PEERS_PYTHON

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
    "export",
]

for part in PARTS:
    print(f"\n# python -m benchmarks.{part}", flush=True)
    python = PEERS_PYTHON if part == "obstacles" else sys.executable  # Only that venv has mink and OMPL.
    subprocess.run([python, "-m", *f"benchmarks.{part}".split()], check=True)
