"""Starting Ray so that it talks to nobody else, or joining a cluster."""

import logging
import os
import secrets
import socket
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from importlib import import_module
from importlib.util import find_spec
from ipaddress import ip_address
from typing import Any
from unittest.mock import DEFAULT, patch

from pydantic import Field

from rl_base.settings import Settings

CONNECT_SECONDS = 10
OBJECT_STORE_BYTES = 100_000_000
WORKER_ENVIRONMENT = {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1", "RAY_worker_niceness": "0"}
"""One thread each, at the user's own priority: at Ray's low one, any other job starves the trials."""
NETWORKED = "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER"
"""Unless it is 0, also on Linux, Ray swaps 127.0.0.1 for the address that routes to 8.8.8.8, and listens on all."""


class Cluster(Settings):
    """Where trials run. Each takes one core."""

    workers: int | None = Field(None, ge=1, le=1024)
    """Trials at a time on this machine; by default one for each core."""
    ray_address: str | None = None
    """The host:port of a Ray cluster to run on instead."""

    @contextmanager
    def connected(self) -> Iterator[None]:
        if not (find_spec("ray") and find_spec("optuna")):
            raise OSError("studies and tuning run on Ray, which is an extra: pip install '.[tune]' in the checkout")
        if self.workers and self.ray_address:
            raise ValueError("workers is for this machine; on a cluster every free core takes a trial")
        with _joined(self.ray_address) if self.ray_address else _started(self.cores()):
            import ray

            try:
                yield
            finally:
                ray.shutdown()

    def cores(self) -> int:
        """A cluster's are known once connected."""
        if not self.ray_address:
            return self.workers or len(os.sched_getaffinity(0))
        import ray

        return int(ray.cluster_resources().get("CPU", 0))


@contextmanager
def on_loopback() -> Iterator[None]:
    """Ray nodes that start in this block listen on loopback alone, and contact no other host."""
    _import_ray(networked=False)
    # No option stops this server, which queries three clouds' metadata addresses even with dashboard and reports off.
    with patch("ray._private.node.Node.start_api_server"):
        yield


def _import_ray(networked: bool) -> None:
    """Ray reads its switches from the environment once, as it is imported."""
    if not networked and "ray" in sys.modules and os.environ.get(NETWORKED) != "0":
        raise OSError(f"a module has imported Ray already, so it would listen on the network; set {NETWORKED}=0")
    os.environ.update({NETWORKED: str(int(networked)), "RAY_USAGE_STATS_ENABLED": "0"})
    # That handler answers a SIGTERM with a stack dump, and aborts before Ray has shut down.
    os.environ["RAY_DISABLE_FAILURE_SIGNAL_HANDLER"] = "1"
    import_module("ray")


@contextmanager
def _started(workers: int) -> Iterator[None]:
    # Keeps the machine's other users out. Ray reads it once in a process, so it stays.
    os.environ.setdefault("RAY_AUTH_TOKEN", secrets.token_hex())
    with (
        on_loopback(),
        # Not in TMPDIR, which may be too long a path for Ray's sockets.
        tempfile.TemporaryDirectory(prefix="ray", dir="/tmp", ignore_cleanup_errors=True) as scratch,
        patch.dict(os.environ, WORKER_ENVIRONMENT, TMPDIR=scratch),
        # ray.init has no option to leave out these two processes, which slow the start and have nothing to do here.
        patch.multiple("ray._private.node.Node", start_monitor=DEFAULT, start_log_monitor=DEFAULT),
    ):
        # Ray asks Google's metadata address about any TPU that it is left to find.
        resources = {"num_cpus": workers, "num_gpus": 0, "resources": {"TPU": 0}}
        start = partial(_init, "local", object_store_memory=OBJECT_STORE_BYTES, _temp_dir=scratch, **resources)
        try:
            start()
        except ConnectionError as error:  # Ray's time-out is fixed, and a busy machine now and then misses it.
            logging.getLogger(__name__).warning("%s Trying once more.", error)
            start()
        yield


@contextmanager
def _joined(address: str) -> Iterator[None]:
    own = _own_address_toward(address)
    _import_ray(networked=not ip_address(own).is_loopback)
    _init(address, _node_ip_address=own)
    yield


def _init(address: str, **options: Any) -> None:
    import ray

    try:
        ray.init(address, include_dashboard=False, logging_level=logging.ERROR, log_to_driver=False, **options)
    except Exception as error:  # Ray raises a bare one, as when a busy machine takes too long.
        raise ConnectionError(f"Ray ({address}) did not start: {' '.join(str(error).split())}") from None


def _own_address_toward(address: str) -> str:
    """It also finds out at once that nothing listens there, which takes Ray minutes."""
    host, _, port = address.rpartition(":")
    if not host or "/" in host or not port.isdecimal() or int(port) > 65535:
        raise ValueError(f"ray_address must be the head node's host:port, not '{address}'")
    try:
        with socket.create_connection((host.strip("[]"), int(port)), CONNECT_SECONDS) as connection:
            return connection.getsockname()[0]
    except OSError as error:
        raise ConnectionError(f"no Ray cluster answers at {address}: {error}") from None
