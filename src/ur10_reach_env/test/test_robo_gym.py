"""Unmodified robo-gym against our servers."""

import json
import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import psutil
import pytest

from ur10_reach_env.robots.model import load_robot
from ur10_reach_env.server.manager import ManagerSettings, managing
from ur10_reach_env.server.serving import serving
from ur10_reach_env.server.settings import ServerSettings

PYTHON = Path(sys.prefix, "robo-gym/bin/python")
MODES = {"EmptyEnvironmentUR": "only_robot", "EndEffectorPositioningUR": "1object"}


AVOIDANCE_SOURCE = os.environ.get("ROBO_GYM_CHECKOUT", str(PYTHON.parents[1] / "1.0"))
"""In 2.0.1 the avoidance environments fail before they call a server. They work in 1.0.0, and in robo-gym's git."""
AVOIDANCE = {"ur_model": "ur5", "rs_mode": "1moving2points", "world_name": "tabletop_sphere50.world"}


def endings(name, model, **options):
    target = load_robot(model).kinematics.tool_position(np.array([[0.4, -2.0, 1.2, 0.0, -1.4, 0.0]]))[0].tolist()
    options["ur_model"] = model
    return answer("robo_gym_client.py", name, options, target)


def answer(client, name, *arguments):
    assert PYTHON.exists(), "robo-gym is not installed: run `tools/setup.sh robo_gym`"
    command = [PYTHON, "-I", Path(__file__).with_name(client), name, *map(json.dumps, arguments)]
    output = subprocess.run(command, stdout=subprocess.PIPE, text=True, check=True, timeout=180).stdout
    return json.loads(output.splitlines()[-1])


@pytest.mark.parametrize(("name", "sim"), [("EmptyEnvironmentUR", "gazebo"), ("EndEffectorPositioningUR", "mujoco")])
def test_rob_environments_run_whole_episodes(name, sim):
    with serving(ServerSettings.parse({"sim": sim, "rs_mode": MODES[name], "server_port": 0})) as server:
        assert endings(f"{name}Rob-v0", "ur10", rs_address=server.address) == ["success", "collision"]


@pytest.mark.parametrize(("name", "model"), [("EmptyEnvironmentUR", "ur10"), ("EndEffectorPositioningUR", "ur5e")])
def test_sim_environments_start_use_and_stop_a_gazebo_server(name, model):
    before = set(psutil.Process().children())
    with managing(ManagerSettings(port=0)) as manager:
        ports = {"lower_bound_port": manager.port, "upper_bound_port": manager.port + 1}
        assert endings(f"{name}Sim-v0", model, ip="127.0.0.1", **ports) == ["success", "collision"]
        assert set(psutil.Process().children()) <= before


def assert_avoidance_runs(kind, **options):
    results = answer("robo_gym_avoidance.py", kind, AVOIDANCE_SOURCE, options)
    assert len(results) == 2
    for result in results.values():
        assert result["ending"] in ("success", "collision")
        assert result["travel"] > 0.01 or result["ending"] == "collision"
    assert results["BasicAvoidanceUR"]["in_the_elbow"] == "collision"


def test_the_rob_avoidance_environments_run():
    with serving(ServerSettings.parse(AVOIDANCE | {"action_cycle_rate": 20, "server_port": 0})) as server:
        assert_avoidance_runs("Rob", rs_address=server.address)


def test_the_sim_avoidance_environments_run():
    with managing(ManagerSettings(port=0, sim="mujoco")) as manager:
        assert_avoidance_runs("Sim", ip="127.0.0.1", lower_bound_port=manager.port, upper_bound_port=manager.port + 1)
