import os
import re
import shutil
import sys
from collections.abc import Iterator
from contextlib import closing
from importlib import metadata
from importlib.util import find_spec
from pathlib import Path
from typing import NamedTuple

from gazebo_lockstep import find_installation
from rl_base.tables import TextTable
from ur10_rl.parser import run_command

SETUP = "make setup"
SOURCE = "source catkin_ws/devel/setup.bash"
CORE, GAZEBO, ROS = "everything", "--sim gazebo", "roslaunch"


class Finding(NamedTuple):
    part: str
    needed_for: str
    found: str
    fix: str = ""
    """Empty when all is well."""


def doctor() -> None:
    """Say what is installed, what is missing and the command that mends it. It fails only when training cannot run."""
    findings = [*_python(), *_gazebo(), *_ros(), *_extras()]
    rows = [["FIX" if it.fix else "ok", it.part, it.found, it.needed_for] for it in findings]
    TextTable("ur10-rl on this machine", ["", "part", "found", "needed for"], rows).print()
    for fix in dict.fromkeys(it.fix for it in findings if it.fix):
        print(f"To mend {', '.join(it.part for it in findings if it.fix == fix)}: {fix}")
    if broken := [it.part for it in findings if it.fix and it.needed_for == CORE]:
        raise OSError(f"training cannot run without {', '.join(broken)}")


def _package(name: str, needed_for: str, fix: str) -> Finding:
    try:
        return Finding(name, needed_for, metadata.version(name))
    except metadata.PackageNotFoundError:
        return Finding(name, needed_for, "missing", fix)


def _python() -> Iterator[Finding]:
    yield Finding("Python", CORE, sys.version.split()[0])
    names = [re.split(r"[^\w-]", line)[0] for line in metadata.requires("ur10-rl") or () if "extra ==" not in line]
    packages = [_package(name, CORE, "pip install -r requirements.lock") for name in names]
    yield from (it for it in packages if it.fix or it.part in ("gymnasium", "mujoco", "stable-baselines3", "torch"))


def _gazebo() -> Iterator[Finding]:
    installation = find_installation()
    for part, path in (("Gazebo 11", installation.gazebo), ("gazebo_lockstep", installation.plugin)):
        yield Finding(part, GAZEBO, str(path or "missing"), "" if path else SETUP)
    if not installation.problem:
        try:
            from ur10_reach_env.arms.gazebo import GazeboArm
            from ur10_reach_env.scene.cell import Cell
            from ur10_reach_env.scene.scene import Scene

            with closing(GazeboArm(Scene.of(Cell()), 1, period=0.08)):
                yield Finding("gzserver", GAZEBO, "starts and loads the UR10")
        except (ValueError, OSError, ImportError) as error:
            yield Finding("gzserver", GAZEBO, str(error), SETUP)


def _ros() -> Iterator[Finding]:
    installed = bool(shutil.which("roslaunch") and find_spec("rospy"))
    yield Finding("ROS", ROS, "roslaunch and rospy" if installed else "missing", "" if installed else SETUP)
    spaces = os.environ.get("CMAKE_PREFIX_PATH", "").split(os.pathsep)
    if ours := [space for space in spaces if space and Path(space, "lib/ur10_reach_env").is_dir()]:
        yield Finding("workspace", ROS, ours[0])
    else:
        yield Finding("workspace", ROS, "not sourced", SOURCE if installed else f"{SETUP} && {SOURCE}")


def _extras() -> Iterator[Finding]:
    yield _package("ray", "study, tune", "pip install '.[tune]'")
    yield _package("onnxruntime", "export", "pip install '.[export]'")
    display = os.environ.get("DISPLAY")
    yield Finding("display", "gzclient, RViz", display or "none", "" if display else "use a desktop, or `ssh -X`")


def main(args: list[str]) -> None:
    run_command(doctor, args)
