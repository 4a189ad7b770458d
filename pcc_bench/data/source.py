"""Where a dataset comes from, and loading it from there."""

import os
import warnings
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, get_args

import numpy as np

from pcc_bench.data.cache import read_cached
from pcc_bench.data.dataset import Dataset, Reading, Task
from pcc_bench.data.formats.arff.reader import end_columns, read_arff
from pcc_bench.data.formats.files import format_suffix, uncompressed
from pcc_bench.data.formats.matlab import holds_split
from pcc_bench.data.formats.roles import Choices, Labels
from pcc_bench.data.known.builtin import BUILT_INS
from pcc_bench.data.known.fetch import DatasetUnavailableError as DatasetUnavailableError
from pcc_bench.data.known.fetch import absent_files, fetch
from pcc_bench.data.known.lock import LockedDataset, read_lock
from pcc_bench.data.own_files import read_own_files
from pcc_bench.errors import InputError, suggestion

PathLike = str | os.PathLike[str]


class DataWarning(UserWarning):
    """A file was read, but probably not as its user means it."""


@dataclass(frozen=True)
class Source:
    """A file with what the user says of its columns or, with no path, a known dataset's name."""

    name: str
    path: Path | None = None
    test: Path | None = None
    labels: Labels | None = None
    nominal: tuple[str, ...] = ()
    ignore: tuple[str, ...] = ()
    text: tuple[str, ...] = ()
    groups: str | None = None
    task: Task = "classification"
    published: bool = False  # whether to keep the split that the data was published with
    numeric: tuple[str, ...] = ()
    header: bool | None = None
    min_positives: int = 0
    drop_unlabelled: bool = False

    @property
    def choices(self) -> Choices:
        return Choices(*(getattr(self, key) for key in Choices._fields))


def load_dataset(
    name_or_path: PathLike,
    *,
    labels: Sequence[str] | PathLike | int | None = None,
    test: PathLike | None = None,
    nominal: Sequence[str] = (),
    numeric: Sequence[str] = (),
    ignore: Sequence[str] = (),
    text: Sequence[str] = (),
    groups: str | None = None,
    task: Task | None = None,
    header: bool | None = None,
    min_positives: int = 0,
    drop_unlabelled: bool = False,
) -> Dataset:
    """Load a dataset by name, or a table, JSON, fastText, ARFF, LIBSVM or MATLAB file.

    `labels` gives the label columns: their names, a Mulan XML file, n for the first n or -n for
    the last n. `test` is a second file, whose rows are appended and listed in `test_rows`.
    `nominal`, `numeric` and `text` name columns of those kinds, `ignore` columns to drop, and
    `groups` the column whose rows no fold may split. With `task="regression"`, the labels of a
    file are numeric targets. `header` says whether a table has one. Labels with fewer than
    `min_positives` positive rows are dropped and then, with `drop_unlabelled`, rows with no label.
    A column that seems misread gives a warning.
    """
    columns = {"nominal": nominal, "numeric": numeric, "ignore": ignore, "text": text}
    source = as_source(name_or_path, labels, test, groups, task, header, **columns)
    dataset = load(replace(source, min_positives=min_positives, drop_unlabelled=drop_unlabelled))
    for warning in dataset.reading.warnings if dataset.reading else ():
        warnings.warn(f"{dataset.name}: {warning}", DataWarning, stacklevel=2)
    return dataset


def as_source(
    name_or_path: PathLike,
    labels: Sequence[str] | PathLike | int | None = None,
    test: PathLike | None = None,
    groups: str | None = None,
    task: Task | None = None,
    header: bool | None = None,
    **columns: Sequence[str],
) -> Source:
    """A bare word is a dataset's name, unless only a file is called that."""
    path = Path(name_or_path).expanduser()
    is_name = isinstance(name_or_path, str) and path.stem == name_or_path and not _is_own_file(path)
    if not isinstance(groups, str | None):
        raise InputError(f"`groups` is the name of one column, not a {type(groups).__name__}.")
    named: dict[str, Any] = {key: _as_names(names) for key, names in columns.items()}
    return Source(
        uncompressed(path).stem,
        None if is_name else path,
        None if test is None else Path(test).expanduser(),
        _as_labels(labels),
        groups=groups,
        task=task or (_task_of(known_name(path.name)) if is_name else "classification"),
        header=header,
        **named,
    )


