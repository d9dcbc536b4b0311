"""Install conda-forge packages into a folder, with no conda: conda_forge.py FOLDER PACKAGE...

It also runs on Ubuntu 20.04's Python 3.8, to fetch a newer Python.
"""

from __future__ import annotations

import asyncio
import os
import shutil
import sys

import rattler

TIMEOUT_S = 3600


async def install(folder: str, packages: list[str]) -> None:
    records = await rattler.solve(["conda-forge"], packages, virtual_packages=rattler.VirtualPackage.detect())
    await rattler.install(records, folder, show_progress=sys.stderr.isatty())


if __name__ == "__main__":
    folder, *packages = sys.argv[1:]
    # What an interrupted install left cannot be trusted. Its downloads are cached elsewhere.
    shutil.rmtree(folder, ignore_errors=True)
    try:
        asyncio.run(asyncio.wait_for(install(folder, packages), TIMEOUT_S))
    except Exception as error:  # rattler's errors share no narrower base.
        sys.exit(
            f"setup: {packages[0]} did not install: {error!r}. Check the network and the disk, and run this again."
        )
    os._exit(0)  # rattler's threads can crash the interpreter while it shuts down.
