"""Where a dataset comes from, and loading it from there."""

import os
import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from pcc_bench.data.cache import Reader, read_cached
from pcc_bench.data.dataset import Dataset
from pcc_bench.data.formats.arff.reader import label_xml_beside, read_arff
from pcc_bench.data.formats.files import open_text, uncompressed
from pcc_bench.data.formats.libsvm import read_libsvm
from pcc_bench.data.formats.roles import Choices, Labels
from pcc_bench.data.formats.tables.reader import read_delimited
from pcc_bench.data.known.builtin import BUILT_INS
from pcc_bench.data.known.fetch import DatasetUnavailableError as DatasetUnavailableError
from pcc_bench.data.known.fetch import absent_files, fetch
from pcc_bench.data.known.lock import LockedDataset, read_lock
from pcc_bench.errors import InputError, suggestion

PathLike = str | os.PathLike[str]

_READERS: dict[str, Reader] = {
    ".arff": read_arff,
    **dict.fromkeys((".csv", ".tsv", ".tab"), read_delimited),
    **dict.fromkeys((".libsvm", ".svm", ".svmlight"), read_libsvm),
}
_NOT_TEXT = (".xlsx", ".xls", ".ods", ".zip", ".rar", ".7z", ".xz", ".parquet", ".npz", ".mat")


@dataclass(frozen=True)
class Source:
    """A file with what the user says of its columns or, with no path, a known dataset's name."""

    name: str
    path: Path | None = None
    test: Path | None = None
    labels: Labels | None = None
    nominal: tuple[str, ...] = ()
    ignore: tuple[str, ...] = ()

    @property
    def choices(self) -> Choices:
        return Choices(self.labels, self.nominal, self.ignore)


def load_dataset(
    name_or_path: PathLike,
    *,
    labels: Sequence[str] | PathLike | int | None = None,
    test: PathLike | None = None,
    nominal: Sequence[str] = (),
    ignore: Sequence[str] = (),
) -> Dataset:
    """Load one of the paper's datasets, a built-in one, or an ARFF, CSV, TSV or LIBSVM file.

    `labels` gives the label columns: their names, a Mulan XML file, n for the first n or -n for
    the last n. `test` is a second file, whose rows are appended and listed in `test_rows`.
    `nominal` names columns to treat as nominal, and `ignore` columns to drop.
    """
    return load(as_source(name_or_path, labels, nominal, ignore, test))


def as_source(
    name_or_path: PathLike,
    labels: Sequence[str] | PathLike | int | None,
    nominal: Sequence[str],
    ignore: Sequence[str],
    test: PathLike | None = None,
) -> Source:
    """A bare word is a dataset's name, unless only a file is called that."""
    path = Path(name_or_path).expanduser()
    is_name = isinstance(name_or_path, str) and path.stem == name_or_path and not _is_own_file(path)
    return Source(
        uncompressed(path).stem,
        None if is_name else path,
        None if test is None else Path(test).expanduser(),
        _as_labels(labels),
        _as_names(nominal),
        _as_names(ignore),
    )


def load(source: Source) -> Dataset:
    if source.path is not None:
        paths = [Path(path) for path in (source.path, source.test) if path is not None]
        return _read(source.name, paths, source.choices)
    key = known_name(source.name)
    if source.test is not None or source.labels is not None:
        raise InputError(f"{key} has its own labels and rows: `labels` and `test` need a `path`.")
    if key in read_lock():
        return _load_locked(read_lock()[key], source.choices)
    if source.choices != Choices():
        raise InputError(f"{key} is built in: `nominal` and `ignore` apply only to files.")
    return BUILT_INS[key].make(key)


def known_names() -> list[str]:
    return [*read_lock(), *BUILT_INS]


def known_name(name: str) -> str:
    """The key of the lock or the built-in dataset that `name` means, in any letter case."""
    key = name.strip().lower()
    if key in known_names():
        return key
    hint = suggestion(key, known_names(), "`pcc datasets list` shows the known ones")
    raise InputError(f'there is no dataset "{name}"; {hint}')


def pending_downloads(source: Source) -> list[str]:
    """The URLs that loading this source would request."""
    entry = None if source.path else read_lock().get(known_name(source.name))
    return [file.url for file in absent_files(entry)] if entry else []


def _is_own_file(path: Path) -> bool:
    return path.name.lower() not in known_names() and path.is_file()


def _load_locked(entry: LockedDataset, choices: Choices) -> Dataset:
    paths = fetch(entry)
    xml = next((path for path in paths if path.suffix == ".xml"), None)
    parts = [path for path in paths if path != xml]
    dataset = read_cached(read_arff, entry.key, parts, choices._replace(labels=xml))
    found = (*dataset.X.shape, dataset.Y.shape[1])
    pinned = (entry.rows, entry.features, entry.labels)
    if found != pinned and not choices.ignore:
        raise DatasetUnavailableError(
            f"{entry.key}: datasets.lock gives (rows, features, labels) as {pinned}, "
            f"but {parts[0]} holds {found}."
        )
    return replace(dataset, test_rows=None)


def _read(name: str, paths: list[Path], choices: Choices) -> Dataset:
    read = _reader(paths[0])
    if _reader(paths[-1]) is not read:
        raise InputError(f"{paths[-1]}: a test file needs the format of its training file.")
    if read is read_arff and choices.labels is None:
        choices = choices._replace(labels=label_xml_beside(paths[0]))
    return read_cached(read, name, paths, choices)


def _reader(path: Path) -> Reader:
    """By the file's extension or, for one such as .txt that names no format, by its first lines."""
    if read := _READERS.get(uncompressed(path).suffix.lower()):
        return read
    if path.suffix.lower() in _NOT_TEXT:
        raise InputError(f"{path}: unpack or export this as ARFF, CSV, TSV or LIBSVM text.")
    with open_text(path) as text:
        start = text.read(2**16)
    if re.search(r"(?im)^[ \t]*@relation\b", start):
        return read_arff
    return (
        read_libsvm if re.search(r"(?m)^[\d,]*[ \t]\d+:[\d.eE+-]+(\s|$)", start) else read_delimited
    )


def _as_labels(labels: Sequence[str] | PathLike | int | None) -> Labels | None:
    if labels is None:
        return None
    if isinstance(labels, int | np.integer):
        return int(labels)
    if isinstance(labels, os.PathLike) or (
        isinstance(labels, str) and labels.lower().endswith(".xml")
    ):
        return Path(labels).expanduser()
    return _as_names(labels)


def _as_names(names: Sequence[str]) -> tuple[str, ...]:
    return (names,) if isinstance(names, str) else tuple(map(str, names))
