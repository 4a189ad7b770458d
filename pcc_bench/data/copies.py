"""Rows that copy one another. A model that is tested on a copy of a training row looks too good."""

import numpy as np
import pandas as pd
from scipy import sparse

from pcc_bench.arrays import Ints
from pcc_bench.data.table import Table

_MANY = 20


def copy_groups(table: Table) -> Ints | None:
    """A number for each row, which its copies share. None if rows repeat only as chance has it."""
    n_rows = table.shape[0]
    groups = pd.factorize(np.fromiter(map(hash, _rows(table)), np.int64, n_rows))[0]
    if groups.max(initial=-1) + 1 == n_rows:
        return None
    # A row that fills much of the table, such as an empty one, is a common case and no copy.
    is_common = np.bincount(groups)[groups] > max(_MANY / 2, n_rows / _MANY)
    groups = pd.factorize(np.where(is_common, -1 - np.arange(n_rows), groups))[0]
    n_groups, by_chance = groups.max() + 1, _expected_repeats(table)
    are_copies = n_groups >= _MANY and n_rows - n_groups > 2 * by_chance + 3 * by_chance**0.5
    return groups if are_copies else None


def joined(groups: Ints, others: Ints) -> Ints:
    """Groups that split neither of these, numbered in order of appearance."""
    from scipy.sparse.csgraph import connected_components

    n = len(groups)
    links = sparse.coo_matrix((np.ones(n), (groups, n + others)), shape=(2 * n, 2 * n))
    return np.asarray(pd.factorize(connected_components(links, directed=False)[1][groups])[0])


def _rows(table: Table) -> "zip[tuple[object, ...]]":
    X = table.X
    if sparse.issparse(X):
        spans = map(slice, X.indptr, X.indptr[1:])
        cells = (X.indices[span].tobytes() + X.data[span].tobytes() for span in spans)
    else:
        cells = (row.tobytes() for row in X)
    return zip(cells, *table.texts.values(), strict=True)


def _expected_repeats(table: Table) -> float:
    """How many rows would repeat an earlier one, if each column were shuffled by itself."""
    n_rows, X = table.shape[0], sparse.csc_matrix(table.X)
    n_filled = np.diff(X.indptr)
    is_bits = np.ravel((X == 1).sum(axis=0)) == n_filled  # these may be thousands
    chance = _agreement(np.array([n_filled, n_rows - n_filled])[:, is_bits])  # that two rows agree
    for cells in table.texts.values():
        counts = np.bincount(pd.factorize(cells)[0])
        is_free = len(counts) >= max(_MANY, n_rows / 10)
        chance *= 0 if is_free else _agreement(counts)
    for start, end in zip(X.indptr[:-1][~is_bits], X.indptr[1:][~is_bits], strict=True):
        if chance * n_rows**2 < 1e-3:
            break
        values, counts = np.unique(X.data[start:end], return_counts=True)
        steps = np.diff(values[~np.isnan(values)])
        if len(steps) >= _MANY and _MANY * steps.min() < np.median(steps):
            counts = np.ones(end - start, int)  # measured too finely to tie by chance
        chance *= _agreement(np.r_[counts, n_rows - end + start])
    is_rare = chance * n_rows**2 < 1e-3
    return 0 if is_rare else float(n_rows + np.expm1(-n_rows * chance) / chance)


def _agreement(counts: Ints) -> float:
    """The chance that two rows agree in some columns, from how many rows have each value."""
    n_rows = counts.sum(axis=0, dtype=float)
    return float(np.prod((counts * (counts - 1.0)).sum(axis=0) / (n_rows * (n_rows - 1))))
