"""robo-gym's ServerManager service. A request's roslaunch line is read as settings, and never run."""

import logging
import threading
from collections.abc import Iterator
from contextlib import closing, contextmanager
from typing import Any, Literal

from pydantic import Field

from gazebo_lockstep import find_installation
from rl_base.settings import unknown
from ur10_reach_env.arms.wire import Empty
from ur10_reach_env.scene.cell import Cell
from ur10_reach_env.server.listener import MAX_REASON_CHARACTERS, Listener, Methods, unary
from ur10_reach_env.server.messages import MANAGER_SERVICE, RobotServer, Status
from ur10_reach_env.server.settings import LOOPBACK, RoboGymSettings, ServerSettings, refuse_unserved
from ur10_reach_env.server.worker import Worker

LAUNCH_FILES = (["ur_robot_server", "ur_robot_server.launch"], ["ur10_reach_env", "robot_server.launch"])
MAX_COMMAND_CHARACTERS = 4096

log = logging.getLogger(__name__)


class ManagerSettings(Cell):
    """What is given of the cell holds for every server."""

    sim: Literal["gazebo", "mujoco"] = "gazebo"
    """The servers' simulator."""
    host: str = Field(LOOPBACK, min_length=1)
    """The address on which the manager and its servers listen. Whoever can reach it can use them."""
    port: int = Field(50100, ge=0, le=65535)
    """0 takes a free one."""
    max_servers: int = Field(8, ge=1, le=256)
    """No more than these run at a time."""


@contextmanager
def managing(settings: ManagerSettings) -> Iterator[Listener]:
    """Answers until the block ends, and then stops its servers."""
    if settings.sim == "gazebo" and (problem := find_installation().problem):
        raise FileNotFoundError(f"{problem}, or choose --sim mujoco")
    with closing(Manager(settings)) as manager, closing(Listener(settings.host, settings.port)) as listener:
        listener.start({MANAGER_SERVICE: manager.methods()})
        yield listener


def launch_arguments(command: str) -> dict[str, str]:
    if len(command) > MAX_COMMAND_CHARACTERS:
        raise ValueError(f"the command is longer than {MAX_COMMAND_CHARACTERS} characters")
    words = command.split()
    if words[:1] != ["roslaunch"] or words[1:3] not in LAUNCH_FILES:
        raise ValueError(f"only UR arms are served: the command must begin 'roslaunch {' '.join(LAUNCH_FILES[0])}'")
    arguments = {}
    for word in words[3:]:
        name, separator, value = word.partition(":=")
        if not separator:
            raise ValueError(f"{word!r} is no launch argument of the form name:=value")
        refuse_unserved(name, value)
        if name == "real_robot":
            if value.lower() != "false":
                raise ValueError("the manager starts simulations only: start a real arm's server yourself")
        elif name in RoboGymSettings.model_fields:
            arguments[name] = value  # As in roslaunch, the last one counts.
        elif name not in ("gui", "server_port"):  # The request and the manager decide these.
            raise unknown("launch argument", name, RoboGymSettings.model_fields)
    return arguments


class Manager:
    def __init__(self, settings: ManagerSettings) -> None:
        self._settings = settings
        self._workers: list[Worker] = []
        self._lock = threading.Lock()

    def methods(self) -> Methods:
        return {
            "StartNewServer": unary(self._start_new_server, RobotServer),
            "KillServer": unary(self._kill_server, RobotServer),
            "KillAllServers": unary(self._kill_all_servers, RobotServer),
            "VerifyConnection": unary(lambda *_: Status(alive=True), Empty),
        }

    def close(self) -> None:
        self._stop(list(self._workers))

    def _start_new_server(self, request: Any, client: str) -> Any:
        try:
            own = {"sim": self._settings.sim, "host": self._settings.host, "server_port": 0, "gui": request.gui}
            arguments = launch_arguments(request.cmd)
            cell = self._settings.model_dump(include=set(Cell.model_fields), exclude_unset=True)
            if self._settings.height is not None:
                arguments.pop("z", None)  # robo-gym's environments always state one.
            port = self._start(ServerSettings.parse(cell | arguments | own))
        except (ValueError, OSError) as error:
            return _refusal(str(error))
        log.info("Started a server on port %d", port)
        return RobotServer(port=port, success=True)

    def _kill_server(self, request: Any, client: str) -> Any:
        if not (workers := [worker for worker in self._workers if worker.port == request.port]):
            return _refusal(f"this manager has no server on port {request.port}")
        self._stop(workers)
        log.info("Stopped the server on port %d", request.port)
        return RobotServer(port=request.port, success=True)

    def _kill_all_servers(self, request: Any, client: str) -> Any:
        self.close()
        return RobotServer(success=True)

    def _start(self, settings: ServerSettings) -> int:
        with self._lock:
            if sum(worker.alive for worker in self._workers) >= self._settings.max_servers:
                raise OSError(f"{self._settings.max_servers} servers run already: stop one, or raise --max-servers")
            self._workers.append(worker := Worker(settings))
        try:
            return worker.wait_for_port()
        except OSError:
            self._stop([worker])
            raise

    def _stop(self, workers: list[Worker]) -> None:
        for worker in workers:
            worker.close()
        with self._lock:
            self._workers = [worker for worker in self._workers if worker not in workers]


def _refusal(reason: str) -> Any:
    log.warning("Refused: %r", reason := reason[:MAX_REASON_CHARACTERS])  # The stock client does not show `info`.
    return RobotServer(success=False, info=reason)
