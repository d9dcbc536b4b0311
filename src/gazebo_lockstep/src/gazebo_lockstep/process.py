"""One supervised gzserver: its environment, its log and the socket to its plugin."""

import contextlib
import os
import re
import select
import shutil
import socket
import subprocess
import sys
import tempfile
import time
import weakref
from pathlib import Path
from xml.etree import ElementTree

from gazebo_lockstep.installation import PLUGIN, find_installation

START_TIMEOUT_S = 30
CLOSE_TIMEOUT_S = 10
POLL_S = 0.2
LOG_TAIL_BYTES, LOG_TAIL_LINES = 8192, 8
COLOUR_CODE = re.compile(r"\x1b\[[0-9;]*m")
ROUTINE = re.compile(r"^(\[Msg]|Gazebo multi|Copyright|Released|http:)|RenderEngine\.cc|Error reading element")
# After these gzserver runs on, but without the plugin.
HOPELESS = re.compile(rf"Failed to load plugin \S*{PLUGIN}|Falling back on")


def _environment(gazebo: Path, plugin: Path, home: Path) -> dict[str, str]:
    """Keeps Gazebo's files in `home` and its traffic on loopback."""

    def extended(name: str, *paths: Path) -> dict[str, str]:
        return {name: os.pathsep.join(filter(None, [*map(str, paths), os.environ.get(name)]))}

    environment = {
        name: value
        for name, value in os.environ.items()
        if name not in {"GAZEBO_HOSTNAME", "IGN_RELAY"} and not name.lower().endswith("_proxy")
    }
    environment.setdefault("XAUTHORITY", str(Path.home() / ".Xauthority"))
    if (gazebo / "lib/OGRE").exists():
        environment["OGRE_RESOURCE_PATH"] = str(gazebo / "lib/OGRE")
    return environment | {
        "HOME": str(home),
        "TMPDIR": str(home),
        "GAZEBO_LOG_PATH": str(home),
        **extended("GAZEBO_PLUGIN_PATH", plugin.parent, *gazebo.glob("lib/gazebo-11/plugins")),
        **extended("GAZEBO_RESOURCE_PATH", gazebo / "share/gazebo-11"),
        **extended("GAZEBO_MODEL_PATH", gazebo / "share/gazebo-11/models"),
        "GAZEBO_MODEL_DATABASE_URI": "",
        "GAZEBO_SUPPRESS_EOL_WARNING": "1",
        "GAZEBO_IP": "127.0.0.1",
        "GAZEBO_IP_WHITE_LIST": "127.0.0.1",
        "IGN_IP": "127.0.0.1",
        "IGN_PARTITION": home.name,
        "all_proxy": "offline://offline",  # gzclient calls model servers through curl, which stops at this scheme.
    }


class ServerProcess:
    def __init__(self, world: str, settings: list[tuple[str, str]], gui: bool) -> None:
        """`settings` are the plugin's, each as a tag and its text."""
        gazebo, plugin = find_installation().require()
        if gui and not os.environ.get("DISPLAY"):
            raise OSError("gzclient needs a display, and DISPLAY is not set: run on a desktop, or without the GUI")
        programs = [gazebo / "bin" / name for name in (["gzserver", "gzclient"] if gui else ["gzserver"])]
        with contextlib.ExitStack() as stack:
            # A pair has no name, so no other process can connect to it.
            self.socket, theirs = map(stack.enter_context, socket.socketpair(type=socket.SOCK_SEQPACKET))
            self._log = stack.enter_context(tempfile.TemporaryFile("a+b"))
            home = Path(tempfile.mkdtemp(prefix="gazebo_lockstep-"))
            stack.callback(shutil.rmtree, home, ignore_errors=True)
            sdf = _with_plugin(world, [*settings, ("socket", str(theirs.fileno()))])
            (home / "world.sdf").write_text(sdf, encoding="utf-8")
            # Through a link, since LD_PRELOAD cannot name a path with a space in it.
            (home / "loopback.so").symlink_to(plugin.with_name("libgazebo_loopback.so"))
            script = Path(__file__).with_name("supervisor.py")
            supervisor = subprocess.Popen(
                [sys.executable, "-I", "-S", script, str(os.getpid()), home, str(theirs.fileno()), *programs],
                env=_environment(gazebo, plugin, home) | {"LD_PRELOAD": str(home / "loopback.so")},
                stdin=subprocess.PIPE,
                stdout=self._log,
                stderr=self._log,
                pass_fds=[theirs.fileno()],
                start_new_session=True,  # Out of reach of the terminal's Ctrl-C.
            )
            stack.callback(_dismiss, supervisor)
            theirs.close()
            self.pid = supervisor.pid
            self._finalizer = weakref.finalize(self, _close, os.getpid(), stack.pop_all())

    def wait_for_plugin(self) -> bool:
        """Whether the socket came to have something to read, be it only its end."""
        deadline = time.monotonic() + START_TIMEOUT_S
        poller = select.poll()
        poller.register(self.socket, select.POLLIN)
        while not poller.poll(POLL_S * 1000):
            if time.monotonic() > deadline or HOPELESS.search(self.log_tail()):
                return False
        return True

    def log_tail(self) -> str:
        """The last lines that say more than progress, as one line."""
        start = max(0, os.fstat(self._log.fileno()).st_size - LOG_TAIL_BYTES)
        text = COLOUR_CODE.sub("", os.pread(self._log.fileno(), LOG_TAIL_BYTES, start).decode(errors="replace"))
        lines = [" ".join(line.split()) for line in text.splitlines() if line.strip() and not ROUTINE.search(line)]
        return " | ".join(lines[-LOG_TAIL_LINES:]) or "nothing"

    def close(self) -> None:
        self._finalizer()


def _with_plugin(world: str, settings: list[tuple[str, str]]) -> str:
    try:
        root = ElementTree.fromstring(world.strip())
    except ElementTree.ParseError as error:
        raise ValueError(f"the world is not well-formed XML ({error}): give SDF text") from None
    if (parent := root.find("world")) is None:
        raise ValueError("the SDF has no <world>: put the model inside <sdf><world>")
    element = ElementTree.SubElement(parent, "plugin", name="lockstep", filename=PLUGIN)
    for tag, text in settings:
        ElementTree.SubElement(element, tag).text = text
    return ElementTree.tostring(root, encoding="unicode")


def _close(owner: int, resources: contextlib.ExitStack) -> None:
    if os.getpid() == owner:  # A fork that exits must leave its parent's server alone.
        resources.close()


def _dismiss(supervisor: subprocess.Popen[bytes]) -> None:
    try:
        supervisor.communicate(b"\n", CLOSE_TIMEOUT_S)
    except subprocess.TimeoutExpired:
        supervisor.kill()  # Its children die with it.
        supervisor.wait(CLOSE_TIMEOUT_S)
