"""A gRPC server with the project's limits, and the way that errors reach its clients."""

import signal
import socket
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from typing import Any

import grpc

MAX_MESSAGE_BYTES = 1 << 16
MAX_CALLS = 32
MAX_REASON_CHARACTERS = 1000  # A status travels in a header, whose size is limited.
GRACE_S = 1
OPTIONS = {
    "grpc.max_receive_message_length": MAX_MESSAGE_BYTES,
    "grpc.so_reuseport": 0,  # Or two servers would share a port, and its clients, without a word.
    # A client whose machine is gone must not keep the arm.
    "grpc.keepalive_time_ms": 30_000,
    "grpc.keepalive_timeout_ms": 30_000,
    "grpc.http2.max_pings_without_data": 0,
}

Methods = dict[str, grpc.RpcMethodHandler]


class Listener:
    """Takes its port at once, and answers from `start` on."""

    def __init__(self, host: str, port: int) -> None:
        family, shown = (socket.AF_INET6, f"[{host}]") if ":" in host else (socket.AF_INET, host)
        self._server = grpc.server(
            ThreadPoolExecutor(MAX_CALLS), options=list(OPTIONS.items()), maximum_concurrent_rpcs=MAX_CALLS
        )
        try:
            socket.create_server((host, port), family=family).close()  # gRPC would only log the cause.
            self.port: int = self._server.add_insecure_port(f"{shown}:{port}")
        except (OSError, RuntimeError) as error:
            raise OSError(f"cannot listen on {shown}:{port}: {error}. Choose another port or host") from None
        self.address = f"{shown}:{self.port}"
        self._started = False

    def start(self, services: dict[str, Methods]) -> None:
        self._server.add_generic_rpc_handlers([grpc.method_handlers_generic_handler(*it) for it in services.items()])
        self._server.start()
        self._started = True

    def close(self) -> None:
        if not self._started:  # gRPC gives a port back only after it has served on it.
            self.start({})
        self._server.stop(GRACE_S).wait(2 * GRACE_S)


@contextmanager
def reporting(context: grpc.ServicerContext) -> Iterator[None]:
    """Ends the call with the reason of a ValueError (a bad request) or an OSError (an arm that cannot obey)."""
    try:
        yield
    except (ValueError, OSError) as error:
        bad_request = isinstance(error, ValueError)
        code = grpc.StatusCode.INVALID_ARGUMENT if bad_request else grpc.StatusCode.FAILED_PRECONDITION
        context.abort(code, str(error)[:MAX_REASON_CHARACTERS])


def unary(method: Callable[[Any, str], Any], request: Any) -> grpc.RpcMethodHandler:
    """`method` takes a message of the class `request` and the client's name."""

    def handle(message: Any, context: grpc.ServicerContext) -> bytes:
        with reporting(context):
            return method(message, context.peer()).SerializeToString()

    return grpc.unary_unary_rpc_method_handler(handle, request.FromString)


def wait_for_signal(greeting: str) -> None:
    """Prints `greeting`, and returns at Ctrl-C or SIGTERM: for a server, either is the ordinary end."""
    stop = threading.Event()
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, lambda *_: stop.set())
    print(greeting, flush=True)
    while not stop.wait(GRACE_S):  # A signal that lands on one of gRPC's threads does not wake this one.
        pass
