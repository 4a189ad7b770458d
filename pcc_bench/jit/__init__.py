"""The decorators that compile functions with numba."""

import contextlib
import gc
import sys
from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba
from numba.core import event

from pcc_bench.jit.cache import keep_on_disk
from pcc_bench.jit.linking import KernelCompiler, LinkOnlyCompiler, widen_arguments

F = TypeVar("F", bound=Callable[..., Any])

_COMMON = {"nogil": True, "error_model": "numpy", "no_cfunc_wrapper": True}


def kernel(function: F, subject: str = "the small kernels", **options: bool) -> F:
    """Compile a function that Python calls. It releases the GIL and is cached on disk."""
    dispatcher = numba.njit(
        function, pipeline_class=KernelCompiler, **{"_nrt": True, **options}, **_COMMON
    )
    if not numba.config.DISABLE_JIT:
        keep_on_disk(dispatcher)
        NOTICES.subjects[dispatcher] = subject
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


class _Notices(event.Listener):  # type: ignore[misc]
    """Says on stderr, once for each subject, that numba compiles, since that can take many seconds.

    It also pauses the garbage collector, which would take a tenth of the time.
    """

    def __init__(self) -> None:
        self.subjects: dict[Any, str] = {}
        self._said: set[str] = set()
        self._paused_by: Any = None

    def say(self, dispatcher: Any) -> None:
        if (subject := self.subjects[dispatcher]) not in self._said and sys.stderr:
            self._said.add(subject)
            with contextlib.suppress(OSError, ValueError):  # stderr may be closed
                print(f"Compiling {subject}; later runs reuse this.", file=sys.stderr, flush=True)

    def on_start(self, compilation: Any) -> None:
        dispatcher = compilation.data["dispatcher"]
        if dispatcher not in self.subjects:
            return
        self.say(dispatcher)
        if gc.isenabled():
            self._paused_by = dispatcher
            gc.disable()

    def on_end(self, compilation: Any) -> None:
        if compilation.data["dispatcher"] is self._paused_by:
            self._paused_by = None
            gc.enable()


NOTICES = _Notices()
event.register("numba:compile", NOTICES)
