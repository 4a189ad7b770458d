"""A disk cache for kernels that is never stale and never fatal."""

import contextlib
import functools
import hashlib
import re
import sys
import tempfile
from pathlib import Path
from typing import Any

import numba
from llvmlite import binding
from numba.core.caching import CompileResultCacheImpl, FunctionCache, UserProvidedCacheLocator
from numba.core.codegen import get_host_cpu_features

from pcc_bench.paths import cache_dir

_PACKAGE = Path(__file__).parents[1]
_USES_JIT = re.compile(rb"^from pcc_bench\.jit[ .]", re.MULTILINE)
# These have no kernel, but kernels freeze their constants or the layout of their tuples.
_READ_BY_KERNELS = ("chain/state.py", "tree/options.py")


def keep_on_disk(dispatcher: Any) -> None:
    if _cache_folder():
        # This attribute is private in numba, so the tests watch it.
        dispatcher._cache = _ForgivingCache(dispatcher.py_func)


def is_yet_to_be_kept(dispatcher: Any) -> bool:
    """Whether the cache could hold this kernel, and does not."""
    source, name = Path(dispatcher.py_func.__code__.co_filename), dispatcher.py_func.__name__
    folder = _cache_folder()
    return bool(folder and not any(folder.glob(f"{source.parent.name}/{source.stem}.{name}-*.nbc")))


def kernel_sources() -> list[Path]:
    """The files that compiled code comes from."""
    using = (path for path in _PACKAGE.rglob("*.py") if _USES_JIT.search(path.read_bytes()))
    return sorted(
        {*using, *_PACKAGE.glob("jit/*.py"), *(_PACKAGE / name for name in _READ_BY_KERNELS)}
    )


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
