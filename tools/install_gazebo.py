"""Install Gazebo Classic 11 from conda-forge into this Python's prefix, unless one is there already or on PATH."""

import asyncio
import os
import shutil
import sys

import rattler
from filelock import FileLock

from gazebo_lockstep.installation import COMPLETE, OWN_GAZEBO, find_gazebo

# With newer TBB headers a plugin aborts in Gazebo's transport.
PACKAGES = ["gazebo=11.15", "tbb-devel=2021.13"]
TIMEOUT_S = 3600


async def install() -> None:
    records = await rattler.solve(["conda-forge"], PACKAGES, virtual_packages=rattler.VirtualPackage.detect())
    await rattler.install(records, OWN_GAZEBO, show_progress=sys.stderr.isatty())


def main() -> None:
    with FileLock(OWN_GAZEBO.with_suffix(".lock"), timeout=TIMEOUT_S):
        if find_gazebo():
            return
        print(f"setup: installing Gazebo Classic 11 into {OWN_GAZEBO} (850 MB to download)", flush=True)
        # What an interrupted install left cannot be trusted. Its downloads are cached elsewhere.
        shutil.rmtree(OWN_GAZEBO, ignore_errors=True)
        try:
            asyncio.run(asyncio.wait_for(install(), TIMEOUT_S))
        except Exception as error:  # rattler's errors share no narrower base.
            sys.exit(f"setup: Gazebo did not install: {error!r}. Check the network and the disk, and run this again.")
        COMPLETE.touch()
    os._exit(0)  # rattler's threads can crash the interpreter while it shuts down.


if __name__ == "__main__":
    main()
