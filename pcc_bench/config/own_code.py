"""The user's modules and the packages behind a class or a function, so that a change is noticed."""

import ast
import contextlib
import functools
import hashlib
import importlib
import pkgutil
import sys
import sysconfig
import tempfile
from collections.abc import Iterable, Iterator, Mapping
from importlib import metadata
from importlib.machinery import ModuleSpec
from importlib.util import find_spec, resolve_name
from pathlib import Path

_STANDARD_LIBRARY = Path(sysconfig.get_path("stdlib")).resolve()
# Our own methods have revisions, and the others are not where a method is defined.
_NO_METHODS = {"pcc_bench", "numpy", "scipy", "pandas"}


def import_from(folder: Path) -> None:
    """Last on the path, so that a file called random.py or numpy.py there breaks nothing."""
    if (entry := str(folder.resolve())) not in sys.path:
        sys.path.append(entry)
    importlib.invalidate_caches()


def own_sources(paths: Iterable[str]) -> dict[str, bytes]:
    """The modules that define these objects, and those they import, unless they are installed.

    They are keyed by file name, as in "mine.py" or "lab/methods.py".
    """
    return _walk(paths)[0]


def package_versions_behind(paths: Iterable[str]) -> dict[str, str]:
    """Of the installed packages that define these objects, or that the user's modules import."""
    tops = {name.partition(".")[0] for name in _walk(paths)[1]} - _NO_METHODS
    names = sorted({name for top in tops for name in _distributions().get(top, ())})
    return {name: metadata.version(name) for name in names}


@functools.cache
def _distributions() -> Mapping[str, list[str]]:
    return metadata.packages_distributions()


def _walk(paths: Iterable[str]) -> tuple[dict[str, bytes], set[str]]:
    """The sources of the user's modules, and the names of all the modules that were met."""
    pending = [module for path in paths for module in _modules_of(path)]
    seen, sources = set(), {}
    while pending:
        if (name := pending.pop()) in seen:
            continue
        seen.add(name)
        if (spec := _own_spec(name)) and spec.origin:
            file = Path(spec.origin)
            source = file.read_bytes()
            sources["/".join([*filter(None, (spec.parent or "").split(".")), file.name])] = source
            pending += _imported_by(source, spec.parent)
    return dict(sorted(sources.items())), seen


def code_hashes(paths: Iterable[str]) -> dict[str, str]:
    """By file name. Line endings do not count, since git may change them between machines."""
    return {
        name: hashlib.sha256(source.replace(b"\r\n", b"\n")).hexdigest()[:16]
        for name, source in own_sources(paths).items()
    }


def write_sources(sources: dict[str, bytes], folder: str) -> None:
    for name, source in sources.items():
        Path(folder, name).parent.mkdir(parents=True, exist_ok=True)
        Path(folder, name).write_bytes(source)


class CodeAtStart:
    """The modules as a run found them. Its job ids rest on these, whatever is edited meanwhile."""

    def __init__(self, paths: list[str]) -> None:
        self._paths, self.sources = paths, own_sources(paths)
        self._copy: tempfile.TemporaryDirectory[str] | None = None

    def folder(self) -> str | None:
        """A copy for a new process to import first, or None while the files are as they were."""
        with contextlib.suppress(OSError):  # a file was removed
            if own_sources(self._paths) == self.sources:
                return None
        if self._copy is None:
            self._copy = tempfile.TemporaryDirectory(prefix="pcc-code-")
            write_sources(self.sources, self._copy.name)
        return self._copy.name

    def close(self) -> None:
        if self._copy:
            self._copy.cleanup()


def _modules_of(path: str) -> Iterator[str]:
    yield from _with_parents(path.replace(":", "."))
    yield from _with_parents(getattr(pkgutil.resolve_name(path), "__module__", None) or path)


def _with_parents(name: str) -> list[str]:
    parts = name.split(".")
    return [".".join(parts[: end + 1]) for end in range(len(parts))]


def _imported_by(source: bytes, package: str | None) -> Iterator[str]:
    """Also inside functions. A name after `from ... import` may be a module too."""
    with contextlib.suppress(SyntaxError, ValueError, ImportError):  # such as a compiled module
        for node in ast.walk(ast.parse(source)):
            if isinstance(node, ast.Import | ast.ImportFrom):
                start = ""
                if isinstance(node, ast.ImportFrom):
                    start = resolve_name("." * node.level + (node.module or ""), package) + "."
                for alias in node.names:
                    yield from _with_parents(start + alias.name)


def _own_spec(name: str) -> ModuleSpec | None:
    """Nothing is imported."""
    parent = name.rpartition(".")[0]
    if parent:
        above = _own_spec(parent)
        # PathFinder fails on a folder with no __init__.py, unless its parent has been imported.
        finders = map(pkgutil.get_importer, (above and above.submodule_search_locations) or ())
        return next(filter(None, (each.find_spec(name) for each in finders if each)), None)
    with contextlib.suppress(ValueError, ImportError):
        spec = find_spec(name)
        if spec and name != "pcc_bench" and name not in sys.stdlib_module_names:
            places = spec.submodule_search_locations or [spec.origin or ""]
            return None if all(map(_is_installed, places)) else spec
    return None


def _is_installed(place: str) -> bool:
    path = Path(place).resolve()
    in_packages = bool({"site-packages", "dist-packages"} & set(path.parts))
    return in_packages or path.is_relative_to(_STANDARD_LIBRARY) or not path.exists()
