"""The decorators that compile functions with numba."""

from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba

from pcc_bench.jit.cache import keep_on_disk
from pcc_bench.jit.linking import KernelCompiler, LinkOnlyCompiler, widen_arguments
from pcc_bench.jit.notices import SMALL_KERNELS, announce

F = TypeVar("F", bound=Callable[..., Any])

_COMMON = {"nogil": True, "error_model": "numpy", "no_cfunc_wrapper": True}


def kernel(function: F, subject: str = SMALL_KERNELS, **options: bool) -> F:
    """Compile a function that Python calls. It releases the GIL and is cached on disk."""
    dispatcher = numba.njit(
        function, pipeline_class=KernelCompiler, **{"_nrt": True, **options}, **_COMMON
    )
    if not numba.config.DISABLE_JIT:
        keep_on_disk(dispatcher)
        announce(dispatcher, subject)
    return cast(F, dispatcher)


def allocating(function: F) -> F:
    """Compile a function that only kernels call, and that may create arrays and lists."""
    return _for_kernels(function, _nrt=True)


def inner(function: F) -> F:
    """Compile a function that only kernels call. It cannot allocate, so it counts no references."""
    return _for_kernels(function, _nrt=False)


def inline(function: F) -> F:
    """Like `inner`, for the body of a hot loop."""
    return _for_kernels(function, _nrt=False, forceinline=True)


def intrinsic(definition: Callable[..., Any]) -> Callable[..., Any]:
    """Define an operation for kernels by the LLVM instructions that it stands for."""
    return cast(Callable[..., Any], numba.extending.intrinsic(definition))


def _for_kernels(function: F, **options: bool) -> F:
    dispatcher = numba.njit(
        function, pipeline_class=LinkOnlyCompiler, no_cpython_wrapper=True, **options, **_COMMON
    )
    if not numba.config.DISABLE_JIT:
        widen_arguments(dispatcher)
    return cast(F, dispatcher)
