"""Loading a dataset from its source: the user's files, or a known dataset's name."""

import os
import warnings
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, get_args

import numpy as np

from pcc_bench.data.builtin import BUILT_INS, Blueprint, Digits
from pcc_bench.data.dataset import Dataset, Labels, Task
from pcc_bench.data.dataset import Source as Source
from pcc_bench.data.formats.files import format_suffix, uncompressed
from pcc_bench.data.formats.matlab import holds_split
from pcc_bench.data.own_files import read_own_files
from pcc_bench.data.pinned import LockedDataset, absent_files, read_lock, read_pinned
from pcc_bench.errors import DataWarning, InputError, suggestion

PathLike = str | os.PathLike[str]

_COLUMN_LISTS = ("nominal", "numeric", "ignore", "text")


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
    source = as_source(name_or_path, labels, test, task, groups=groups, header=header, **columns)
    dataset = load(replace(source, min_positives=min_positives, drop_unlabelled=drop_unlabelled))
    for warning in dataset.reading.warnings:
        warnings.warn(f"{dataset.name}: {warning}", DataWarning, stacklevel=2)
    return dataset


def as_source(
    name_or_path: PathLike,
    labels: Sequence[str] | PathLike | int | None = None,
    test: PathLike | None = None,
    task: Task | None = None,
    **keys: Any,
) -> Source:
    """A bare word is a dataset's name, unless only a file is called that."""
    path = Path(name_or_path).expanduser()
    is_word = isinstance(name_or_path, str) and path.stem == name_or_path
    is_name = is_word and (path.name.lower() in known_datasets() or not path.is_file())
    if not isinstance(groups := keys.get("groups"), str | None):
        raise InputError(f"`groups` is the name of one column, not a {type(groups).__name__}.")
    keys |= {key: _as_names(keys.get(key, ())) for key in _COLUMN_LISTS}
    return Source(
        uncompressed(path).stem,
        None if is_name else path,
        None if test is None else Path(test).expanduser(),
        None if labels is None else _as_labels(labels),
        task=task or (_task_of(path.name) if is_name else "classification"),
        **keys,
    )


def load(source: Source) -> Dataset:
    check_source(source)
    if source.path:
        dataset = read_own_files(source)
    elif entry := _lock_entry(source):
        dataset = read_pinned(entry, source)
    else:
        key = known_name(source.name)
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
    dropped = [
        (dataset.Y.shape[1] - len(labels), "label", f"fewer than {source.min_positives} positives"),
        (len(dataset.Y) - len(rows), "row", "no label"),
    ]
    notes = [f"Dropped {n:,} {noun}{'s' * (n > 1)} with {what}." for n, noun, what in dropped if n]
    table, Y = dataset.table[rows], dataset.Y[np.ix_(rows, labels)]
    columns = dataset.reading.label_columns or list(dataset.label_names)
    return replace(
        dataset,
        X=table.X,
        Y=Y if np.isnan(Y).any() else Y.astype(np.uint8),
        label_names=tuple(dataset.label_names[label] for label in labels),
        test_rows=tested,
        groups=None if dataset.groups is None else dataset.groups[rows],
        texts=table.texts or None,
        reading=replace(dataset.reading, label_columns=columns, selection=notes),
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
    names_columns = any(getattr(source, key) for key in (*_COLUMN_LISTS, "groups"))
    if key in BUILT_INS and (names_columns or source.header is not None):
        raise InputError(f"{key} is built in: the keys that name columns apply only to files.")


def has_published_split(source: Source) -> bool:
    """Whether the source comes with test rows of its own. Nothing is loaded."""
    if source.path is None:
        entry = _lock_entry(source)
        return entry is not None and entry.published_split
    path = Path(source.path)
    return source.test is not None or (format_suffix(path) == ".mat" and holds_split(path))


def known_datasets() -> dict[str, LockedDataset | Digits | Blueprint]:
    return {**read_lock(), **BUILT_INS}


def known_name(name: str) -> str:
    """The key of the lock or the built-in dataset that `name` means, in any letter case."""
    key = name.strip().lower()
    if key in known_datasets():
        return key
    hint = suggestion(key, known_datasets(), "`pcc datasets list` shows the known ones")
    raise InputError(f'there is no dataset "{name}"; {hint}')


def pending_downloads(source: Source) -> list[str]:
    """The URLs that loading this source would request."""
    entry = _lock_entry(source)
    return [file.url for file in absent_files(entry)] if entry else []


def _task_of(name: str) -> Task:
    return known_datasets()[known_name(name)].task


def _lock_entry(source: Source) -> LockedDataset | None:
    return None if source.path else read_lock().get(known_name(source.name))


def _as_labels(labels: Sequence[str] | PathLike | int) -> Labels:
    if isinstance(labels, int | np.integer):
        return int(labels)
    if isinstance(labels, os.PathLike) or (
        isinstance(labels, str) and labels.lower().endswith(".xml")
    ):
        return Path(labels).expanduser()
    return _as_names(labels)


def _as_names(names: Sequence[str]) -> tuple[str, ...]:
    return (names,) if isinstance(names, str) else tuple(map(str, names))
