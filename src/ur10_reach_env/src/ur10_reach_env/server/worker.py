"""A robot server in a process of its own, which lasts as long as its owner keeps the socket between them open."""

import socket
import subprocess
import sys
from contextlib import suppress

from ur10_reach_env.server.settings import ServerSettings

START_TIMEOUT_S = 120
STOP_TIMEOUT_S = 20
MAX_PACKET_BYTES = 1 << 16


class Worker:
    def __init__(self, settings: ServerSettings) -> None:
        self.port: int | None = None
        self._socket, theirs = socket.socketpair(type=socket.SOCK_SEQPACKET)
        self._socket.settimeout(START_TIMEOUT_S)
        self._socket.send(settings.model_dump_json(exclude_unset=True).encode())
        with theirs:
            # In a session of its own, Ctrl-C reaches it only through its owner.
            self._process = subprocess.Popen(
                [sys.executable, "-P", "-m", __name__], stdin=theirs.fileno(), start_new_session=True
            )

    @property
    def alive(self) -> bool:
        return self._process.poll() is None

    def wait_for_port(self) -> int:
        answer = self._socket.recv(MAX_PACKET_BYTES).decode()
        if not answer.isdigit():
            raise OSError(answer or "the server ended while it was starting")
        self.port = int(answer)
        return self.port

    def close(self) -> None:
        with self._socket, suppress(OSError):
            self._socket.shutdown(socket.SHUT_RDWR)  # It also wakes a thread that waits for the port.
        try:
            self._process.wait(STOP_TIMEOUT_S)
        except subprocess.TimeoutExpired:
            self._process.kill()
            self._process.wait(STOP_TIMEOUT_S)


def _work() -> None:
    from ur10_reach_env.server.serving import serving

    with socket.socket(fileno=sys.stdin.fileno()) as owner, suppress(BrokenPipeError):
        try:
            with serving(ServerSettings.model_validate_json(owner.recv(MAX_PACKET_BYTES))) as server:
                owner.send(str(server.port).encode())
                owner.recv(1)
        except (ValueError, OSError) as error:
            owner.send(str(error).encode())


if __name__ == "__main__":
    _work()