def load(source: Source) -> Dataset:
    check_source(source)
    if source.path is not None:
        paths = [Path(path) for path in (source.path, source.test) if path is not None]
        dataset = read_own_files(source.name, paths, source.choices)
    elif (key := known_name(source.name)) in read_lock():
        dataset = _load_locked(read_lock()[key], source.choices)
    else:
        dataset = BUILT_INS[key].make(key)
    if not (source.published or source.test):
        dataset = replace(dataset, test_rows=None)
    return _selected(dataset, source) if source.min_positives or source.drop_unlabelled else dataset


def _selected(dataset: Dataset, source: Source) -> Dataset:
    """Positives are counted in all the rows, test rows too, as published protocols count them."""
    labels = np.flatnonzero(dataset.positives.sum(axis=0) >= source.min_positives)
    is_kept = dataset.positives[:, labels].any(axis=1) | (not source.drop_unlabelled)
    rows, tested = np.flatnonzero(is_kept), dataset.test_rows
    tested = None if tested is None else np.flatnonzero(np.isin(rows, tested))
    if not len(labels) or not len(rows) or (tested is not None and len(tested) in (0, len(rows))):
        raise InputError(
            f"{dataset.name}: `min_positives` and `drop_unlabelled` leave no label, or no row to "
            "train or test on."
        )
    dropped = {
        f"label{{}} with fewer than {source.min_positives} positives": dataset.Y.shape[1]
        - len(labels),
        "row{} with no label": len(dataset.Y) - len(rows),
    }
    notes = [f"Dropped {n:,} {what.format('s' * (n > 1))}." for what, n in dropped.items() if n]
    table, Y = dataset.table[rows], dataset.Y[np.ix_(rows, labels)]
    reading = dataset.reading or Reading(label_columns=list(dataset.label_names))
    return replace(
        dataset,
        X=table.X,
        Y=Y if np.isnan(Y).any() else Y.astype(np.uint8),
        label_names=tuple(dataset.label_names[label] for label in labels),
        test_rows=tested,
        groups=None if dataset.groups is None else dataset.groups[rows],
        texts=table.texts or None,
        reading=replace(reading, selection=notes),
    )


def check_source(source: Source) -> None:
    """Refuse what can be seen to be wrong without loading."""
    if source.task not in get_args(Task):
        raise InputError(f'`task` is "{source.task}"; it must be classification or regression.')
    if not isinstance(source.min_positives, int | np.integer) or source.min_positives < 0:
        raise InputError(f"`min_positives` is {source.min_positives!r}; give a number of rows.")
    if source.task == "regression" and (source.min_positives or source.drop_unlabelled):
        raise InputError("`min_positives` and `drop_unlabelled` need labels, not numeric targets.")
    if source.published and not has_published_split(source):
        splits = " and ".join(key for key, entry in read_lock().items() if entry.published_split)
        raise InputError(
            f"{source.name} has no published split: {splits} have one, and so has a file with a "
            "`test` file. Use `split: random`, or leave the dataset out."
        )
    if source.path is not None:
        return
    key = known_name(source.name)
    if source.test is not None or source.labels is not None:
        raise InputError(f"{key} has its own labels and rows: `labels` and `test` need a `path`.")
    if (task := _task_of(key)) != source.task:
        raise InputError(
            f"{key} is a dataset for {task}, but the task is {source.task}. "
            f"Set `task: {task}`, or leave the dataset out."
        )
    if key in BUILT_INS and source.choices != Choices(task=task):
        raise InputError(f"{key} is built in: the keys that name columns apply only to files.")


def has_published_split(source: Source) -> bool:
    """Whether the source comes with test rows of its own. Nothing is loaded."""
    if source.path is None:
        entry = read_lock().get(known_name(source.name))
        return entry is not None and entry.published_split
    path = Path(source.path)
    return source.test is not None or (format_suffix(path) == ".mat" and holds_split(path))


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


def _task_of(key: str) -> Task:
    return (read_lock().get(key) or BUILT_INS[key]).task


def _load_locked(entry: LockedDataset, choices: Choices) -> Dataset:
    paths = fetch(entry)
    xml = next((path for path in paths if path.suffix == ".xml"), None)
    parts = [path for path in paths if path != xml]
    labels = xml or (end_columns(parts[0], entry.label_columns) if entry.label_columns else None)
    dataset = read_cached(read_arff, entry.key, parts, choices._replace(labels=labels))
    found = (*dataset.X.shape, dataset.Y.shape[1])
    pinned = (entry.rows, entry.features, entry.labels)
    if found != pinned and not (choices.ignore or choices.text or choices.groups):
        raise DatasetUnavailableError(
            f"{entry.key}: datasets.lock gives (rows, features, labels) as {pinned}, "
            f"but {parts[0]} holds {found}."
        )
    return replace(dataset, reading=dataset.reading and replace(dataset.reading, files=[]))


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
