"""Numba decorators, with a disk cache that is never stale and never fatal."""

import contextlib
import functools
import hashlib
import re
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
from llvmlite import binding
from numba.core.caching import CompileResultCacheImpl, FunctionCache, UserProvidedCacheLocator
from numba.core.codegen import get_host_cpu_features

from pcc_bench.paths import cache_dir

F = TypeVar("F", bound=Callable[..., Any])

_COMMON = {"nogil": True, "error_model": "numpy", "no_cfunc_wrapper": True}
_PACKAGE = Path(__file__).parent
_USES_THIS_MODULE = re.compile(rb"^from pcc_bench\.jit import (?!has_cached_kernels)", re.MULTILINE)
# These have no kernel, but kernels freeze their constants or the layout of their tuples.
_READ_BY_KERNELS = ("jit.py", "chain/state.py", "tree/options.py")


def kernel(function: F) -> F:
    """Compile a function that Python calls. It releases the GIL and is cached on disk."""
    dispatcher = numba.njit(function, _nrt=True, **_COMMON)
    if not numba.config.DISABLE_JIT and _cache_folder():
        dispatcher._cache = _ForgivingCache(function)  # private in numba, so the tests watch it
    return cast(F, dispatcher)


def allocating(function: F) -> F:
    """Compile a function that only kernels call, and that may create arrays and lists."""
    return cast(F, numba.njit(function, no_cpython_wrapper=True, _nrt=True, **_COMMON))


def inner(function: F) -> F:
    """Compile a function that only kernels call. It cannot allocate, so it counts no references."""
    return cast(F, numba.njit(function, no_cpython_wrapper=True, _nrt=False, **_COMMON))


def inline(function: F) -> F:
    """Like `inner`, for the body of a hot loop."""
    options = {"no_cpython_wrapper": True, "_nrt": False, "forceinline": True}
    return cast(F, numba.njit(function, **options, **_COMMON))


def summing(function: F) -> F:
    """Like `inner`, but free to add numbers in any order, and so several at a time."""
    options = {"no_cpython_wrapper": True, "_nrt": False, "fastmath": {"reassoc"}}
    return cast(F, numba.njit(function, **options, **_COMMON))


def view(function: F) -> F:
    """Paste in a function that returns part of an array, which `inline` does not allow."""
    return cast(F, numba.njit(function, inline="always", **_COMMON))


def intrinsic(definition: Callable[..., Any]) -> Callable[..., Any]:
    """Define an operation for kernels by the LLVM instructions that it stands for."""
    return cast(Callable[..., Any], numba.extending.intrinsic(definition))


def has_cached_kernels() -> bool:
    folder = _cache_folder()
    return folder is not None and any(folder.rglob("*.nbc"))


def kernel_sources() -> list[Path]:
    """The files that compiled code comes from."""
    using = (path for path in _PACKAGE.rglob("*.py") if _USES_THIS_MODULE.search(path.read_bytes()))
    return sorted({*using, *(_PACKAGE / name for name in _READ_BY_KERNELS)})


class _Locator(UserProvidedCacheLocator):  # type: ignore[misc]
    """The folder's name stands for the sources, so where and when they were installed does not."""

    @classmethod
    def from_function(cls, py_func: Any, py_file: str) -> "_Locator":
        return cls(py_func, py_file)

    def get_cache_path(self) -> str:
        return f"{_cache_folder()}/{Path(self._py_file).parent.name}"

    def get_source_stamp(self) -> int:
        return 0


class _CacheImpl(CompileResultCacheImpl):  # type: ignore[misc]
    _locator_classes = (_Locator,)


class _ForgivingCache(FunctionCache):  # type: ignore[misc]
    """A damaged file or a full disk costs a compilation, not the run."""

    _impl_class = _CacheImpl

    def load_overload(self, sig: Any, target_context: Any) -> Any:
        try:
            return super().load_overload(sig, target_context)
        except Exception:  # unpickling a truncated file can raise nearly anything
            with contextlib.suppress(OSError):
                self.flush()
            return None

    def save_overload(self, sig: Any, data: Any) -> None:
        with contextlib.suppress(OSError):
            super().save_overload(sig, data)


@functools.cache
def _cache_folder() -> Path | None:
    """A writable folder named after all kernel sources, and the CPU.

    numba misses a change in a callee. And where two kinds of node share a home folder, its index
    can come to name the other kind's file, whose instructions this CPU may not have.
    """
    cpu = numba.config.CPU_NAME or binding.get_host_cpu_name()
    features = numba.config.CPU_FEATURES or get_host_cpu_features()
    settings = numba.__version__, sys.version_info[:2], cpu, features, numba.config.BOUNDSCHECK
    digest = hashlib.sha256(repr(settings).encode())
    for path in kernel_sources():
        digest.update(path.read_bytes())
    folder = cache_dir() / "kernels" / digest.hexdigest()[:16]
    try:
        folder.mkdir(parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=folder).close()
    except OSError:
        return None
    return folder
