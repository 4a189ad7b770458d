"""Atomic operations and clocks for kernels; numba has neither on the CPU."""

import time
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils

from pcc_bench.jit import inline, intrinsic

_WALL, _THREAD_CPU = time.CLOCK_MONOTONIC, time.CLOCK_THREAD_CPUTIME_ID


def _address(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    """Of `array[index]`, given as the first two arguments."""
    array = context.make_array(signature.args[0])(context, builder, arguments[0])
    return builder.gep(array.data, [arguments[1]])


@intrinsic
def fetch_add(_: Any, array: Any, index: Any, amount: Any) -> Any:
    """Add to an int64 element and return its old value. Earlier writes are seen before this."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        address = _address(context, builder, signature, arguments)
        return builder.atomic_rmw("add", address, arguments[2], "seq_cst")

    return types.int64(array, types.int64, types.int64), generate


@intrinsic
def load(_: Any, array: Any, index: Any) -> Any:
    """Read an int64 element afresh, and with it all that was written before it changed."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.load_atomic(_address(context, builder, signature, arguments), "seq_cst", 8)

    return types.int64(array, types.int64), generate


@intrinsic
def _nanoseconds(_: Any, clock: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        int32, int64 = ir.IntType(32), ir.IntType(64)
        timespec = cgutils.alloca_once(builder, ir.ArrayType(int64, 2))
        prototype = ir.FunctionType(int32, [int32, timespec.type])
        function = cgutils.get_or_insert_function(builder.module, prototype, "clock_gettime")
        builder.call(function, [arguments[0], timespec])
        seconds, rest = cgutils.unpack_tuple(builder, builder.load(timespec), 2)
        return builder.add(builder.mul(seconds, int64(10**9)), rest)

    return types.int64(types.int32), generate


@inline
def wall_time() -> float:
    """Seconds on a clock that all processes share."""
    return float(_nanoseconds(_WALL)) * 1e-9


@inline
def cpu_time() -> float:
    """Seconds that the calling thread has run."""
    return float(_nanoseconds(_THREAD_CPU)) * 1e-9
