"""Large parts that are compiled and cached on their own, and that kernels call by address.

Several kernels can then share one part, and a part that the data does not need is never compiled.
"""

import contextlib
import pickle
import sys
import threading
from collections.abc import Callable, Iterator
from typing import Any

import numba
from numba import types
from numba.core import cgutils

from pcc_bench.errors import WorkerDiedError
from pcc_bench.jit import NOTICES, intrinsic, kernel
from pcc_bench.jit.cache import is_yet_to_be_kept
from pcc_bench.jit.references import ReferenceType
from pcc_bench.system.child import Channel, Child, serve_parent

_OPTIONS = {"no_cpython_wrapper": True, "_nrt": False}
_ONE_AT_A_TIME = threading.Lock()


class CompiledPart:
    """`function` returns an integer, and is given each of its NamedTuples by reference."""

    def __init__(self, function: Callable[..., int], subject: str) -> None:
        self._dispatcher: Any = kernel(function, subject, **_OPTIONS)
        self._address = 0

    def address(self, *arguments: object) -> int:
        """Compile or load it for arguments of these types, which must never vary."""
        if not self._address:
            kinds = _kinds(arguments)
            self._dispatcher.compile(kinds)
            result = self._dispatcher.overloads[kinds]
            self._address = result.library.get_pointer_to_function(result.fndesc.llvm_func_name)
        return self._address

    @contextlib.contextmanager
    def compiling_beside(self, *arguments: object) -> Iterator[None]:
        """Have a second process compile it into the disk cache while this one does the block.

        If that process fails, the part is compiled on its first use, like any other.
        """
        with _ONE_AT_A_TIME, contextlib.ExitStack() as stack:
            child = None
            if is_yet_to_be_kept(self._dispatcher):
                NOTICES.say(self._dispatcher)
                with contextlib.suppress(OSError, WorkerDiedError):
                    child = Child(__name__)
                    stack.callback(child.end)
                    child.send((self._dispatcher.py_func, _kinds(arguments)))
            yield
            if child:
                with contextlib.suppress(OSError, WorkerDiedError):
                    child.receive()


def _compile_for_parent(connection: Channel) -> None:
    sys.stderr = None  # the parent has said what is compiled, and would meet any error again
    function, kinds = pickle.loads(connection.recv_bytes())
    kernel(function, "", **_OPTIONS).compile(kinds)
    connection.send_bytes(pickle.dumps(None))


def _kinds(arguments: tuple[object, ...]) -> tuple[Any, ...]:
    return tuple(
        ReferenceType(kind) if isinstance(kind, types.BaseNamedTuple) else kind
        for kind in map(numba.typeof, arguments)
    )


@intrinsic
def call_part(_: Any, address: Any, arguments: Any) -> Any:
    """Call the part at `address` with a tuple of arguments."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        convention, kinds = context.call_conv, tuple(arguments)
        prototype = convention.get_function_type(types.int64, kinds)
        function = builder.inttoptr(values[0], prototype.as_pointer())
        unpacked = cgutils.unpack_tuple(builder, values[1])
        status, result = convention.call_function(builder, function, types.int64, kinds, unpacked)
        with cgutils.if_unlikely(builder, status.is_error):
            convention.return_status_propagate(builder, status)
        return result

    return types.int64(types.int64, arguments), generate


if __name__ == "__main__":
    serve_parent(_compile_for_parent)
