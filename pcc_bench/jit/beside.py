"""Compile a kernel in a second process, which hands it over through the disk cache."""

import contextlib
import pickle
import sys
import threading
from collections.abc import Iterator
from typing import Any

from pcc_bench.errors import WorkerDiedError
from pcc_bench.jit import kernel
from pcc_bench.jit.cache import is_yet_to_be_kept
from pcc_bench.jit.notices import say_compiling
from pcc_bench.system.child import Channel, Child, serve_parent

_ONE_AT_A_TIME = threading.Lock()


@contextlib.contextmanager
def compiling_beside(dispatcher: Any, options: dict[str, bool], kinds: Any) -> Iterator[None]:
    """If the second process fails, the kernel is compiled on its first use, like any other."""
    with _ONE_AT_A_TIME, contextlib.ExitStack() as stack:
        child = None
        if is_yet_to_be_kept(dispatcher):
            say_compiling(dispatcher)
            with contextlib.suppress(OSError, WorkerDiedError):
                child = Child(__name__)
                stack.callback(child.end)
                child.send((dispatcher.py_func, options, kinds))
        yield
        if child:
            with contextlib.suppress(OSError, WorkerDiedError):
                child.receive()


def _compile(connection: Channel) -> None:
    sys.stderr = None  # the parent has said what is compiled, and would meet any error again
    function, options, kinds = pickle.loads(connection.recv_bytes())
    kernel(function, "", **options).compile(kinds)
    connection.send_bytes(pickle.dumps(None))


if __name__ == "__main__":
    serve_parent(_compile)
