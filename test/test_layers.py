"""Which package may import which, and where ROS and torch may appear."""

import ast
import subprocess
import sys
from pathlib import Path

import pytest

SOURCE = Path(__file__).parents[1] / "src"
ORDER = [
    "rl_base",
    "rl_training",
    "ball_trajectory",
    "gazebo_lockstep",
    "ur10_reach_env",
    "rl_agent_node",
    "ball_catch",
    "rl_classics",
    "ur10_studies",
    "ur10_rl",
]
LAYERS = ["robots", "scene", "arms", "guard", "mdp", "tasks", "rewards", "envs", "judging", "catching", "training"]
LAYERS += ["server", "driver", "ros", "__init__"]
"""Inside ur10_reach_env."""


def imports(package):
    return ((path, name.split(".")[0]) for path, name in full_imports(package))


def full_imports(package):
    for path in (SOURCE / package / "src" / package).rglob("*.py"):
        for node in ast.walk(ast.parse(path.read_bytes())):
            if isinstance(node, ast.Import):
                yield from ((path, alias.name) for alias in node.names)
            elif isinstance(node, ast.ImportFrom):
                yield from ((path, f"{node.module}.{alias.name}") for alias in node.names)


def test_every_package_has_its_place_in_the_order():
    assert {path.parent.name for path in SOURCE.glob("*/package.xml")} == set(ORDER)


@pytest.mark.parametrize("package", ORDER)
def test_a_package_imports_only_those_before_it(package):
    later = ORDER[ORDER.index(package) + 1 :]
    assert [(path.name, name) for path, name in imports(package) if name in later] == []


def test_a_layer_of_the_environments_package_imports_only_those_before_it():
    """But for the real arm, which lies among the ROS modules, and is imported only when it is asked for."""
    upward = set()
    for path, name in full_imports("ur10_reach_env"):
        own = path.relative_to(SOURCE / "ur10_reach_env/src/ur10_reach_env").with_suffix("").parts
        package, layer, *_ = *name.split("."), ""
        if package == "ur10_reach_env" and layer not in LAYERS[: LAYERS.index(own[0]) + 1]:
            upward.add((".".join(own), name))
    assert upward == {("envs.arms", "ur10_reach_env.ros.control_arm.RosControlArm")}


@pytest.mark.parametrize("package", ORDER)
def test_only_node_modules_import_ros_and_only_its_pure_python(package):
    for path, name in imports(package):
        assert name not in ("tf", "tf2_py", "tf2_ros"), path
        if name in ("rospy", "rosgraph") or name.endswith(("_msgs", "_srvs")):
            assert path.parent.name == "ros" or path.stem.endswith("_node"), path


def test_running_a_policy_needs_neither_torch_nor_ros():
    script = """
import sys, ur10_reach_env
policy = ur10_reach_env.load_policy("reach")
env = policy.make_env()
env.step(policy(env.reset()[0]))
sys.exit(", ".join({"torch", "stable_baselines3", "rospy"} & sys.modules.keys()) or None)
"""
    subprocess.run([sys.executable, "-c", script], check=True)
