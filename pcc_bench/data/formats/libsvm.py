"""Multi-label LIBSVM: `0,3 1:0.5 7:1` is a row with labels 0 and 3 and two non-zero features."""

import re
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

from pcc_bench.arrays import Bits, Matrix
from pcc_bench.data.dataset import Dataset, Reading
from pcc_bench.data.formats import limits
from pcc_bench.data.formats.files import open_text
from pcc_bench.data.formats.number_table import NumberTable
from pcc_bench.data.formats.roles import Choices, find_columns
from pcc_bench.data.formats.sparse_rows import SparseRows, inferred_categories, with_nominal
from pcc_bench.data.table import Categories
from pcc_bench.errors import InputError

# The Extreme Classification Repository's first line: rows, features, labels.
_SHAPE_LINE = re.compile(r"(\d{1,18}) (\d{1,18}) (\d{1,18})")
_LABEL = re.compile(r"\+?\d{1,18}|-1")


class _Shape(NamedTuple):
    rows: int
    features: int
    labels: int


def read_libsvm(name: str, paths: Sequence[Path], choices: Choices) -> Dataset:
    """Features and labels are named by their numbers, which start at 1 unless a 0 occurs."""
    path = paths[0]
    if not isinstance(choices.labels, int | None):
        raise InputError(f"{path}: LIBSVM numbers its labels; `labels` can only be their count.")
    if choices.text or choices.groups or choices.task == "regression":
        raise InputError(
            f"{path}: LIBSVM holds only numbered features and labels. For `text`, `groups` or "
            "regression, use a table or ARFF."
        )
    rows, label_lists = SparseRows(), list[list[int]]()
    shapes = [shape for part in paths if (shape := _read_rows(part, rows, label_lists))]
    n_features = max((shape.features for shape in shapes), default=0)
    n_labels = max([abs(choices.labels or 0), *(shape.labels for shape in shapes)])
    X, feature_names, categories = _features(path, rows, n_features, choices)
    Y, label_names = _labels(path, label_lists, n_labels)
    reading = Reading([part.name for part in paths], ignored=[c.strip() for c in choices.ignore])
    return Dataset(
        name, X, Y, feature_names, label_names, categories, rows.test_rows(), reading=reading
    )


def libsvm_columns(path: Path, wanted: Sequence[str]) -> NumberTable:
    """The features that occur, and those wanted by number: one that never occurs is all zero."""
    rows = SparseRows()
    _read_rows(path, rows, [])
    numbers = sorted(
        {*rows.columns_seen(), *(int(n) for n in wanted if re.fullmatch(r"\d{1,7}", n))}
    )
    names = [str(number) for number in range(max(numbers, default=0) + 1)]
    cells = rows.matrix(names)[:, numbers]
    return NumberTable(path, [names[n] for n in numbers], cells, [None] * len(numbers), rows.place)


def _read_rows(path: Path, rows: SparseRows, label_lists: list[list[int]]) -> _Shape | None:
    rows.start_file(path)
    shape = None
    with open_text(path) as text:
        for number, line in enumerate(text, 1):
            if number == 1 and (declared := _SHAPE_LINE.fullmatch(line.strip())):
                shape = _Shape(*map(int, declared.groups()))
                limits.check_shape(
                    path, rows=shape.rows, columns=shape.features, labels=shape.labels
                )
            # scikit-learn writes a row with no labels and no features as one space.
            elif line.partition("#")[0].strip() or line == " \n":
                labels, cells = _parse(line, f"{path}, line {number}")
                label_lists.append(labels)
                rows.add_sparse(number, cells)
    n_rows = rows.n_in_file()
    if not n_rows:
        raise InputError(f"{path}: there are no rows.")
    if shape and shape.rows != n_rows:
        raise InputError(f"{path}: line 1 declares {shape.rows} rows, but there are {n_rows}.")
    return shape


def _parse(line: str, place: str) -> tuple[list[int], dict[int, float | None]]:
    tokens = re.sub(r"\s*,\s*", ",", " ".join(line.partition("#")[0].split())).split()
    labels = tokens.pop(0).rstrip(",").split(",") if tokens and ":" not in tokens[0] else []
    for label in labels:
        if not _LABEL.fullmatch(label):
            raise InputError(
                f'{place}: label "{label[:40]}" is not a LIBSVM label number (0, 1, ...).'
            )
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


def _features(
    path: Path, rows: SparseRows, declared_count: int, choices: Choices
) -> tuple[Matrix, tuple[str, ...], tuple[Categories, ...]]:
    numbers = _numbering(rows.columns_seen(), declared_count)
    all_names = [str(number) for number in numbers]
    ignored = set(find_columns(path, all_names, choices.ignore, "ignore"))
    kept = [column for column in range(len(numbers)) if column not in ignored]
    if not kept:
        raise InputError(f"{path}: there are no features.")
    names = tuple(all_names[column] for column in kept)
    nominal = sorted(set(find_columns(path, names, choices.nominal, "nominal")))
    X, recoded = with_nominal(rows.matrix(all_names, numbers.start)[:, kept], nominal)
    recoded |= dict.fromkeys(find_columns(path, names, choices.numeric, "numeric"))
    categories = tuple(recoded.get(c, found) for c, found in enumerate(inferred_categories(X)))
    return X.sorted_indices(), names, categories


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
