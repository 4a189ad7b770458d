"""Multi-label LIBSVM: `0,3 1:0.5 7:1` is a row with labels 0 and 3 and two non-zero features."""

import re
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from pcc_bench.arrays import Bits
from pcc_bench.data.dataset import Dataset, Reading, Source
from pcc_bench.data.formats import limits
from pcc_bench.data.formats.files import open_text
from pcc_bench.data.formats.number_table import NumberTable, SparseRows
from pcc_bench.data.formats.roles import assign_roles
from pcc_bench.errors import InputError

# The Extreme Classification Repository's first line: rows, features, labels.
_SHAPE_LINE = re.compile(r"(\d{1,18}) (\d{1,18}) (\d{1,18})")
_LABEL = re.compile(r"\+?\d{1,18}|-1")


def read_dataset(source: Source) -> Dataset:
    """Features and labels are named by their numbers, which start at 1 unless a 0 occurs."""
    path = source.paths[0]
    if not isinstance(source.labels, int | None):
        raise InputError(f"{path}: LIBSVM numbers its labels; `labels` can only be their count.")
    if source.text or source.groups or source.task == "regression":
        raise InputError(
            f"{path}: LIBSVM holds only numbered features and labels. For `text`, `groups` or "
            "regression, use a table or ARFF."
        )
    rows, label_lists = SparseRows(), list[list[int]]()
    counts = [_read_rows(each, rows, label_lists) for each in source.paths]
    n_features, n_labels = map(max, zip(*counts, strict=True))
    if not (numbers := _numbering(np.unique(rows.columns).tolist(), n_features)):
        raise InputError(f"{path}: there are no features.")
    table = rows.table(list(map(str, numbers)), columns=np.asarray(rows.columns) - numbers.start)
    roles = assign_roles(table.names, source, has_labels=False)
    X, categories = table.features(roles)
    Y, label_names = _labels(path, label_lists, max(n_labels, abs(source.labels or 0)))
    names = tuple(table.names[column] for column in roles.features)
    reading = Reading(
        [each.name for each in source.paths],
        ignored=[table.names[column] for column in roles.ignored],
        declared=[table.names[column] for column in roles.nominal | roles.numeric],
    )
    return Dataset(
        source.name, X, Y, names, label_names, categories, table.test_rows, reading=reading
    )


def read_columns(path: Path, wanted: Sequence[str]) -> NumberTable:
    """The features that occur, and those wanted by number: one that never occurs is all zero."""
    rows = SparseRows()
    _read_rows(path, rows, [])
    numbers = sorted({*rows.columns, *(int(n) for n in wanted if re.fullmatch(r"\d{1,7}", n))})
    names = list(map(str, numbers))
    return rows.table(names, [None] * len(names), np.searchsorted(numbers, rows.columns))


def _read_rows(path: Path, rows: SparseRows, label_lists: list[list[int]]) -> tuple[int, int]:
    """Add the file's rows, and give the numbers of features and labels that it declares, or 0."""
    rows.start_file(path)
    n_rows, n_features, n_labels = None, 0, 0
    for number, line in enumerate(open_text(path), 1):
        if number == 1 and (shape := _SHAPE_LINE.fullmatch(line.strip())):
            n_rows, n_features, n_labels = map(int, shape.groups())
            limits.check_shape(path, rows=n_rows, columns=n_features, labels=n_labels)
        # scikit-learn writes a row with no labels and no features as one space.
        elif line.partition("#")[0].strip() or line == " \n":
            labels, cells = _parse(line, f"{path}, line {number}")
            label_lists.append(labels)
            rows.add(number, cells)
    if not (found := rows.n_in_file()):
        raise InputError(f"{path}: there are no rows.")
    if n_rows not in (None, found):
        raise InputError(f"{path}: line 1 declares {n_rows} rows, but there are {found}.")
    return n_features, n_labels


def _parse(line: str, place: str) -> tuple[list[int], dict[int, float | None]]:
    tokens = re.sub(r"\s*,\s*", ",", " ".join(line.partition("#")[0].split())).split()
    labels = tokens.pop(0).rstrip(",").split(",") if tokens and ":" not in tokens[0] else []
    for label in labels:
        if not _LABEL.fullmatch(label):
            cause = "is not a LIBSVM label number (0, 1, ...)"
            raise InputError(f'{place}: label "{label[:40]}" {cause}.')
    cells: dict[int, float | None] = {}
    for token in tokens:
        index, _, value = token.partition(":")
        try:
            column, number = int(index), float(value)
        except ValueError:
            column = -1
        if column < 0:
            raise InputError(f'{place}: "{token[:40]}" is not a feature written as index:value.')
        if column in cells:
            raise InputError(f"{place}: feature {column} is given twice.")
        cells[column] = number
    limits.check_shape(place, columns=max(cells, default=0))
    return list(map(int, labels)), cells


def _numbering(seen: Sequence[int], declared_count: int) -> range:
    """Under a declared count n, numbers run from 0 unless n itself occurs."""
    lowest, highest = (seen[0], seen[-1]) if len(seen) else (1, 0)
    start = 0 if lowest == 0 or highest < declared_count else 1
    return range(start, max(highest + 1, start + declared_count))


def _labels(
    path: Path, label_lists: list[list[int]], declared_count: int
) -> tuple[Bits, tuple[str, ...]]:
    limits.check_shape(path, labels=declared_count)
    if any(-1 in labels for labels in label_lists):
        if declared_count > 1 or any(labels not in ([-1], [1]) for labels in label_lists):
            raise InputError(f"{path}: -1 is a LIBSVM label only if every row has just -1 or +1.")
        return (np.array(label_lists) == 1).astype(np.uint8), ("1",)
    numbers = _numbering(sorted(set().union(*label_lists)), declared_count)
    limits.check_shape(path, rows=len(label_lists), labels=len(numbers))
    if not numbers:
        raise InputError(f"{path}: no row has a label.")
    if 0 < declared_count < len(numbers):
        raise InputError(f"{path}: {declared_count} labels are declared, but one is {numbers[-1]}.")
    Y = np.zeros((len(label_lists), len(numbers)), np.uint8)
    for row, labels in enumerate(label_lists):
        Y[row, [label - numbers.start for label in labels]] = 1
    return Y, tuple(map(str, numbers))
