"""Unmodified robo-gym against our servers."""

import json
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


def endings(name, model, **options):
    assert PYTHON.exists(), "robo-gym is not installed: run `tools/setup.sh robo_gym`"
    target = load_robot(model).kinematics.tool_position(np.array([[0.4, -2.0, 1.2, 0.0, -1.4, 0.0]]))[0].tolist()
    options["ur_model"] = model
    command = [PYTHON, "-I", Path(__file__).with_name("robo_gym_client.py"), name, *map(json.dumps, (options, target))]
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
