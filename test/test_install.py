"""The product works from a wheel and from a catkin install space, away from the checkout."""

import json
import subprocess
import sys
import sysconfig
from pathlib import Path

ROOT = Path(__file__).parents[1]


def test_a_wheel_holds_every_file_of_the_packages_and_works_without_ros(tmp_path):
    venv, bare = tmp_path / "venv", {"PATH": "/usr/bin:/bin", "HOME": str(tmp_path)}
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", venv], check=True)
    subprocess.run(
        [sys.executable, "-m", "pip", "--python", venv / "bin/python", "install", "-q", "--no-deps", ROOT], check=True
    )
    (packages,) = venv.glob("lib/*/site-packages")
    # The dependencies come from this venv. Its .pth files, which lead to the checkout and to ROS, do not come along.
    (packages / "dependencies.pth").write_text(sysconfig.get_path("purelib"))

    sources = (path for path in ROOT.glob("src/*/src/*/**/*.*") if "__pycache__" not in path.parts)
    assert [path for path in sources if not packages.joinpath(*path.relative_to(ROOT).parts[3:]).exists()] == []
    for command, figure in (("evaluate reach", "success_rate"), ("catch", "catch_rate")):
        arguments = [venv / "bin/ur10-rl", *command.split(), "--episodes", "20", "--json"]
        assert json.loads(subprocess.check_output(arguments, cwd=tmp_path, env=bare))[figure] > 0.9
