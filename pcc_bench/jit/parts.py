"""Large parts that are compiled and cached on their own, and that kernels call by address.

Several kernels can then share one part, and a part that the data does not need is never compiled.
"""

from collections.abc import Callable
from contextlib import AbstractContextManager
from typing import Any

import numba
from numba import types
from numba.core import cgutils

from pcc_bench.jit import intrinsic, kernel
from pcc_bench.jit.beside import compiling_beside
from pcc_bench.jit.references import ReferenceType

_OPTIONS = {"no_cpython_wrapper": True, "_nrt": False}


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

    def compiling_beside(self, *arguments: object) -> AbstractContextManager[None]:
        """Have a second process compile it while this one does the block."""
        return compiling_beside(self._dispatcher, _OPTIONS, _kinds(arguments))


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
