"""A worker process that talks to its parent over a socket and never outlives it.

It is a plain subprocess. Unlike multiprocessing's, it never imports the caller's script, and a
daemon, such as a Dask or joblib worker, may start it.
"""

import contextlib
import os
import pickle
import re
import signal
import socket
import subprocess
import sys
import threading
from collections.abc import Callable, Iterator
from multiprocessing.connection import Connection
from multiprocessing.reduction import send_handle
from pathlib import Path
from typing import IO, Any

from pcc_bench.errors import WorkerDiedError

_ONE_THREAD = dict.fromkeys(["OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"], "1")


class Child:
    """Runs a module whose main block calls `serve_parent`."""

    def __init__(self, module: str, import_first: str | None = None) -> None:
        ours, theirs = socket.socketpair()
        import_path = os.pathsep.join([import_first, *sys.path] if import_first else sys.path)
        with theirs:
            self.process = subprocess.Popen(
                [sys.executable, "-P", "-m", module, str(theirs.fileno())],
                stdin=subprocess.PIPE,  # the child exits when this closes
                pass_fds=[theirs.fileno()],
                env=os.environ | _ONE_THREAD | {"PYTHONPATH": import_path},
                process_group=0,  # Ctrl-C is for the parent, which then ends its children
            )
        ours.setblocking(True)
        self.connection = Connection(ours.detach())
        self._kills_before = _kills_for_memory()

    def send(self, message: object, file: IO[bytes] | None = None) -> None:
        with self._reporting_death():
            self.connection.send_bytes(pickle.dumps(message))
            if file:
                send_handle(self.connection, file.fileno(), self.process.pid)

    def receive(self) -> Any:
        with self._reporting_death():
            reply = self.connection.recv_bytes()
        return pickle.loads(reply)

    def end(self) -> None:
        """End it, and any process that a learner started in it."""
        with self.process, contextlib.suppress(ProcessLookupError, PermissionError):
            if self.process.returncode is None:  # after that, its number may be another's
                os.killpg(self.process.pid, signal.SIGKILL)
        self.connection.close()

    @contextlib.contextmanager
    def _reporting_death(self) -> Iterator[None]:
        try:
            yield
        except (EOFError, OSError) as error:
            self.end()
            code = self.process.returncode
            if code == -signal.SIGKILL and _kills_for_memory() > self._kills_before:
                raise MemoryError("the system ended a worker process.") from error
            cause = signal.strsignal(-code) if code < 0 else f"exit status {code}"
            raise WorkerDiedError(f"a worker process died ({cause}).") from error


def _kills_for_memory() -> int:
    """How many processes Linux has ended for want of memory, a container's limit included."""
    with contextlib.suppress(OSError):
        if found := re.search(r"^oom_kill (\d+)", Path("/proc/vmstat").read_text(), re.MULTILINE):
            return int(found[1])
    return 0


def serve_parent(serve: Callable[[Connection], None]) -> None:
    """In the child: call `serve` with the connection, and exit as soon as the parent is gone."""
    _have_system_end_us_with_parent()
    threading.Thread(target=_exit_with_parent, daemon=True).start()
    descriptor = int(sys.argv[1])
    os.set_inheritable(descriptor, False)  # the parent learns of our death when it closes
    with contextlib.suppress(EOFError, ConnectionError):
        serve(Connection(descriptor))


def _have_system_end_us_with_parent() -> None:
    """A thread cannot act while compiled code holds the GIL, so Linux kills the process group."""
    if sys.platform == "linux":
        import fcntl

        fcntl.fcntl(sys.stdin, fcntl.F_SETSIG, signal.SIGKILL)
        fcntl.fcntl(sys.stdin, fcntl.F_SETOWN, -os.getpid())
        fcntl.fcntl(sys.stdin, fcntl.F_SETFL, os.O_ASYNC)


def _exit_with_parent() -> None:
    os.read(sys.stdin.fileno(), 1)
    os.killpg(0, signal.SIGKILL)
