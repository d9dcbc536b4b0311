"""Where Gazebo and the plugin are. The build runs this file to ask for Gazebo, so it imports nothing of ours."""

import os
import shutil
import sys
from dataclasses import dataclass
from pathlib import Path

OWN_GAZEBO = Path(sys.prefix) / "gazebo"
COMPLETE = OWN_GAZEBO / "installed"  # Written last, so that an interrupted install does not count.
PLUGIN = "libgazebo_lockstep.so"
FIX = "run `make setup` in the ur10-rl checkout"


@dataclass(frozen=True)
class Installation:
    gazebo: Path | None
    """The prefix of Gazebo Classic 11."""
    plugin: Path | None
    """The plugin that was built for it."""

    @property
    def problem(self) -> str | None:
        """What is missing and the command that mends it, or None when a server can be started."""
        if self.gazebo is None:
            return f"Gazebo Classic 11 is not installed: {FIX}"
        if self.plugin is None:
            return f"the gazebo_lockstep plugin is not built: {FIX}"
        return None

    def require(self) -> tuple[Path, Path]:
        if self.gazebo is None or self.plugin is None:
            raise FileNotFoundError(self.problem)
        return self.gazebo, self.plugin


def find_gazebo() -> Path | None:
    """The prefix of a Gazebo 11 with headers: the one on PATH, or else the one in this Python's prefix."""
    if gzserver := shutil.which("gzserver"):
        prefix = Path(gzserver).resolve().parents[1]
        if (prefix / "include/gazebo-11/gazebo/gazebo.hh").exists():
            return prefix
    return OWN_GAZEBO if COMPLETE.exists() else None


def find_installation() -> Installation:
    """Looks in the sourced catkin spaces, then around this file. It starts no process."""
    spaces = [Path(space) for space in os.environ.get("CMAKE_PREFIX_PATH", "").split(os.pathsep) if space]
    # This file is SPACE/lib/python3/dist-packages/PACKAGE/* or CHECKOUT/src/PACKAGE/src/PACKAGE/*.
    for root in Path(__file__).resolve().parents[4:5]:
        spaces += [root, root / "catkin_ws/devel"]
    for space in spaces:
        plugin, built_for = space / "lib" / PLUGIN, space / "share/gazebo_lockstep/gazebo_prefix"
        if plugin.exists() and built_for.exists():
            gazebo = Path(built_for.read_text())
            if (gazebo / "bin/gzserver").exists():
                return Installation(gazebo, plugin)
    return Installation(find_gazebo(), None)


if __name__ == "__main__":
    print(find_gazebo() or "", COMPLETE, sep=";", end="")
