"""Atomic operations and clocks for kernels; numba has neither on the CPU."""

import sys
import time
from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils

from pcc_bench.jit import intrinsic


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


def _call(builder: Any, name: str, n_results: int, *arguments: Any) -> Any:
    """Call a C function whose last argument is a place for some int64s, and return those."""
    place = cgutils.alloca_once(builder, ir.ArrayType(ir.IntType(64), n_results))
    prototype = ir.FunctionType(ir.IntType(32), [value.type for value in (*arguments, place)])
    function = cgutils.get_or_insert_function(builder.module, prototype, name)
    builder.call(function, [*arguments, place])
    return cgutils.unpack_tuple(builder, builder.load(place), n_results)


def _clock(name: str) -> Callable[[], float]:
    """Seconds on a POSIX clock. On Windows the performance counter stands in for each."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        double = ir.DoubleType()
        if sys.platform == "win32":
            (ticks,) = _call(builder, "QueryPerformanceCounter", 1)
            (rate,) = _call(builder, "QueryPerformanceFrequency", 1)
            return builder.fdiv(builder.sitofp(ticks, double), builder.sitofp(rate, double))
        seconds, rest = _call(builder, "clock_gettime", 2, ir.IntType(32)(getattr(time, name)))
        nanoseconds = builder.add(builder.mul(seconds, seconds.type(10**9)), rest)
        return builder.fmul(builder.sitofp(nanoseconds, double), double(1e-9))

    @intrinsic
    def read(_: Any) -> Any:
        return types.float64(), generate

    return read


wall_time = _clock("CLOCK_MONOTONIC")  # `system.clocks.wall_clock`, which all processes share
cpu_time = _clock("CLOCK_THREAD_CPUTIME_ID")  # `system.clocks.cpu_clock`, of the calling thread
