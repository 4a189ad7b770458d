"""Child processes on Linux and macOS. Each leads a process group, which is killed as a whole."""

import sys

assert sys.platform != "win32"

import contextlib
import fcntl
import multiprocessing.connection
import os
import signal
import socket
import threading
from collections.abc import Callable
from multiprocessing.reduction import recv_handle, send_handle
from subprocess import PIPE, Popen
from typing import IO, TypeAlias

Channel: TypeAlias = multiprocessing.connection.Connection
wait = multiprocessing.connection.wait


def start(
    arguments: list[str], environment: dict[str, str]
) -> tuple[Popen[bytes], Channel, Callable[[], None]]:
    """A Python process, the connection to it, and a function that kills it and its descendants."""
    ours, theirs = socket.socketpair()
    with theirs:
        process = Popen(
            [sys.executable, *arguments, str(theirs.fileno())],
            stdin=PIPE,  # the child exits when this closes
            pass_fds=[theirs.fileno()],
            env=environment,
            process_group=0,  # Ctrl-C is for the parent, which then ends its children
        )

    def kill() -> None:
        with contextlib.suppress(ProcessLookupError, PermissionError):
            if process.returncode is None:  # after that, its number may be another's
                os.killpg(process.pid, signal.SIGKILL)

    ours.setblocking(True)
    return process, Channel(ours.detach()), kill


def join_parent(descriptor: int) -> Channel:
    """In the child: the connection. From now on, this process ends when its parent does."""
    if sys.platform == "linux":
        # A thread cannot act while compiled code holds the GIL, so Linux kills the process group.
        fcntl.fcntl(sys.stdin, fcntl.F_SETSIG, signal.SIGKILL)
        fcntl.fcntl(sys.stdin, fcntl.F_SETOWN, -os.getpid())
        fcntl.fcntl(sys.stdin, fcntl.F_SETFL, os.O_ASYNC)
    threading.Thread(target=_exit_with_parent, daemon=True).start()
    os.set_inheritable(descriptor, False)  # the parent learns of our death when it closes
    return Channel(descriptor)


def _exit_with_parent() -> None:
    os.read(sys.stdin.fileno(), 1)
    os.killpg(0, signal.SIGKILL)


def send_file(connection: Channel, file: IO[bytes], pid: int) -> None:
    send_handle(connection, file.fileno(), pid)


def receive_file(connection: Channel) -> IO[bytes]:
    return os.fdopen(recv_handle(connection), "rb")


def name_of_death(code: int) -> str | None:
    return signal.strsignal(-code) if code < 0 else None
