"""Random tables with columns of every kind that some part of the tree's code singles out."""

import numpy as np

from pcc_bench.tree.columns import prepare_columns
from pcc_bench.tree.fit import fit_tree
from pcc_bench.tree.rules import Options


def fit_rows(X, n_values, y, n_classes, options, weights=None):
    rows = np.arange(len(y)) if weights is None else np.flatnonzero(weights)
    columns = prepare_columns(X[rows], n_values, None if weights is None else weights[rows])
    return fit_tree(columns, y[rows], n_classes, options)


def random_column(rng, n):
    """Values, and the number declared."""
    is_set = rng.random(n) < rng.choice([0.03, 0.2, 0.5, 0.9, 1.0])
    n_values = int(rng.choice([3, 5, n // 3 + 2]))
    kinds = [
        (is_set, 2),
        (is_set * rng.integers(n_values, size=n), n_values),
        (is_set * rng.normal(), 0),
        (is_set * rng.integers(-3, 6, size=n), 0),
        (is_set * rng.normal(size=n), 0),
        (is_set * rng.exponential(size=n), 0),
        (rng.normal(size=n).round(1), 0),
        (rng.integers(8, size=n) * 4e-6 + is_set, 0),  # neighbours too close for a cut
        (rng.integers(3 * n, size=n) * 1e-5 / 3 + is_set, 0),  # and some just far enough
        (np.full(n, 3.0), 0),
    ]
    return kinds[rng.integers(len(kinds))]


def random_problem(rng, n_classes=2, gaps=False):
    n = int(rng.choice([3, 8, 30, 120, 400, 1200]))
    columns = [random_column(rng, n) for _ in range(rng.choice([1, 3, 6, 12, 20]))]
    values, n_values = zip(*columns, strict=True)
    X = np.column_stack(values).astype(float)
    signal = np.sin(2 * X + 1) @ rng.normal(size=X.shape[1])
    signal += rng.choice([0.05, 0.5, 2]) * rng.normal(size=n)
    y = np.searchsorted(np.quantile(signal, np.sort(rng.random(n_classes - 1))), signal)
    if gaps:
        X[rng.random(X.shape) < rng.choice([0, 1 / n, 0.02, 0.3], X.shape[1])] = np.nan
    return X, np.array(n_values), y


def random_options(rng):
    confidence, min_leaf = rng.choice([0.1, 0.25, 0.5]), rng.choice([1, 2, 2, 2, 5, 40])
    return Options(rng.random() < 0.7, confidence, min_leaf, rng.random() < 0.8)


def assert_same_nodes(found, expected):
    for field in ("column", "n_branches", "first_child", "threshold"):
        np.testing.assert_array_equal(found[field], expected[field], field)
    for field in ("weight", "errors", "positives"):  # sums of fractions depend on their order
        np.testing.assert_allclose(found[field], expected[field], 1e-11, 1e-9, err_msg=field)
