import os
import signal
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import psutil
import pytest

from gazebo_lockstep import GazeboLostError, Installation, find_installation, process

REST = [0, 0]
BOX = "<box><size>0.5 0.04 0.04</size></box>"
OWNER = """
import signal, sys
from gazebo_lockstep import Gazebo
signal.signal(signal.SIGINT, signal.default_int_handler)  # A shell's background job starts with it ignored.
gazebo = Gazebo(sys.argv[1], "arm", ["shoulder", "elbow"])
try:
    print(gazebo.pid, flush=True)
    sys.stdin.read()
except KeyboardInterrupt:
    print(gazebo.step([0, 0], [0, 0], 0.5).time, flush=True)
"""


def gzserver_of(supervisor_pid):
    (gzserver,) = psutil.Process(supervisor_pid).children()
    return gzserver


def has_ended(process):
    try:
        return process.status() == psutil.STATUS_ZOMBIE  # A container may have no reaper.
    except psutil.NoSuchProcess:
        return True


class Traces:
    """What a running server has on this machine."""

    def __init__(self, supervisor_pid):
        self.supervisor, self.gzserver = psutil.Process(supervisor_pid), gzserver_of(supervisor_pid)
        self.folder = Path(self.gzserver.environ()["HOME"])
        assert (self.folder / "world.sdf").exists()

    def assert_gone(self):
        deadline = time.monotonic() + 60
        while not (has_ended(self.gzserver) and has_ended(self.supervisor)):
            assert time.monotonic() < deadline
            time.sleep(0.01)
        assert not self.folder.exists()


@pytest.fixture
def owner(world):
    """Starts a Python process that owns a server."""
    started = []

    def owner(*wrapper):
        command = [*wrapper, sys.executable, "-c", OWNER, world]
        started.append(subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, start_new_session=True))
        return started[-1], Traces(int(started[-1].stdout.readline()))

    yield owner
    for python in started:
        python.kill()
        python.communicate(timeout=10)


def namespaces_allowed():
    return subprocess.run(["unshare", "--map-root-user", "--net", "true"], timeout=10).returncode == 0


def test_the_installation_is_found_with_nothing_sourced(monkeypatch):
    monkeypatch.delenv("CMAKE_PREFIX_PATH", raising=False)
    assert find_installation().problem is None


def test_what_is_missing_is_named_with_the_fix():
    with pytest.raises(FileNotFoundError, match=r"Gazebo Classic 11 is not installed.*make setup"):
        Installation(None, None).require()
    with pytest.raises(FileNotFoundError, match=r"plugin is not built.*make setup"):
        Installation(Path("/usr"), None).require()


def test_close_leaves_nothing(start):
    gazebo = start()
    traces = Traces(gazebo.pid)
    gazebo.close()
    traces.assert_gone()
    with pytest.raises(GazeboLostError, match="closed"):
        gazebo.reset(REST)


def test_a_killed_owner_leaves_nothing_even_of_a_frozen_server(owner):
    python, traces = owner()
    traces.gzserver.suspend()
    python.kill()
    traces.assert_gone()


def test_the_server_outlives_ctrl_c_until_its_owner_ends(owner):
    python, traces = owner()
    os.killpg(python.pid, signal.SIGINT)
    assert float(python.stdout.readline()) == pytest.approx(0.5)
    traces.assert_gone()


def test_the_server_outlives_the_thread_that_started_it(start):
    with ThreadPoolExecutor(1) as pool:
        gazebo = pool.submit(start).result()
    assert gazebo.step(REST, REST, 10).time == pytest.approx(10)


@pytest.mark.parametrize(("blow", "cause"), [(signal.SIGKILL, "died"), (signal.SIGSTOP, "did not answer")])
def test_a_lost_server_raises_and_is_cleared_away(start, blow, cause):
    gazebo = start(timeout=2 if blow == signal.SIGSTOP else 60)
    traces = Traces(gazebo.pid)
    traces.gzserver.send_signal(blow)
    with pytest.raises(GazeboLostError, match=cause):
        gazebo.step(REST, REST, 100)
    traces.assert_gone()


def test_the_server_has_a_network_of_its_own_where_allowed(start):
    own, theirs = (Path(f"/proc/{pid}/ns/net").readlink() for pid in ("self", gzserver_of(start().pid).pid))
    assert own != theirs or not namespaces_allowed()


def test_without_a_network_of_its_own_the_server_listens_on_loopback_only(owner):
    # A user without a mapping may make no further namespace.
    _, traces = owner(*(["unshare", "--user"] if namespaces_allowed() else []))
    assert Path("/proc/self/ns/net").readlink() == Path(f"/proc/{traces.gzserver.pid}/ns/net").readlink()
    listing = subprocess.run(["ss", "-Hlntup"], capture_output=True, text=True, check=True, timeout=10).stdout
    addresses = [line.split()[4] for line in listing.splitlines() if f"pid={traces.gzserver.pid}," in line]
    assert len(addresses) >= 2
    assert all(address.startswith("127.0.0.1:") or "%lo:" in address for address in addresses), addresses


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"model": "leg"}, "no model 'leg'"),
        ({"joints": ["knee"]}, "no joint 'knee'"),
        ({"markers": ["ball"]}, "no model 'ball'"),
        ({"world": "<sdf>"}, "not well-formed"),
        ({"world": "<sdf/>"}, "no <world>"),
    ],
)
def test_a_wrong_name_or_world_is_refused_with_the_cause(start, options, cause):
    with pytest.raises(ValueError, match=cause):
        start(**options)


def test_a_world_that_gazebo_rejects_fails_with_its_log(start, world):
    with pytest.raises(OSError, match=r"At start-up.*equired attribute"):
        start(world.replace('<link name="upper">', "<link>"))


def test_a_broken_plugin_fails_with_the_fix(start, monkeypatch, tmp_path):
    gazebo, plugin = find_installation().require()
    (tmp_path / plugin.name).touch()
    monkeypatch.setattr(process, "find_installation", lambda: Installation(gazebo, tmp_path / plugin.name))
    with pytest.raises(OSError, match=r"Failed to load plugin.*make setup"):
        start()


@pytest.mark.parametrize("uri", ["package://nowhere/rod.stl", "file:///nowhere/rod.stl", "model://nowhere/rod.stl"])
def test_a_missing_collision_mesh_is_refused(start, world, uri):
    with pytest.raises(ValueError, match="collision mesh"):
        start(world.replace(BOX, f"<mesh><uri>{uri}</uri></mesh>"))


def test_a_mesh_collides(start, world, tmp_path):
    (tmp_path / "rod.obj").write_text("v -.25 0 0\nv .25 .02 0\nv .25 -.02 0\nf 1 2 3\n")
    gazebo = start(world.replace(BOX, f"<mesh><uri>{tmp_path}/rod.obj</uri></mesh>"))
    assert not gazebo.reset([0.5, 0]).contact
    assert gazebo.reset([0.7, 0]).contact


def test_a_joint_without_limits_turns_on(start):
    world = """<sdf version="1.7"><world name="default"><model name="wheel"><link name="disc"/>
        <joint name="axle" type="revolute">
          <parent>world</parent><child>disc</child><axis><xyz>1 0 0</xyz></axis>
        </joint></model></world></sdf>"""
    assert start(world, "wheel", ["axle"]).step([8], [0], 2).position == pytest.approx([8], abs=1e-3)
