"""Runs gzserver and gzclient in a private network, and clears them away when their owner is done or gone.

It is a process of its own because nothing else outlives an owner's `kill -9` and can still end a frozen gzserver.
It runs as a script, without site packages. Arguments: owner's pid, folder, socket, gzserver and optionally gzclient.
"""

import ctypes
import fcntl
import os
import select
import shutil
import signal
import socket
import struct
import subprocess
import sys
from pathlib import Path

CLONE_NEWUSER, CLONE_NEWNET = 0x10000000, 0x40000000
PR_SET_PDEATHSIG = 1
SIOCSIFFLAGS, IFF_UP = 0x8914, 1
POLL_S = 0.1

libc = ctypes.CDLL(None, use_errno=True)


def enter_private_network() -> None:
    if libc.unshare(CLONE_NEWNET) != 0:
        user, group = os.geteuid(), os.getegid()
        if libc.unshare(CLONE_NEWUSER | CLONE_NEWNET) != 0:
            raise OSError(ctypes.get_errno(), "no network namespace")
        Path("/proc/self/setgroups").write_text("deny")
        Path("/proc/self/uid_map").write_text(f"{user} {user} 1")
        Path("/proc/self/gid_map").write_text(f"{group} {group} 1")
    with socket.socket() as any_socket:
        fcntl.ioctl(any_socket, SIOCSIFFLAGS, struct.pack("16sH22x", b"lo", IFF_UP))


def private_network_is_allowed() -> bool:
    """Tried in a child: some kernels grant the namespace and then deny its set-up, and there is no way back."""
    if (child := os.fork()) == 0:
        try:
            enter_private_network()
            os._exit(0)
        finally:
            os._exit(1)
    return os.waitpid(child, 0)[1] == 0


def free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


def start(*command: str, env: dict[str, str] | None = None, pass_fds: tuple[int, ...] = ()) -> subprocess.Popen[bytes]:
    return subprocess.Popen(
        command,
        env=env,
        stdin=subprocess.DEVNULL,
        pass_fds=pass_fds,
        preexec_fn=lambda: libc.prctl(PR_SET_PDEATHSIG, signal.SIGKILL),
    )


def supervise(owner: int, folder: Path, channel: int, gzserver: str, gzclient: str | None = None) -> None:
    children = []
    try:
        if private_network_is_allowed():
            enter_private_network()
        os.environ["GAZEBO_MASTER_URI"] = f"http://127.0.0.1:{free_port()}"
        headless = os.environ | {"DISPLAY": ""}  # With a display gzserver starts a renderer, for cameras.
        children.append(
            start(gzserver, "--verbose", "--pause", str(folder / "world.sdf"), env=headless, pass_fds=(channel,))
        )
        if gzclient:
            children.append(start(gzclient, "--verbose"))
        # The owner's forks hold its end of stdin too, so its death does not always show there.
        while os.getppid() == owner and not select.select([sys.stdin], [], [], POLL_S)[0]:
            if (status := children[0].poll()) is not None:
                print("gzserver ended:", signal.strsignal(-status) if status < 0 else f"status {status}", flush=True)
                break
    finally:
        for child in children:
            child.kill()  # Gazebo has nothing to save, and its orderly shutdown takes seconds.
            child.wait()
        shutil.rmtree(folder, ignore_errors=True)


if __name__ == "__main__":
    signal.signal(signal.SIGTERM, lambda *_: sys.exit())
    supervise(int(sys.argv[1]), Path(sys.argv[2]), int(sys.argv[3]), *sys.argv[4:])
