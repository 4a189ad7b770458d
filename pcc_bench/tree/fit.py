"""Fit a single tree."""

import numpy as np

from pcc_bench.arrays import Floats, Ints, Matrix
from pcc_bench.tree.columns import Columns, checked_weights, prepare_columns
from pcc_bench.tree.fast.fit import fit_fast
from pcc_bench.tree.model import Tree
from pcc_bench.tree.options import KernelOptions, Options
from pcc_bench.tree.plain.fit import fit_plain

# The fast path's time and memory grow with the classes, and the plain path's do not.
MOST_FAST_CLASSES = 32


def fit_tree(columns: Columns, y: Ints, n_classes: int, options: Options) -> Tree:
    """`y` holds a class from 0 to `n_classes` - 1 for each prepared row."""
    if y.shape != (columns.features.matrix.n_rows,) or not 0 <= y.min() <= y.max() < n_classes:
        raise ValueError(f"y must give each row a class from 0 to {n_classes - 1}.")
    if n_classes > MOST_FAST_CLASSES:
        return fit_plain(columns.features, y, n_classes, KernelOptions.of(options))
    return fit_fast(*columns, y, n_classes, KernelOptions.of(options))


def fit_rows(
    X: Matrix,
    n_values: Ints,
    y: Ints,
    n_classes: int,
    options: Options,
    sample_weight: Floats | None = None,
) -> Tree:
    """Prepare the rows and fit one tree. A row of weight w counts as w rows, so 0 as none."""
    weights = None if sample_weight is None else checked_weights(sample_weight, len(y))
    if weights is not None and not weights.all():
        rows = np.flatnonzero(weights)
        X, y, weights = X[rows], y[rows], weights[rows]
    return fit_tree(prepare_columns(X, n_values, weights), y, n_classes, options)
