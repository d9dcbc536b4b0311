"""Install Gazebo Classic 11 from conda-forge into this Python's prefix, unless one is there already or on PATH."""

import subprocess
import sys
from pathlib import Path

from gazebo_lockstep.installation import COMPLETE, OWN_GAZEBO, find_gazebo

# With newer TBB headers a plugin aborts in Gazebo's transport.
PACKAGES = ["gazebo=11.15", "tbb-devel=2021.13"]

if __name__ == "__main__" and not find_gazebo():
    print(f"setup: installing Gazebo Classic 11 into {OWN_GAZEBO} (850 MB to download)", flush=True)
    if subprocess.call([sys.executable, Path(__file__).with_name("conda_forge.py"), OWN_GAZEBO, *PACKAGES]):
        sys.exit(1)
    COMPLETE.touch()
