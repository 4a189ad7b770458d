"""A worker process that talks to its parent over a connection and never outlives it.

It is a plain subprocess. Unlike multiprocessing's, it never imports the caller's script, and a
daemon, such as a Dask or joblib worker, may start it.
"""

import contextlib
import os
import pickle
import re
import sys
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import IO, Any, TypeAlias

from pcc_bench.errors import WorkerDiedError

if sys.platform == "win32":
    from pcc_bench.system import windows as _system
else:
    from pcc_bench.system import posix as _system

Channel: TypeAlias = _system.Channel
receive_file = _system.receive_file

_KILLED = -9  # the return code after SIGKILL
_ONE_THREAD = dict.fromkeys(["OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"], "1")


class Child:
    """Runs a module whose main block calls `serve_parent`."""

    def __init__(self, module: str, import_first: str | None = None) -> None:
        import_path = os.pathsep.join([import_first, *sys.path] if import_first else sys.path)
        environment = os.environ | _ONE_THREAD | {"PYTHONPATH": import_path}
        self.process, self.connection, self._kill = _system.start(["-P", "-m", module], environment)
        self._kills_before = _kills_for_memory()

    def send(self, message: object, file: IO[bytes] | None = None) -> None:
        """The child takes the file with `receive_file`, after the message."""
        with self._reporting_death():
            self.connection.send_bytes(pickle.dumps(message))
            if file:
                _system.send_file(self.connection, file, self.process.pid)

    def receive(self) -> Any:
        with self._reporting_death():
            reply = self.connection.recv_bytes()
        return pickle.loads(reply)

    def end(self) -> None:
        """End it, and any process that a learner started in it."""
        with self.process:
            self._kill()
        self.connection.close()

    @contextlib.contextmanager
    def _reporting_death(self) -> Iterator[None]:
        try:
            yield
        except (EOFError, OSError) as error:
            self.end()
            code = self.process.returncode
            if _kills_for_memory() > self._kills_before and code == _KILLED:
                raise MemoryError("the system ended a worker process.") from error
            cause = _system.name_of_death(code) or f"exit status {code}"
            raise WorkerDiedError(f"a worker process died ({cause}).") from error


def wait_for_any(children: Sequence[Child], seconds: float | None = None) -> list[Child]:
    """Those that have sent a message or have died. There may be none."""
    ready = _system.wait([child.connection for child in children], seconds)
    return [child for child in children if child.connection in ready]


def _kills_for_memory() -> int:
    """How many processes Linux has ended for want of memory, a container's limit included."""
    with contextlib.suppress(OSError):
        if found := re.search(rb"^oom_kill (\d+)", Path("/proc/vmstat").read_bytes(), re.MULTILINE):
            return int(found[1])
    return 0


def serve_parent(serve: Callable[[Channel], None]) -> None:
    """In the child: call `serve` with the connection, and exit as soon as the parent is gone."""
    connection = _system.join_parent(int(sys.argv[1]))
    with contextlib.suppress(EOFError, ConnectionError):
        serve(connection)
