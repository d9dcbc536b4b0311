import json
import signal
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path

import grpc
import psutil
import pytest

from ur10_reach_env.server.messages import MANAGER_SERVICE, RobotServer
from ur10_rl.cli import main


@pytest.fixture
def start():
    started = []

    def start(*args):
        command = [Path(sys.executable).with_name("ur10-rl"), *args, "--port", "0"]
        started.append(psutil.Popen(command, stdout=subprocess.PIPE, text=True))
        return started[-1], started[-1].stdout.readline().split()[-1]

    yield start
    for process in started:
        with suppress(psutil.NoSuchProcess), process:
            process.kill()


def is_running(process):
    with suppress(psutil.NoSuchProcess):
        return process.status() != psutil.STATUS_ZOMBIE


def assert_all_end(process, blow):
    family = process.children(recursive=True)
    assert "gzserver" in [child.name() for child in family]
    process.send_signal(blow)
    assert process.wait(60) == (-blow if blow == signal.SIGKILL else 0)
    deadline = time.monotonic() + 30
    while any(map(is_running, family)):
        assert time.monotonic() < deadline, family
        time.sleep(0.05)


def test_a_policy_is_evaluated_on_a_served_gazebo(start, capsys):
    server, address = start("serve", "--sim", "gazebo", "--task", "catch")
    assert main(["evaluate", "catch", "--sim", "remote", "--address", address, "--episodes", "10", "--json"]) == 0
    assert json.loads(capsys.readouterr().out)["success_rate"] >= 0.9
    assert_all_end(server, signal.SIGINT)


@pytest.mark.parametrize("blow", [signal.SIGTERM, signal.SIGKILL])
def test_the_manager_takes_its_servers_with_it(start, blow):
    manager, address = start("manager")
    with grpc.insecure_channel(address) as channel:
        call = channel.unary_unary(f"/{MANAGER_SERVICE}/StartNewServer", None, RobotServer.FromString)
        assert call(
            RobotServer(cmd="roslaunch ur_robot_server ur_robot_server.launch").SerializeToString(), 120
        ).success
    assert_all_end(manager, blow)
