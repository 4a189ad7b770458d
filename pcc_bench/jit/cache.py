"""A disk cache for kernels that is never stale and never fatal."""

import contextlib
import functools
import hashlib
import re
import sys
import tempfile
from pathlib import Path
from typing import Any

import llvmlite
import numba
from llvmlite import binding
from numba.core.caching import CompileResultCacheImpl, FunctionCache, UserProvidedCacheLocator
from numba.core.codegen import get_host_cpu_features

from pcc_bench.paths import cache_dir

_PACKAGE = Path(__file__).parents[1]
_IMPORT = re.compile(r"^from pcc_bench\.([\w.]+) import", re.MULTILINE)
_CHOSEN = numba.config.CPU_FEATURES  # by NUMBA_CPU_FEATURES
FEATURES = (get_host_cpu_features() if _CHOSEN is None else _CHOSEN).split(",")


def keep_on_disk(dispatcher: Any) -> None:
    if _cache_folder(dispatcher.py_func.__code__.co_filename):
        # This attribute is private in numba, so the tests watch it.
        dispatcher._cache = _ForgivingCache(dispatcher.py_func)


def is_yet_to_be_kept(dispatcher: Any) -> bool:
    """Whether the cache could hold this kernel, and does not."""
    function = dispatcher.py_func
    folder = _cache_folder(function.__code__.co_filename)
    return bool(folder and not any(folder.glob(f"*.{function.__name__}-*.nbc")))


def kernel_sources(source: Path) -> list[Path]:
    """The files that the kernels in `source` can come from: those with kernels that it reaches."""
    found = [source]
    for path in found:
        reached = filter(_compiles, _imports(path))
        found += [other for other in reached if other not in found]
    return found


def _compiles(path: Path) -> bool:
    return any(_PACKAGE / "jit" in other.parents for other in (path, *_imports(path)))


@functools.cache
def _imports(path: Path) -> list[Path]:
    """Our files that it takes names from."""
    modules = dict.fromkeys(_IMPORT.findall(path.read_text("utf-8")) if path.is_file() else ())
    stems = (_PACKAGE.joinpath(*module.split(".")) for module in modules)
    return [stem / "__init__.py" if stem.is_dir() else stem.with_suffix(".py") for stem in stems]


class _Locator(UserProvidedCacheLocator):  # type: ignore[misc]
    """The folder's name stands for the sources, so where and when they were installed does not."""

    @classmethod
    def from_function(cls, py_func: Any, py_file: str) -> "_Locator":
        return cls(py_func, py_file)

    def get_cache_path(self) -> str:
        return str(_cache_folder(self._py_file))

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
def _cache_folder(source: str) -> Path | None:
    """A writable folder named after all that the kernels in `source` come from, and the CPU.

    numba misses a change in a callee. And where two kinds of node share a home folder, its index
    can come to name the other kind's file, whose instructions this CPU may not have.
    """
    cpu = numba.config.CPU_NAME or binding.get_host_cpu_name()
    versions = numba.__version__, llvmlite.__version__, sys.version_info[:2]
    settings = versions, cpu, FEATURES, numba.config.BOUNDSCHECK
    digest = hashlib.sha256(repr(settings).encode())
    for path in kernel_sources(Path(source)):
        digest.update(path.read_bytes())
    folder = cache_dir() / "kernels" / f"{Path(source).stem}-{digest.hexdigest()[:16]}"
    try:
        folder.mkdir(parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=folder).close()
    except OSError:
        return None
    return folder
